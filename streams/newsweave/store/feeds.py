"""What the poller keeps of each feed, and what it needs to know of stored items."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.schema import feeds, items


def load(store: Store, desk: str) -> dict[str, Any]:
    with store.reading() as connection:
        rows = connection.execute(sa.select(feeds.c.url, feeds.c.state).where(feeds.c.desk == desk))
        return {row.url: row.state for row in rows}


def load_part(store: Store, desk: str, part: str) -> list[Any]:
    """One member of every feed's state, in the order of their addresses."""
    query = sa.select(feeds.c.state[part]).where(feeds.c.desk == desk).order_by(feeds.c.url)
    with store.reading() as connection:
        return list(connection.scalars(query))


def save(store: Store, desk: str, states: Mapping[str, object]) -> None:
    keys = {url: {"desk": desk, "digest": key(url)} for url in states}
    rows = [keys[url] | {"url": url, "state": _without_nuls(states[url])} for url in states]
    with store.writing() as connection:
        statements.delete(connection, feeds, list(keys.values()))
        statements.insert(connection, feeds, rows)


def _without_nuls(value: object) -> object:
    """PostgreSQL stores JSON with a NUL, but then cannot read any member of it."""
    if isinstance(value, dict):
        return {name: _without_nuls(member) for name, member in value.items()}
    return value.replace("\0", "") if isinstance(value, str) else value


def stored_items(store: Store, desk: str, ids: Collection[str]) -> dict[str, statements.Row]:
    """The `page` and `text` of those ids that the store has."""
    query = sa.select(items.c.id, items.c.page, items.c.text).where(items.c.desk == desk)
    with store.reading() as connection:
        return {row.id: row for row in statements.where_in(connection, query, items.c.id, ids)}
