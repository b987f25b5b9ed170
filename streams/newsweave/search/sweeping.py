"""Clears what removed items leave in SQLite's full-text index.

FTS5 only marks a row as deleted. Its `optimize` would drop the terms, but rewrites the whole index
at once, and in SQLite 3.40 corrupts it after about a thousand calls. So a fresh index is built
beside the old one, a step with each batch, and takes its place when it has caught up.
"""

import time
from contextlib import closing

import sqlalchemy as sa

from newsweave.search import fts5
from newsweave.search.entries import entries
from newsweave.search.terms import Stored
from newsweave.store.schema import items

STEP_CHARACTERS = 200_000
"""What a batch copies beyond its own size."""
_CHARACTERS_A_ROW = 50
"""A row costs about as much to copy as this much text."""
REST_SECONDS = 60
"""Between sweeps, for each step of the last one but its first. Sweeping thus takes a fixed small
share of the time at any size, and a store that fits in one step never waits."""

_FRESH = "search_fresh"
_state = sa.table(
    "search_sweep",
    # Whether anything was removed since the last sweep began.
    sa.column("wanted", sa.Boolean),
    # The number of the last entry copied, or null between sweeps.
    sa.column("copied", sa.BigInteger),
    sa.column("steps", sa.Integer),
    sa.column("rests_until", sa.Double),
)
_SOURCE = (
    sa.select(
        *entries.c["number", "key"],
        *items.c["desk", "id", "title", "text", "outlet", "language", "stance"],
    )
    .join(items, items.c.number == entries.c.item)
    .order_by(entries.c.number)
)


def size(item: Stored) -> int:
    return len(item["title"]) + len(item["text"]) + _CHARACTERS_A_ROW


def note_removal(connection: sa.Connection, removed: dict[int, tuple[int, Stored]]) -> None:
    """`removed` has the key and row of each entry, by its number."""
    copied = connection.scalar(sa.select(_state.c.copied)) or 0
    fts5.remove(connection, [each for at, each in removed.items() if at <= copied], _FRESH)
    connection.execute(_state.update().values(wanted=True))


def step(connection: sa.Connection, added: int = 0) -> bool:
    """Do a little of any sweep that is due, and say whether it has further to go."""
    wanted, copied, steps, rests_until = connection.execute(_state.select()).one()
    if copied is None:
        if not wanted or time.time() < rests_until:
            return False
        fts5.create(connection, _FRESH)
        wanted, copied, steps = False, 0, 0

    room, rows = STEP_CHARACTERS + added, []
    with closing(connection.execute(_SOURCE.where(entries.c.number > copied))) as found:
        for row in found.mappings():
            rows.append((row["key"], row))
            copied, room = row["number"], room - size(row)
            if room < 0:
                break
    fts5.add(connection, rows, _FRESH)

    if room >= 0:
        connection.exec_driver_sql(f"DROP TABLE {fts5.TABLE}")
        connection.exec_driver_sql(f"ALTER TABLE {_FRESH} RENAME TO {fts5.TABLE}")
        copied, rests_until = None, time.time() + steps * REST_SECONDS
    progress = {"wanted": wanted, "copied": copied, "steps": steps + 1, "rests_until": rests_until}
    connection.execute(_state.update().values(progress))
    return copied is not None
