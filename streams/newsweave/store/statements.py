"""Reads and writes many rows at once, in the way that is quickest for each database.

SQLite takes a row at a time at little cost. PostgreSQL is sent whole columns.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa

Row = Any
"""A row whose columns are read by name. SQLAlchemy Core cannot type those."""
Rows = Sequence[Mapping[str, Any]]

_POSTGRES_TYPES: dict[type, str] = {
    sa.BigInteger: "int8",
    sa.Boolean: "bool",
    sa.Double: "float8",
    sa.Integer: "int4",
    sa.JSON: "json",
    sa.LargeBinary: "bytea",
    sa.Text: "text",
}


def on_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def where_in(
    connection: sa.Connection,
    query: Any,
    column: sa.ColumnElement[Any],
    values: Iterable[Any],
    **parameters: object,
) -> list[Row]:
    """The rows of `query` whose `column` is among `values`.

    Its order holds only among the rows of one value. A query that is built once, with
    `parameters` for what varies, is much cheaper to run than one that is built for each call.
    """
    if not on_sqlite(connection):
        return for_each(connection, query, column, values, **parameters)
    # SQLite's JSON would cut a text at a NUL, and find another's row. No key has one.
    wanted = [one for one in values if not (isinstance(one, str) and "\0" in one)]
    if not wanted:
        return []
    return list(
        connection.execute(_among(query, column), {"wanted": _json(wanted), **parameters}).all()
    )


def for_each(
    connection: sa.Connection,
    query: Any,
    column: sa.ColumnElement[Any],
    values: Iterable[Any],
    **parameters: object,
) -> list[Row]:
    """As `where_in`, for a query whose limit applies to each value."""
    if not (ordered := sorted(set(values))):
        return []
    if on_sqlite(connection):
        query = _equal(query, column)
        each = (connection.execute(query, {"wanted": one, **parameters}) for one in ordered)
        return [row for result in each for row in result.all()]
    return list(
        connection.execute(_lateral(query, column), {"wanted": ordered, **parameters}).all()
    )


@lru_cache(256)
def _among(query: Any, column: sa.ColumnElement[Any]) -> Any:
    """With one parameter for any number of values, the statement is prepared only once."""
    wanted = sa.func.json_each(sa.bindparam("wanted", type_=sa.Text)).table_valued("value")
    return query.where(column.in_(sa.select(wanted.c.value)))


@lru_cache(256)
def _equal(query: Any, column: sa.ColumnElement[Any]) -> Any:
    return query.where(column == sa.bindparam("wanted"))


@lru_cache(256)
def _lateral(query: Any, column: sa.ColumnElement[Any]) -> Any:
    """One look-up a value. Given `= ANY`, the planner may read all of a desk it thinks small."""
    values = sa.bindparam("wanted", type_=sa.ARRAY(column.type))
    wanted = sa.func.unnest(values).table_valued("value").render_derived()
    # The offset keeps the planner from turning this into a join.
    found = query.where(column == wanted.c.value).offset(sa.literal_column("0")).lateral()
    return sa.select(found).select_from(wanted).join(found, sa.true())


def insert(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    if not rows:
        return
    if on_sqlite(connection):
        _row_by_row(connection, f"{_into(table, rows)} {_places(rows)}", table, rows)
    else:
        _copy(connection, table, rows)


def upsert(connection: sa.Connection, table: sa.Table) -> Any:
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    if on_sqlite(connection):
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def put(connection: sa.Connection, table: sa.Table, rows: Rows, keep: Sequence[str] = ()) -> None:
    """Insert rows with different keys, over any that are there. Those keep the columns `keep`."""
    if not rows:
        return
    names, keys = list(rows[0]), [column.name for column in table.primary_key]
    changes = (f'"{name}" = excluded."{name}"' for name in names if name not in (*keys, *keep))
    end = f"ON CONFLICT ({_quoted(keys)}) DO UPDATE SET {', '.join(changes)}"
    if on_sqlite(connection):
        _row_by_row(connection, f"{_into(table, rows)} {_places(rows)} {end}", table, rows)
    else:
        arrays, columns = _arrays(table, rows)
        connection.exec_driver_sql(f"{_into(table, rows)} SELECT * FROM {arrays} {end}", columns)


def update(connection: sa.Connection, table: sa.Table, rows: Rows, *keys: str) -> None:
    """Set the columns that the rows name, finding each by its `keys`. Rows may differ in shape."""
    shapes: dict[tuple[str, ...], list[Mapping[str, Any]]] = {}
    for row in rows:
        shapes.setdefault(tuple(row), []).append(row)
    for names, alike in shapes.items():
        if on_sqlite(connection):
            others = [name for name in names if name not in keys]
            statement = (
                f"UPDATE {table.name} SET {_each(others, ', ')} WHERE {_each(keys, ' AND ')}"
            )
            _row_by_row(connection, statement, table, alike, [*others, *keys])
        else:
            changes = ", ".join(f'"{name}" = given."{name}"' for name in names if name not in keys)
            _joined(connection, f"UPDATE {table.name} SET {changes} FROM", table, alike, keys)


def delete(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    if not rows:
        return
    keys = tuple(rows[0])
    if on_sqlite(connection):
        _row_by_row(
            connection, f"DELETE FROM {table.name} WHERE {_each(keys, ' AND ')}", table, rows
        )
    else:
        _joined(connection, f"DELETE FROM {table.name} USING", table, rows, keys)


def _into(table: sa.Table, rows: Rows) -> str:
    return f"INSERT INTO {table.name} ({_quoted(rows[0])})"


def _places(rows: Rows) -> str:
    return f"VALUES ({', '.join('?' * len(rows[0]))})"


def _each(names: Iterable[str], between: str) -> str:
    return between.join(f'"{name}" = ?' for name in names)


def _row_by_row(
    connection: sa.Connection,
    statement: str,
    table: sa.Table,
    rows: Rows,
    names: Sequence[str] = (),
) -> None:
    """SQLAlchemy would take longer to bind the values than SQLite takes to write them."""
    _, columns = _columns(table, rows, names or list(rows[0]))
    connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))


def _arrays(table: sa.Table, rows: Rows) -> tuple[str, tuple[list[Any], ...]]:
    """The rows as a table for PostgreSQL, and its parameters."""
    types, columns = _columns(table, rows, list(rows[0]))
    return f"unnest({', '.join(f'%b::{type_}[]' for type_ in types)})", tuple(columns)


def _columns(
    table: sa.Table, rows: Rows, names: Sequence[str]
) -> tuple[list[str], list[list[Any]]]:
    """The PostgreSQL types and the values of some columns."""
    types = [_POSTGRES_TYPES[type(table.c[name].type)] for name in names]
    columns = [list(map(itemgetter(name), rows)) for name in names]
    for at, type_ in enumerate(types):
        if convert := {"json": _json, "float8": float, "bool": bool}.get(type_):
            columns[at] = [None if value is None else convert(value) for value in columns[at]]
    return types, columns


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _copy(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    types, columns = _columns(table, rows, list(rows[0]))
    statement = f"COPY {table.name} ({_quoted(rows[0])}) FROM STDIN (FORMAT binary)"
    with connection.connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
        # In binary, JSON is sent just as text is.
        copy.set_types(["text" if type_ == "json" else type_ for type_ in types])
        for row in zip(*columns, strict=True):
            copy.write_row(row)


def _joined(
    connection: sa.Connection, start: str, table: sa.Table, rows: Rows, keys: Sequence[str]
) -> None:
    arrays, columns = _arrays(table, rows)
    same = " AND ".join(f'{table.name}."{key}" = given."{key}"' for key in keys)
    connection.exec_driver_sql(
        f"{start} {arrays} AS given({_quoted(rows[0])}) WHERE {same}", columns
    )


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
