"""The full-text index on SQLite. It keeps no copy of the text."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from newsweave.search.entries import Question
from newsweave.search.query import And, Not, Or, Phrase, Query
from newsweave.search.terms import EVERY_ITEM, Stored, Terms, document
from newsweave.store.tags import entry_is_tagged

TABLE = "search_words"
TITLE_WEIGHT = 5
"""A word of the title counts as this many of the text, much as in PostgreSQL's own ranking."""

Keyed = Sequence[tuple[int, Stored]]


def create(connection: sa.Connection, table: str = TABLE) -> None:
    connection.exec_driver_sql(
        f"CREATE VIRTUAL TABLE {table} USING fts5(title, body, labels, content='', tokenize=ascii)"
    )


def add(connection: sa.Connection, items: Keyed, table: str = TABLE) -> None:
    _write(connection, items, table, None)


def remove(connection: sa.Connection, items: Keyed, table: str = TABLE) -> None:
    """FTS5 must be given the very terms that were added, so the rows must not have changed."""
    _write(connection, items, table, "delete")


def _write(connection: sa.Connection, items: Keyed, table: str, command: str | None) -> None:
    # FTS5 starts a new segment whenever a key is lower than the one before.
    ordered = sorted(items, key=lambda pair: pair[0])
    if rows := [(command, key, *document(item).values()) for key, item in ordered]:
        connection.exec_driver_sql(
            f"INSERT INTO {table} ({table}, rowid, title, body, labels) VALUES (?, ?, ?, ?, ?)",
            rows,
        )


def newest(question: Question, most: int, scored: bool) -> Any:
    """A statement for the keys and scores of the last matches."""
    terms = Terms(question.desk)
    required = (f'"{terms.of_words([label])}"' for label in question.labels)
    table = sa.table(TABLE, sa.column("rowid", sa.BigInteger), sa.column(TABLE))
    key, whole = table.c
    score = -sa.func.bm25(whole, TITLE_WEIGHT, 1, 0) if scored else sa.literal(0)
    return (
        sa.select(key.label("key"), score.label("score"))
        .where(whole.match(" AND ".join([_render(question.query, terms), *required])))
        .where(key.between(question.lowest, question.highest), entry_is_tagged(key, question))
        .order_by(key.desc())
        .limit(most)
    )


def _render(query: Query, terms: Terms) -> str:
    match query:
        case Phrase(words):
            return f'"{terms.of_words(words)}"'
        case Or(parts):
            return f"({' OR '.join(_render(part, terms) for part in parts)})"
        case Not():
            return _render(And((query,)), terms)
        case And(parts):
            # FTS5's NOT takes one set from another.
            kept = [part for part in parts if not isinstance(part, Not)] or [Phrase((EVERY_ITEM,))]
            every = " AND ".join(_render(part, terms) for part in kept)
            if unwanted := tuple(part.part for part in parts if isinstance(part, Not)):
                return f"(({every}) NOT {_render(Or(unwanted), terms)})"
            return f"({every})"
