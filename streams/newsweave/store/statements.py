"""Reads and writes many rows at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

Row = Any
"""A row whose columns are read by name. SQLAlchemy Core cannot type those."""

_VALUES_A_STATEMENT = 5000
"""SQLite and PostgreSQL each take about 32,000 parameters at most."""


def _chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    ordered = sorted(values)
    for start in range(0, len(ordered), _VALUES_A_STATEMENT):
        yield ordered[start : start + _VALUES_A_STATEMENT]


def where_in(
    connection: sa.Connection, query: Any, column: sa.ColumnElement[Any], values: Iterable[Any]
) -> list[Row]:
    """The rows of `query` whose `column` is among `values`."""
    query = query.where(column.in_(sa.bindparam("wanted", expanding=True)))
    return [
        row for chunk in _chunks(values) for row in connection.execute(query, {"wanted": chunk})
    ]


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def update(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]], *keys: str
) -> None:
    """Set the columns that the rows name, finding each by its `keys`. Rows may differ in shape."""
    statement = table.update().where(*_matching(table, keys))
    shapes: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for row in rows:
        shapes.setdefault(tuple(row), []).append(_keyed(row, keys))
    for alike in shapes.values():
        connection.execute(statement, alike)


def delete(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        keys = tuple(rows[0])
        statement = table.delete().where(*_matching(table, keys))
        connection.execute(statement, [_keyed(row, keys) for row in rows])


def _matching(table: sa.Table, keys: Sequence[str]) -> list[sa.ColumnElement[bool]]:
    return [table.c[key] == sa.bindparam(f"with_{key}") for key in keys]


def _keyed(row: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    values = dict(row)
    for key in keys:
        values[f"with_{key}"] = values.pop(key)
    return values
