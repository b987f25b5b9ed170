"""Records that could not be used, kept so that nothing is lost."""

import re
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.records import Reject
from newsweave.store import statements
from newsweave.store.schema import rejects

_STATED_ID = re.compile(r'"(?:id|id_str|guid)"\s*:\s*"?([^",}\s]+)', re.IGNORECASE)


def keep(connection: sa.Connection, desk: str, batch: Sequence[Reject]) -> None:
    """The same reject from the same place is kept once."""
    fresh = {key(desk, one.origin, one.reason, one.payload): one for one in batch}
    for row in statements.where_in(
        connection, sa.select(rejects.c.digest), rejects.c.digest, fresh
    ):
        del fresh[row.digest]
    rows = [
        {
            "desk": desk,
            "digest": digest,
            "item": match[1][:200] if (match := _STATED_ID.search(one.payload)) else None,
            "origin": one.origin,
            "reason": one.reason,
            "payload": one.payload,
        }
        for digest, one in fresh.items()
    ]
    statements.insert(connection, rejects, rows)


def forget(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    statements.delete(connection, rejects, [{"desk": desk, "item": id_} for id_ in ids])
