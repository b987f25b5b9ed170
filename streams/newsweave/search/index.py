"""Keeps the search index in step with the items table, inside the writer's transaction."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from newsweave.search import fts5, sketches, sweeping, tsvector
from newsweave.search.entries import Question, at_once, entries
from newsweave.search.terms import Stored
from newsweave.store import statements
from newsweave.store.schema import items
from newsweave.store.statements import on_sqlite, where_in

_NUMBERS = sa.select(*items.c["id", "number"]).where(items.c.desk == sa.bindparam("desk"))
_ENTRIES = sa.select(*entries.c["number", "key", "item"])


def add(connection: sa.Connection, desk: str, rows: Sequence[Stored]) -> None:
    """Index rows that have just been written to the items table."""
    ids = [row["id"] for row in rows]
    numbers = dict(where_in(connection, _NUMBERS, items.c.id, ids, desk=desk))
    numbered = {numbers[row["id"]]: row for row in rows}
    new = [
        {"item": number, "desk": desk, "published": row["published"], "sketch": sketch}
        for (number, row), sketch in zip(numbered.items(), sketches.of(rows), strict=True)
    ]
    statements.insert(connection, entries, new)
    _backend(connection).add(connection, list(_entries(connection, numbered).values()))
    if on_sqlite(connection):
        sweeping.step(connection, sum(map(sweeping.size, rows)))


def remove(connection: sa.Connection, rows: Sequence[Stored]) -> None:
    """Take out rows of the items table. To change an indexed column, remove and add its row."""
    if not rows:
        return
    removed = _entries(connection, {row["number"]: row for row in rows})
    _backend(connection).remove(connection, list(removed.values()))
    statements.delete(connection, entries, [{"number": number} for number in removed])
    if on_sqlite(connection):
        sweeping.note_removal(connection, removed)


def matches(
    connection: sa.Connection, question: Question, most: int, *, scored: bool = True
) -> list[tuple[int, float]]:
    """The key and score of the last items that match, newest first."""
    rows = at_once(connection, _backend(connection).newest(question, most, scored))
    return sorted(((key, score) for key, score in rows), reverse=True)


def _backend(connection: sa.Connection) -> Any:
    return fts5 if on_sqlite(connection) else tsvector


def _entries(connection: sa.Connection, rows: dict[int, Stored]) -> dict[int, tuple[int, Stored]]:
    found = where_in(connection, _ENTRIES, entries.c.item, rows)
    return {number: (key, rows[item]) for number, key, item in found}
