"""Removes a desk's old rows that hang on no item. Each function takes a step, and counts it."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import sqlalchemy as sa

from newsweave.keeping.horizon import DAY
from newsweave.store import schema, statements
from newsweave.store.locks import lock_desks
from newsweave.store.readers import lock_name
from newsweave.store.schema import items, tallies, webhooks
from newsweave.store.statements import Rows, where_in
from newsweave.store.views import Views

ROWS_A_STEP = 2000
REMEMBERED_DAYS = 365
"""An undated item is known again for this long after it has expired."""

_HANGING = {
    "events": [schema.doubts.c.owner],
    "stories": [schema.doubts.c.owner, schema.story_tags.c.story, schema.alerts.c.story],
}


def _ended(table: sa.Table, connection: sa.Connection, desk: str, horizon: int) -> int:
    """An id that was merged away resolves for as long as what it stands for is there."""
    lock_desks(connection, [desk])
    ended = sa.select(table.c.id).where(table.c.desk == desk, table.c.live == sa.false())
    roots = ended.where(table.c.merged_into.is_(None), table.c.last < horizon)
    roots = roots.where(table.c.id.not_in(_followed(connection, desk)))
    ids, found = list[str](), list(connection.scalars(roots.limit(ROWS_A_STEP)))
    while found:
        ids += found
        found = [row.id for row in where_in(connection, ended, table.c.merged_into, found)]
    for column in table.c.id, *_HANGING[table.name]:
        statements.delete(connection, column.table, [{column.name: id_} for id_ in ids])
    return len(ids)


def _followed(connection: sa.Connection, desk: str) -> set[str]:
    stories = sa.select(webhooks.c.story).where(webhooks.c.desk == desk)
    wanted = filter(None, connection.scalars(stories).all())
    return {Views(connection, desk).heirs(schema.stories, id_)[-1] for id_ in wanted}


def _clicks(connection: sa.Connection, desk: str, horizon: int) -> int:
    lock_desks(connection, [lock_name(desk)])
    return len(_older(connection, desk, schema.clicks.c.time, horizon))


def _readers(connection: sa.Connection, desk: str, horizon: int) -> int:
    lock_desks(connection, [lock_name(desk)])
    idle = _older(connection, desk, schema.readers.c.time, horizon)
    owed = [{"desk": desk, "reader": row["id"]} for row in idle]
    statements.delete(connection, schema.deliveries, owed)
    return len(idle)


def _tallies(connection: sa.Connection, desk: str, horizon: int) -> int:
    lock_desks(connection, [lock_name(desk)])
    stored = sa.exists().where(items.c.desk == desk, items.c.id == tallies.c.id).label("stored")
    query = sa.select(*tallies.c["key", "counts"], stored).where(tallies.c.desk == desk)
    rows = connection.execute(query.order_by(tallies.c.serial).limit(ROWS_A_STEP)).all()
    # A tally begins with the time of its last click or showing.
    old = [row for row in rows if not row.stored and np.frombuffer(row.counts)[0] < horizon]
    statements.delete(connection, tallies, [{"desk": desk, "key": row.key} for row in old])
    return len(old)


def _older(connection: sa.Connection, desk: str, column: sa.Column[int], than: int) -> Rows:
    table = column.table
    some = sa.select(*table.primary_key).where(table.c.desk == desk, column < than)
    rows = list(map(dict, connection.execute(some.limit(ROWS_A_STEP)).mappings()))
    statements.delete(connection, table, rows)
    return rows


def _queries(connection: sa.Connection, desk: str, horizon: int) -> int:
    lock_desks(connection, [f"queries\n{desk}"])
    return len(_older(connection, desk, schema.queries.c.day, horizon // DAY))


def _hashes(connection: sa.Connection, desk: str, horizon: int) -> int:
    return len(_older(connection, desk, schema.expired.c.time, horizon - REMEMBERED_DAYS * DAY))


def rejects(connection: sa.Connection, desk: str, days: int) -> int:
    """A reject has no time of its own, so it ages by the wall clock."""
    lock_desks(connection, [desk])
    return len(_older(connection, desk, schema.rejects.c.time, int(time.time()) - days * DAY))


BY_HORIZON: dict[str, Callable[..., int]] = {
    "event ids": partial(_ended, schema.events),
    "story ids": partial(_ended, schema.stories),
    "clicks": _clicks,
    "readers": _readers,
    "tallies": _tallies,
    "queries": _queries,
    "hashes": _hashes,
}
