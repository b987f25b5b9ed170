"""Opens the store, brings it to this version, and hands out transactions."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

import sqlalchemy as sa

from newsweave.errors import InputError, StoreError
from newsweave.store import schema
from newsweave.store.directory import make_directory
from newsweave.store.sqlite import FILE, Sqlite

if TYPE_CHECKING:
    from newsweave.settings import Settings

__all__ = ["FILE", "Store", "upgrade"]

_VERSION = "SELECT version_num FROM alembic_version"

Transaction = AbstractContextManager[sa.Connection]


class Database(Protocol):
    place: str
    """Where it is, for messages."""
    option: str
    """How a user names another."""
    exists: bool

    def reading(self) -> Transaction: ...

    def writing(self) -> Transaction: ...

    def statement(self) -> Transaction: ...

    def migrating(self) -> Transaction: ...

    def scrub(self) -> None: ...


class Store:
    """StoreError means that it is not available, and RecordError that it refuses some data."""

    def __init__(
        self,
        directory: Path,
        *,
        writer: bool = False,
        shared: bool = False,
        url: str | None = None,
        as_found: bool = False,
    ) -> None:
        """A store has any number of readers, beside one writer or any number of `shared` ones.

        It is on PostgreSQL if there is a `url`. Otherwise it is in `directory`, and never shared.
        `as_found` leaves it at its own version, which only a backup can work with.
        """
        self.directory = directory
        self.shared = writer and shared and url is not None
        self.may_write = writer or url is not None
        """On SQLite, a write by a reader would wait for the writer's open transaction."""
        self.is_guest = False
        """Whether it was opened to edit while another process holds it."""
        if writer and not self.shared:
            self.make_directory()
        with ExitStack() as stack:
            self._database: Database
            if url is None:
                self._database = Sqlite(directory, writer, stack)
            else:
                from newsweave.store.postgres import Postgres

                self._database = Postgres(url, writer, shared, stack)
            self.place, self.option = self._database.place, self._database.option
            if not as_found:
                self._migrate(writer)
            self._held = stack.pop_all()

    @classmethod
    def open(cls, settings: "Settings", **how: bool) -> Self:
        url = settings.database.get_secret_value() if settings.database else None
        return cls(settings.data, url=url, **how)

    @staticmethod
    def is_named(settings: "Settings") -> bool:
        """Whether the settings name a database, or a directory that has a store."""
        return bool(settings.database) or (settings.data / FILE).exists()

    @classmethod
    def require(cls, settings: "Settings") -> None:
        """Fail if there is no store, where a writer would make an empty one."""
        with cls.open(settings):
            pass

    @classmethod
    def open_to_edit(cls, settings: "Settings", *, create: bool = False) -> Self:
        """For short writes, even beside a service, whose chores then do any long work."""
        if not create:
            cls.require(settings)
        try:
            return cls.open(settings, writer=True, shared=True)
        except StoreError as refusal:
            try:
                store = cls.open(settings)
            except StoreError:
                raise refusal from None
        store.is_guest = True
        return store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """All writes inside are committed together or not at all. On SQLite, threads take turns."""
        with self._database.writing() as connection:
            # Any command of a newer version migrates the store, even under a running service.
            if connection.exec_driver_sql(_VERSION).scalar_one() > schema.REVISION:
                raise StoreError(f"a newer Newsweave has migrated {self.place}. Upgrade this one.")
            yield connection

    def statement(self) -> Transaction:
        """For one write. A server commits it unasked, so a process that pauses holds no row."""
        return self._database.statement()

    def reading(self) -> Transaction:
        """All reads inside see one moment."""
        return self._database.reading()

    def migrating(self) -> Transaction:
        """For reading and changing the schema, which one process does at a time."""
        return self._database.migrating()

    def scrub(self) -> None:
        """Clear what deleted rows have left in files, as far as the database allows."""
        self._database.scrub()

    def make_directory(self) -> None:
        make_directory(self.directory)

    def version(self, *, required: bool = True) -> str | None:
        """Its last migration, or None if there is no store yet."""
        found = None
        if self._database.exists:
            with self.reading() as connection:
                found = self.revision(connection)
        if found is None and required:
            raise StoreError(
                f"there is no store in {self.place}. "
                f"Run `newsweave ingest FILE` first, or name {self.option}."
            )
        return found

    def _migrate(self, writer: bool) -> None:
        if self.version(required=not writer) == schema.REVISION:
            return
        with self.migrating() as connection:
            # Another process may have done it meanwhile.
            if self.revision(connection) != schema.REVISION:
                upgrade(connection)

    def revision(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.scalar(sa.text(_VERSION))
        if found is not None and found > schema.REVISION:
            raise InputError(
                f"the store in {self.place} was written by a newer Newsweave. Upgrade."
            )
        return found


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "newsweave.store:migrations")
    command.upgrade(settings, revision)
