"""A store on a PostgreSQL server, which many processes can share."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import exc

from newsweave.errors import InputError, NewsweaveError, OutageError, RecordError, StoreError
from newsweave.keys import key
from newsweave.store import schema

WAIT_SECONDS = 10
"""For a lock, or for a free connection."""

# The URL can change any of these.
_CONNECTING = {
    "application_name": "newsweave",
    "connect_timeout": 4,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
    "keepalives_count": 5,
    "tcp_user_timeout": 8000,
}
_SESSION = {
    # Every statement has an index meant for it. A plan made while a table was new or small would
    # read it whole, and be kept as the table grew.
    "enable_seqscan": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "lock_timeout": f"{WAIT_SECONDS}s",
    "idle_session_timeout": "0",
    # The locks of a machine that went away are let go within half a minute.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "3",
    "tcp_keepalives_count": "5",
}
_ABANDONED = "5min"
"""Ends the transaction of a paused writer. A working one may spend a minute in its encoder."""
_ABANDONED_MIGRATION = "8s"
_LAST_WRITER_SECONDS = 1.0
"""The server takes a moment to notice that a writer was killed."""

_WRITERS, _MIGRATION = key("lock", "writers"), key("lock", "migration")
_BAD_DATA = ("22", "23", "54")
_GONE = ("08", "57P")
_OUT_OF_TRANSACTION_IDS = ("varsup.c", "multixact.c")
"""These report it in class 54, though no record is at fault."""


class _BinaryCursor(psycopg.Cursor[Any]):
    """As text, every profile would be written in hexadecimal and read back."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.format = psycopg.pq.Format.BINARY


class Postgres:
    def __init__(self, url: str, writer: bool, shared: bool, held: ExitStack) -> None:
        given = _parameters(url)
        server = ":".join(given[name] for name in ("host", "port") if name in given)
        self.place = f"the database {server}/{given.get('dbname', '')}"
        self.option = "another database with --database"
        self.exists = True
        self._parameters: dict[str, Any] = _CONNECTING | given | {"client_encoding": "utf8"}
        self._shared = shared
        self._claim: psycopg.Connection[Any] | None = None
        self._claiming = threading.Lock()

        alone = writer and not shared
        patience = {"idle_in_transaction_session_timeout": "0" if alone else _ABANDONED}
        self._readers = self._engine("REPEATABLE READ", {"default_transaction_read_only": "on"})
        # A writer must see all that was committed before it got its desk's lock.
        self._writers = self._engine("READ COMMITTED", patience)
        self._statements = self._writers.execution_options(isolation_level="AUTOCOMMIT")
        held.callback(self._close)
        if writer:
            # A restart ends the claim with every other connection.
            sa.event.listen(self._writers, "connect", lambda *_: self._claim_store())
            with self.statement():
                pass

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(self._readers)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(self._writers)

    def statement(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(self._statements)

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        with self.writing() as connection:
            if (encoding := connection.scalar(sa.text("SHOW server_encoding"))) != "UTF8":
                raise InputError(f"{self.place} is in the encoding {encoding}. It must be UTF8.")
            for setting in (
                f"idle_in_transaction_session_timeout = '{_ABANDONED_MIGRATION}'",
                "lock_timeout = 0",
                "enable_seqscan = on",
            ):
                connection.exec_driver_sql(f"SET LOCAL {setting}")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION})")
            # SQLAlchemy cannot read the catalogue's types in binary.
            driver: Any = connection.connection.driver_connection
            driver.cursor_factory = psycopg.Cursor
            try:
                yield connection
            finally:
                driver.cursor_factory = _BinaryCursor

    def scrub(self) -> None:
        """The server clears dead rows in its own time."""

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        try:
            with engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, psycopg.Error) as error:
            # The original quotes its statement's values, which are not for logs.
            raise self._failure(getattr(error, "orig", error)) from None

    def _failure(self, error: Exception) -> NewsweaveError:
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.Error):
            # The driver's own DataError, for a NUL in text, has no SQLSTATE.
            bad = isinstance(error, psycopg.DataError) or (error.sqlstate or "")[:2] in _BAD_DATA
            if bad and error.diag.source_file not in _OUT_OF_TRANSACTION_IDS:
                return RecordError(f"the store refuses the record: {cause}")
        # A connection that is refused or lost has no SQLSTATE.
        lost = isinstance(error, psycopg.OperationalError)
        gone = lost and (getattr(error, "sqlstate", None) or _GONE[0]).startswith(_GONE)
        kind = OutageError if gone else StoreError
        return kind(f"cannot use the store in {self.place}: {cause}")

    def _engine(self, isolation: str, settings: dict[str, str]) -> sa.Engine:
        engine = sa.create_engine(
            "postgresql+psycopg://",
            connect_args=self._parameters | {"cursor_factory": _BinaryCursor},
            isolation_level=isolation,
            pool_pre_ping=True,
            pool_size=4,
            max_overflow=6,
            pool_timeout=WAIT_SECONDS,
            use_native_hstore=False,
            **schema.JSON_CODEC,
        )
        sa.event.listen(engine, "connect", lambda fresh, _: _configure(fresh, settings))
        return engine

    def _claim_store(self) -> None:
        """Hold the writers' lock on a connection that does nothing else."""
        with self._claiming:
            if self._claim:
                with suppress(psycopg.Error):
                    self._claim.execute("")
                    return
                self._claim.close()
            with ExitStack() as stack:
                claim = psycopg.connect(**self._parameters, autocommit=True)
                stack.callback(claim.close)
                _configure(claim, {})
                attempt = f"SELECT pg_try_advisory_lock{'_shared' * self._shared}({_WRITERS})"
                deadline = time.monotonic() + _LAST_WRITER_SECONDS
                while claim.execute(attempt).fetchone() != (True,):
                    if time.monotonic() > deadline:
                        raise StoreError(
                            f"another newsweave process is writing to {self.place}. Workers can "
                            "share a store with each other, but `ingest` and `run` need it alone."
                        )
                    time.sleep(0.05)
                stack.pop_all()
            self._claim = claim

    def _close(self) -> None:
        self._readers.dispose()
        self._writers.dispose()
        if self._claim:
            self._claim.close()


def _configure(connection: psycopg.Connection[Any], more: dict[str, str]) -> None:
    settings = _SESSION | more
    connection.execute(
        "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) s(name, value)",
        [list(settings), list(settings.values())],
    )
    # An acknowledged record must outlive a crash. A stricter setting than `on` is left as it is.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.commit()


def _parameters(url: str) -> dict[str, str]:
    """No message quotes a URL that is wrong, since any part of it may be the password."""
    with suppress(psycopg.Error, ValueError):
        if url.startswith(("postgres://", "postgresql://")):
            given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
            # A bare @ or / in a password puts the rest of it in one of these.
            spilled = "@" in given.get("host", "") + given.get("dbname", "")
            if not spilled and re.fullmatch(r"[\d,]*", given.get("port", "")):
                return given
    raise InputError(
        "the database setting must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, with any "
        "@, / or % in the password written as %40, %2F or %25"
    )
