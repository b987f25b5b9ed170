"""A desk's ratings in the store, and the stances that they give to its items."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.search import index as search
from newsweave.stance.ratings import Rating, Ratings, merged
from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.locks import lock_desks
from newsweave.store.schema import items, rated_desks, ratings

ITEMS_A_STEP = 500
"""A step holds the desk's lock, for about as long as a batch of the linker's."""
_REMEMBERED_TABLES = 16

RATED_BY = ("stance", "source", "page", "kind")
"""The columns that `stamp` reads."""
_STATE = rated_desks.select().where(rated_desks.c.desk == sa.bindparam("desk"))
_NEXT_ITEMS = (
    sa.select(*items.c["number", "id", "kind", "source", "page", "stance", "rated"])
    .where(items.c.desk == sa.bindparam("desk"), items.c.id > sa.bindparam("after"))
    .order_by(items.c.id)
    .limit(ITEMS_A_STEP)
)
_WHOLE = items.select()
# By a digest of the content, so that an entry can never be stale.
_tables: dict[int, Ratings] = {}


def listed(connection: sa.Connection, desk: str) -> list[Rating]:
    query = sa.select(*ratings.c[Rating._fields]).where(ratings.c.desk == desk)
    return [Rating(*row) for row in connection.execute(query.order_by(ratings.c.place))]


def revision(connection: sa.Connection, desk: str) -> int:
    """Rises once an import has reached all stored items. The log does not tell of that."""
    state = connection.execute(_STATE, {"desk": desk}).first()
    return state.revision if state else 0


def rated_items(connection: sa.Connection, desk: str) -> int:
    """How many stored items have their stance from a rating."""
    query = sa.select(sa.func.count()).where(items.c.desk == desk, items.c.rated)
    return connection.scalar(query) or 0


def stamp(connection: sa.Connection, desk: str, rows: Sequence[dict[str, Any]]) -> None:
    """Give rows of the items table their outlet's stance, unless they have their own."""
    state = connection.execute(_STATE, {"desk": desk}).first()
    table = state and _table(connection, desk, state.digest)
    for row in rows:
        own = row["stance"] is not None and not row.get("rated")
        if table and not own:
            row["stance"] = table.stance(row["source"], row["page"], row["kind"] == "post")
        row["rated"] = not own and row["stance"] is not None


def _table(connection: sa.Connection, desk: str, digest: int) -> Ratings:
    if (table := _tables.get(digest)) is None:
        if len(_tables) >= _REMEMBERED_TABLES:
            _tables.clear()
        table = _tables[digest] = Ratings(listed(connection, desk))
    return table


def save(store: Store, desk: str, new: Sequence[Rating], replace: bool = False) -> list[str]:
    """Rate a desk's stored items and its later ones. Returns what is now rated on both sides."""
    with store.writing() as connection:
        lock_desks(connection, [desk])
        every = merged([] if replace else listed(connection, desk), new)
        statements.delete(connection, ratings, [{"desk": desk}])
        rows = [{"desk": desk, "place": at} | each._asdict() for at, each in enumerate(every)]
        statements.insert(connection, ratings, rows)
        digest = key(every)
        state = {"digest": digest, "reached": ""}
        first = statements.upsert(connection, rated_desks).values(desk=desk, revision=0, **state)
        connection.execute(first.on_conflict_do_update(index_elements=["desk"], set_=state))
        disputed = _table(connection, desk, digest).disputed
    while not store.is_guest and restamp(store, desk):
        pass
    return disputed


def restamp(store: Store, desk: str) -> bool:
    """Bring the next stored items up to the ratings. As a chore, it ends an import cut short."""
    with store.reading() as connection:
        state = connection.execute(_STATE, {"desk": desk}).first()
    if state is None or state.reached is None:
        return False
    with store.writing() as connection:
        lock_desks(connection, [desk])
        state = connection.execute(_STATE, {"desk": desk}).one()
        if state.reached is None:
            return False
        before = connection.execute(_NEXT_ITEMS, {"desk": desk, "after": state.reached}).all()
        after = [row._asdict() for row in before]
        stamp(connection, desk, after)
        changes = {
            new["number"]: {name: new[name] for name in ("number", "stance", "rated")}
            for old, new in zip(before, after, strict=True)
            if new["stance"] != old.stance
        }
        # The search index has each item's stance among its terms.
        found = statements.where_in(connection, _WHOLE, items.c.number, changes)
        search.remove(connection, [row._mapping for row in found])
        statements.update(connection, items, list(changes.values()), "number")
        search.add(connection, desk, [row._asdict() | changes[row.number] for row in found])
        reached = before[-1].id if len(before) == ITEMS_A_STEP else None
        progress = {"desk": desk, "reached": reached, "revision": state.revision + (not reached)}
        statements.update(connection, rated_desks, [progress], "desk")
    return reached is not None
