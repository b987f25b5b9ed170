"""A desk has one writer at a time. SQLite has only one anyway, so the locks are PostgreSQL's."""

import logging
from collections.abc import Iterable

import sqlalchemy as sa
from sqlalchemy.exc import OperationalError

from newsweave.errors import StoreError
from newsweave.keys import key
from newsweave.store import leases
from newsweave.store.leases import Lease
from newsweave.store.statements import on_sqlite

PATIENCE_SECONDS = 3.0
"""A writer with a lease takes a holder that keeps it waiting this long to be paused."""
_ROUNDS = 4
_TIMED_OUT = "55P03"

_LOCK = sa.text("SELECT pg_advisory_xact_lock(:lock)")
_TRY = sa.text("SELECT pg_try_advisory_xact_lock(:lock)")
# Nothing waits for this lock. It shows other sessions which lease this one writes under.
_SHOW = sa.text("SELECT pg_advisory_xact_lock_shared(CAST(:mark AS int), CAST(:number AS int))")
# A holder is spared if its lease is current, or newer than this statement can see. So a replaced
# writer cannot end its successor, and two slow writers cannot end each other for ever.
_EVICT = sa.text("""
    WITH held AS MATERIALIZED (
        SELECT pid, classid::bigint AS high, objid::bigint AS low, objsubid AS parts
        FROM pg_locks JOIN pg_database ON pg_database.oid = pg_locks.database
        WHERE locktype = 'advisory' AND granted AND datname = current_database()
    )
    SELECT pg_terminate_backend(pid) FROM held
    WHERE parts = 1 AND (high << 32 | low) = :lock
    AND EXISTS (SELECT FROM leases WHERE name = :name AND number = :number)
    AND pid NOT IN (
        SELECT pid FROM held JOIN leases ON mark = high AND number <= low WHERE parts = 2
    )
""")

log = logging.getLogger(__name__)


def lock_desks(connection: sa.Connection, desks: Iterable[str], lease: Lease | None = None) -> None:
    """Hold these desks until the transaction ends. Name all at once, so that none can deadlock."""
    if not on_sqlite(connection):
        if lease:
            connection.execute(_SHOW, {"mark": lease.mark, "number": lease.number})
        for desk in sorted(set(desks)):
            lock = {"lock": key("lock", "desk", desk)}
            if not lease:
                connection.execute(_LOCK, lock)
            elif not connection.scalar(_TRY, lock):
                _wrest(connection, desk, lock, lease)
    if lease:
        leases.check(connection, lease)


def _wrest(connection: sa.Connection, desk: str, lock: dict[str, int], lease: Lease) -> None:
    for _ in range(_ROUNDS):
        leases.check(connection, lease)
        if _waited(connection, lock):
            return
        if any(connection.scalars(_EVICT, lock | lease._asdict()).all()):
            log.warning("ended a session that would not let go of the desk %r", desk)
    raise StoreError(f"another writer is keeping the desk {desk!r} busy")


def _waited(connection: sa.Connection, lock: dict[str, int]) -> bool:
    try:
        with connection.begin_nested():
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'")
            connection.execute(_LOCK, lock)
    except OperationalError as error:
        if getattr(error.orig, "sqlstate", None) != _TIMED_OUT:
            raise
        return False
    return True
