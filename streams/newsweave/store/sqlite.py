"""A store in one file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc

from newsweave.errors import RecordError, StoreError
from newsweave.store import schema

FILE = "newsweave.db"
SCRUB_WAIT_SECONDS = 1
WAIT_SECONDS = 30
"""For another process's transaction: a command may change a watchlist beside the writer."""

_PRAGMAS = (
    "journal_mode = WAL",
    # A commit is on the disk before it returns, so it outlives a power cut as well as a crash.
    "synchronous = FULL",
    "secure_delete = ON",
    "cache_size = -64000",
    "wal_autocheckpoint = 8000",
)


class Sqlite:
    def __init__(self, directory: Path, writer: bool, held: ExitStack) -> None:
        self.place = str(directory)
        self.option = "another directory with --data"
        self._turn = threading.Lock()
        self.exists = writer or (directory / FILE).is_file()
        if writer:
            self._lock(directory, held)
        self._engine = _engine(directory / FILE)
        held.callback(self._engine.dispose)
        # Begun as a read, a transaction would fail if another process wrote before it did.
        self._writers = self._engine.execution_options(begin="BEGIN IMMEDIATE")
        self._address = f"{(directory / FILE).absolute().as_uri()}?mode=rw"
        self._scrubbing, self._closed = threading.Lock(), threading.Event()
        held.callback(self._closed.set)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(self._engine)

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        try:
            with engine.begin() as connection:
                yield connection
        except (exc.DataError, exc.IntegrityError) as error:
            raise RecordError(f"the store refuses the record: {error.orig}") from error
        except (exc.DatabaseError, exc.TimeoutError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "orig", error)
            if is_damage(cause):
                cause = f"{cause}. It is damaged: move it away and run `newsweave restore FILE`."
            raise StoreError(f"cannot use the store in {self.place}: {cause}") from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._turn, self._transaction(self._writers) as connection:
            yield connection

    def statement(self) -> AbstractContextManager[sa.Connection]:
        return self.writing()

    def migrating(self) -> AbstractContextManager[sa.Connection]:
        return self.writing()

    def scrub(self) -> None:
        """Empty the write-ahead log, which still has the old pages of what was deleted.

        A long reader, such as an export, prevents that. It is then done once the reader has ended.
        """
        if not self._checkpoint(SCRUB_WAIT_SECONDS) and self._scrubbing.acquire(blocking=False):
            threading.Thread(target=self._scrub_later, name="scrub", daemon=True).start()

    def _scrub_later(self) -> None:
        while not self._closed.wait(SCRUB_WAIT_SECONDS) and not self._checkpoint(0.05):
            pass
        self._scrubbing.release()

    def _checkpoint(self, patience: float) -> bool:
        with (
            suppress(sqlite3.Error),
            self._turn,
            closing(sqlite3.connect(self._address, patience, uri=True)) as connection,
        ):
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def _lock(self, directory: Path, held: ExitStack) -> None:
        from filelock import FileLock, Timeout

        try:
            held.enter_context(FileLock(directory / "writer.lock", blocking=False))
        except Timeout:
            raise StoreError(
                f"another newsweave process is writing to {directory}. "
                f"Wait for it to finish, or name {self.option}."
            ) from None
        except OSError as error:
            raise StoreError(f"cannot write to {directory}: {error.strerror}") from error


def is_damage(error: object) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _engine(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    # The connection that was used last is the one with pages in its cache.
    engine = sa.create_engine(
        url, connect_args={"timeout": WAIT_SECONDS}, pool_use_lifo=True, **schema.JSON_CODEC
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # The driver would begin only at the first write, leaving reads and schema changes outside.
        connection.isolation_level = None
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))

    return engine
