"""Reads a list a page at a time. A page starts after a place in the list's order."""

from typing import Any

import sqlalchemy as sa

from newsweave.store.statements import Row

Place = tuple[float, str]
"""The number that a list is ordered by, and the id that breaks ties."""


def page_of(
    connection: sa.Connection,
    query: Any,
    order: tuple[sa.ColumnElement[Any], sa.ColumnElement[str]],
    limit: int,
    after: Place | None,
    *,
    descending: bool = False,
) -> list[tuple[Place, Row]]:
    number, id_ = order
    if after:
        # The first condition is the one that an index can use.
        reached = number <= after[0] if descending else number >= after[0]
        query = query.where(reached, (number != after[0]) | (id_ > after[1]))
    query = query.add_columns(number.label("place")).limit(limit)
    rows = connection.execute(query.order_by(number.desc() if descending else number, id_))
    return [((row.place, row.id), row) for row in rows.all()]
