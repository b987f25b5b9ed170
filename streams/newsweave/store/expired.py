"""Hashes of the undated items that retention removed. Sent again, one would pass for news."""

from collections.abc import Iterable

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.records import Deletion, Item
from newsweave.store import statements
from newsweave.store.schema import expired

_DIGESTS = sa.select(expired.c.digest)


def note(connection: sa.Connection, gone: Iterable[Item]) -> None:
    rows = [
        {"digest": _digest(item), "desk": item.desk, "time": item.published}
        for item in gone
        if not item.dated
    ]
    statements.put(connection, expired, rows)


def without(connection: sa.Connection, records: list[Item | Deletion]) -> list[Item | Deletion]:
    undated = {
        at: _digest(one)
        for at, one in enumerate(records)
        if isinstance(one, Item) and not one.dated
    }
    rows = statements.where_in(connection, _DIGESTS, expired.c.digest, undated.values())
    seen = {row.digest for row in rows}
    return [one for at, one in enumerate(records) if undated.get(at) not in seen]


def _digest(item: Item) -> int:
    return key(item.desk, item.id, item.version)
