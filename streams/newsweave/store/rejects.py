"""Records that could not be used, kept so that nothing is lost."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.reading.salvage import owner
from newsweave.records import Reject
from newsweave.store import statements
from newsweave.store.items import Items
from newsweave.store.schema import rejects
from newsweave.store.views import item_name


def desks_of(desk: str, batch: Sequence[Reject]) -> set[str]:
    """Those to lock before keeping these, so that no deletion passes them by."""
    return {desk, *(found[0] for one in batch if (found := owner(one, desk)))}


def keep(connection: sa.Connection, desk: str, batch: Sequence[Reject]) -> None:
    """The same reject from the same place is kept once, and one of a deleted item not at all."""
    fresh = {key(desk, one.origin, one.reason, one.payload): one for one in batch}
    for row in statements.where_in(
        connection, sa.select(rejects.c.digest), rejects.c.digest, fresh
    ):
        del fresh[row.digest]
    owners = {digest: found for digest, one in fresh.items() if (found := owner(one, desk))}
    deleted = {
        (name, id_)
        for name in {name for name, _ in owners.values()}
        for id_ in Items(connection, name).deleted({i for at, i in owners.values() if at == name})
    }
    rows = [
        {
            "desk": desk,
            "digest": digest,
            "item": item_name(*owners[digest]) if digest in owners else None,
            "origin": one.origin,
            "reason": one.reason,
            "payload": one.payload,
        }
        for digest, one in fresh.items()
        if owners.get(digest) not in deleted
    ]
    statements.insert(connection, rejects, rows)


def forget(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    statements.delete(connection, rejects, [{"item": item_name(desk, id_)} for id_ in ids])
