"""A lease names the one process that may do some work. Taking it shuts out whoever had it."""

from typing import NamedTuple

import sqlalchemy as sa

from newsweave.errors import LeaseLostError
from newsweave.keys import key
from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.schema import leases

_NUMBER = sa.select(leases.c.number).where(leases.c.name == sa.bindparam("name"))


class Lease(NamedTuple):
    name: str
    number: int

    @property
    def mark(self) -> int:
        """Stands for the name in PostgreSQL's list of locks, which has room for a small number."""
        return key("lease", self.name) % 2**31


def take(store: Store, name: str) -> Lease:
    """A holder only ever reads its lease, so this waits for none."""
    with store.statement() as connection:
        first = statements.upsert(connection, leases).values(
            name=name, number=1, mark=Lease(name, 1).mark
        )
        raised = first.on_conflict_do_update(
            index_elements=["name"], set_={"number": leases.c.number + 1}
        )
        return Lease(name, connection.scalar(raised.returning(leases.c.number)))


def check(connection: sa.Connection, lease: Lease) -> None:
    if connection.scalar(_NUMBER, {"name": lease.name}) != lease.number:
        raise LeaseLostError(f"another worker has taken over {lease.name}")
