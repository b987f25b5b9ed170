"""The full-text index on PostgreSQL.

A tsvector forgets positions in a long text, and cannot pass a megabyte. An item that it cannot
hold exactly also keeps all its terms in `spill`. The vector then only narrows the search.
"""

from collections import Counter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR

from newsweave.search.entries import Question
from newsweave.search.fts5 import TABLE, Keyed
from newsweave.search.query import And, Not, Or, Phrase, Query, wanted
from newsweave.search.terms import EVERY_ITEM, Terms, document
from newsweave.store import statements
from newsweave.store.tags import entry_is_tagged

# PostgreSQL keeps 16,383 positions, and 255 of one term.
_POSITIONS = 16_000
_POSITIONS_A_TERM = 255
_MORE_TERMS = 20_000
"""With the terms that have positions, these come to about 720 kB."""
_OVERFLOWED = "overflowed"
"""In the vector of an item that may have any term."""
_GAP = "gap"
"""Stops a phrase from running out of the title and into the text."""
_BY_LENGTH = 1
"""Has `ts_rank` divide by the logarithm of the item's length."""

_table = sa.Table(
    TABLE,
    sa.MetaData(),
    sa.Column("key", sa.BigInteger),
    sa.Column("vector", TSVECTOR),
    sa.Column("spill", sa.Text),
)
_INSERT = (
    f"INSERT INTO {TABLE} (key, vector, spill) SELECT key, "
    "setweight(to_tsvector('simple', title), 'A') || to_tsvector('simple', rest), spill "
    "FROM unnest(%b::int8[], %b::text[], %b::text[], %b::text[]) AS given(key, title, rest, spill)"
)


def create(connection: sa.Connection) -> None:
    columns = "key bigint PRIMARY KEY, vector tsvector NOT NULL, spill text"
    connection.exec_driver_sql(f"CREATE TABLE {TABLE} ({columns})")
    # Every search reads through the pending list, which by default grows to 4 MB.
    connection.exec_driver_sql(
        f"CREATE INDEX {TABLE}_by_term ON {TABLE} USING gin (vector) "
        "WITH (gin_pending_list_limit = 256)"
    )


def add(connection: sa.Connection, items: Keyed) -> None:
    if items:
        rows = (_row(key, **document(item)) for key, item in items)
        connection.exec_driver_sql(_INSERT, tuple(map(list, zip(*rows, strict=True))))


def remove(connection: sa.Connection, items: Keyed) -> None:
    statements.delete(connection, _table, [{"key": key} for key, _ in items])


def _row(key: int, title: str, body: str, labels: str) -> tuple[int, str, str, str | None]:
    whole = f"{title} {_GAP}{labels}{body} "
    terms = whole.split()
    placed, more = terms[:_POSITIONS], list(dict.fromkeys(terms[_POSITIONS:]))
    exact = not more and max(Counter(placed).values()) <= _POSITIONS_A_TERM
    if len(more) > _MORE_TERMS:
        more = [*labels.split(), _OVERFLOWED, *more[:_MORE_TERMS]]
    in_title = title.count(" ")
    rest = " ".join(placed[in_title:] + more)
    return key, " ".join(placed[:in_title]), rest, None if exact else whole


def newest(question: Question, most: int, scored: bool) -> Any:
    """A statement for the keys and scores of the last matches."""
    terms, query = Terms(question.desk), question.query
    key, vector, spill = _table.c
    labels = " & ".join(terms.of_words([EVERY_ITEM, *question.labels]).split())
    possible = f"{labels} & ({_loose(query, terms)} | {_OVERFLOWED})"
    exact = sa.case((spill.is_(None), _has(_exact(query, terms))), else_=_spilled(query, terms))
    found = (
        sa.select(key, vector)
        .where(_has(possible), exact, key.between(question.lowest, question.highest))
        .where(entry_is_tagged(key, question))
        .order_by(key.desc())
        .limit(most)
        .subquery()
    )
    favoured = terms.of_words(word for phrase in wanted(query) for word in phrase.words).split()
    rank = sa.func.ts_rank(found.c.vector, sa.cast(" | ".join(favoured), TSQUERY), _BY_LENGTH)
    return sa.select(found.c.key, (rank if scored and favoured else sa.literal(0)).label("score"))


def _has(tsquery: str) -> Any:
    # Written into the statement, since the best plan depends on how common the terms are.
    return _table.c.vector.bool_op("@@")(
        sa.cast(sa.literal(tsquery, literal_execute=True), TSQUERY)
    )


def _exact(query: Query, terms: Terms) -> str:
    match query:
        case Phrase(words):
            return f"({' <-> '.join(terms.of_words(words).split())})"
        case Not(part):
            return f"!{_exact(part, terms)}"
        case And(parts) | Or(parts):
            return _joined(query, [_exact(part, terms) for part in parts])


def _loose(query: Query, terms: Terms) -> str:
    """Needs no positions, and matches at least all that the query does."""
    match query:
        case Phrase(words):
            return f"({' & '.join(terms.of_words(words).split())})"
        case Not():
            return terms.of_words([EVERY_ITEM])
        case And(parts) | Or(parts):
            return _joined(query, [_loose(part, terms) for part in parts])


def _joined(query: Query, parts: list[str]) -> str:
    return f"({(' & ' if isinstance(query, And) else ' | ').join(parts)})"


def _spilled(query: Query, terms: Terms) -> Any:
    match query:
        case Phrase(words):
            return sa.func.strpos(_table.c.spill, terms.of_words(words)) > 0
        case Not(part):
            return sa.not_(_spilled(part, terms))
        case And(parts) | Or(parts):
            join = sa.and_ if isinstance(query, And) else sa.or_
            return join(*(_spilled(part, terms) for part in parts))
