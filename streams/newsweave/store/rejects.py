"""Records that could not be used, kept so that nothing is lost."""

import re
import time
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.reading.salvage import owner, readers_in
from newsweave.records import Reject
from newsweave.store import readers, statements
from newsweave.store.database import Store
from newsweave.store.items import Items
from newsweave.store.locks import lock_desks
from newsweave.store.schema import rejects
from newsweave.store.views import item_name


def desks_of(desk: str, batch: Sequence[Reject]) -> set[str]:
    """Those to lock before keeping these, so that no deletion passes them by."""
    named = {str(one.origin["desk"]) for one in batch if "desk" in one.origin}
    return {desk, *named, *(found[0] for one in batch if (found := owner(one, desk)))}


def keep(connection: sa.Connection, desk: str, batch: Sequence[Reject]) -> None:
    """A reject from one place is kept once, and that of a deleted item or reader not at all."""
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
            "time": int(time.time()),
        }
        for digest, one in fresh.items()
        if owners.get(digest) not in deleted
        and not readers.deleted(connection, *readers_in(one, desk))
    ]
    statements.insert(connection, rejects, rows)


def forget(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    statements.delete(connection, rejects, [{"item": item_name(desk, id_)} for id_ in ids])


def keep_alone(store: Store, desk: str, batch: Sequence[Reject]) -> None:
    """In a transaction of their own."""
    if batch:
        with store.writing() as connection:
            lock_desks(connection, desks_of(desk, batch))
            keep(connection, desk, batch)


def forget_reader(connection: sa.Connection, desk: str, reader: str) -> None:
    # However the id was quoted or escaped, its plain letters and digits are there.
    run = max(re.findall(r"[A-Za-z0-9]*", reader), key=len)
    query = sa.select(*rejects.c["number", "origin", "reason", "payload", "desk"])
    query = query.where(
        rejects.c.payload.contains(run) | sa.cast(rejects.c.origin, sa.Text).contains(run)
    )
    theirs = []
    for number, origin, reason, payload, listed_under in connection.execute(query):
        at, names = readers_in(Reject(origin, reason, payload), listed_under)
        if reader in names and (at == desk or "reader" not in origin):
            theirs.append({"number": number})
    statements.delete(connection, rejects, theirs)
