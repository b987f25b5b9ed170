"""Opens the store, brings it to this version, and hands out transactions."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from sqlite3 import Connection as SqliteConnection
from typing import Any, Self

import orjson
import sqlalchemy as sa
from sqlalchemy.exc import DatabaseError

from newsweave.errors import StoreError
from newsweave.store import schema

FILE = "newsweave.db"

_PRAGMAS = (
    "journal_mode = WAL",
    # A commit is on the disk before it returns, so it outlives a power cut as well as a crash.
    "synchronous = FULL",
    "secure_delete = ON",
    "cache_size = -64000",
    "wal_autocheckpoint = 8000",
)


class Store:
    def __init__(self, directory: Path, *, writer: bool = False) -> None:
        """A directory has one writer at a time, and any number of readers beside it."""
        self.directory = directory
        self._held = ExitStack()
        self._turn = threading.Lock()
        if not writer and not (directory / FILE).is_file():
            raise self._missing()
        with ExitStack() as stack:
            if writer:
                self._lock(stack)
            self._engine = _engine(directory / FILE)
            stack.callback(self._engine.dispose)
            self._migrate(writer)
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """All writes inside are committed together or not at all. Threads take turns."""
        with self._turn, self.reading() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """All reads inside see one moment."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except DatabaseError as error:
            raise StoreError(f"cannot use the store in {self.directory}: {error.orig}") from error

    def scrub(self) -> None:
        """Empty the write-ahead log, which still has the old pages of what was deleted."""
        with self._turn, closing(self._engine.raw_connection()) as connection:
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _missing(self) -> StoreError:
        return StoreError(
            f"there is no store in {self.directory}. "
            "Run `newsweave ingest FILE` first, or name another directory with --data."
        )

    def _lock(self, stack: ExitStack) -> None:
        from filelock import FileLock, Timeout

        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(self.directory / "writer.lock", blocking=False))
        except Timeout:
            raise StoreError(
                f"another newsweave process is writing to {self.directory}. "
                "Wait for it to finish, or name another directory with --data."
            ) from None
        except OSError as error:
            raise StoreError(f"cannot write to {self.directory}: {error.strerror}") from error

    def _migrate(self, writer: bool) -> None:
        with self.writing() as connection:
            found = None
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            if found == schema.REVISION:
                return
            if found is None and not writer:
                raise self._missing()
            if found is not None and found > schema.REVISION:
                raise StoreError(
                    f"the store in {self.directory} was written by a newer Newsweave. Upgrade."
                )
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "newsweave.store:migrations")
            command.upgrade(settings, "head")


def _engine(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        json_serializer=lambda value: orjson.dumps(value).decode(),
        json_deserializer=orjson.loads,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _: Any) -> None:
        # The driver would begin only at the first write, leaving reads and schema changes outside.
        connection.isolation_level = None
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine
