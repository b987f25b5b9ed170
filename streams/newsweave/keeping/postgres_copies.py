"""Copies a PostgreSQL store out and in with COPY, so that no `pg_dump` need be installed.

Only rows are copied. The tables are made by the migrations, up to the backup's own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import sqlalchemy as sa
from psycopg import sql

from newsweave.errors import InputError
from newsweave.index.opening import disown_indexes
from newsweave.keeping.archive import BLOCK_BYTES, Manifest, Writer
from newsweave.search import fts5
from newsweave.search.entries import entries
from newsweave.settings import Settings
from newsweave.store.database import Store, upgrade
from newsweave.store.schema import metadata

_TABLES = [*metadata.tables, entries.name, fts5.TABLE]
_COLUMNS = sa.text("""
    SELECT name, attname::text, pg_get_serial_sequence(name, attname)
    FROM unnest(CAST(:tables AS text[])) AS ours(name)
    JOIN pg_attribute ON attrelid = to_regclass(name)
    WHERE attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY name, attnum
""")
_LAST_VALUE = sa.text("SELECT pg_sequence_last_value(CAST(:sequence AS regclass))")
_SET_VALUE = sa.text("SELECT setval(pg_get_serial_sequence(:table, :column), :value)")
_NO_TIME_LIMIT = "SET LOCAL statement_timeout = 0"


def copy_out(store: Store, archive: Writer, _: Path, taken: str) -> Manifest:
    with store.reading() as connection:
        connection.exec_driver_sql(_NO_TIME_LIMIT)
        revision = store.revision(connection) or ""
        manifest = Manifest(database="PostgreSQL", revision=revision, taken=taken)
        for table, column, sequence in connection.execute(_COLUMNS, {"tables": _TABLES}).all():
            manifest.columns.setdefault(table, []).append(column)
            if sequence and (last := connection.scalar(_LAST_VALUE, {"sequence": sequence})):
                manifest.sequences[f"{table}.{column}"] = last
        for table, columns in manifest.columns.items():
            with (
                archive.member(_member(table)) as member,
                _copying(connection, table, columns, "TO STDOUT") as rows,
            ):
                for row in rows:
                    member.write(row)
    return manifest


@contextmanager
def copy_in(settings: Settings, archive: ZipFile, manifest: Manifest) -> Iterator[str]:
    """Gives the store's place. The store is there once the block has ended well."""
    with Store.open(settings, writer=True, as_found=True) as store, store.migrating() as connection:
        if store.revision(connection):
            raise InputError(
                f"there is already a store in {store.place}. "
                f"Drop and create the database, or name {store.option}."
            )
        connection.exec_driver_sql(_NO_TIME_LIMIT)
        # No other process can be waiting for a store that is not there yet.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        upgrade(connection, manifest.revision)
        for table in sorted(manifest.columns.keys() & _TABLES):
            # A migration may have given it first rows.
            connection.execute(sa.table(table).delete())
            with (
                archive.open(_member(table)) as member,
                _copying(connection, table, manifest.columns[table], "FROM STDIN") as rows,
            ):
                while block := member.read(BLOCK_BYTES):
                    rows.write(block)
        for name, value in manifest.sequences.items():
            table, _, column = name.partition(".")
            connection.execute(_SET_VALUE, {"table": table, "column": column, "value": value})
        upgrade(connection)
        disown_indexes(connection)
        yield store.place


def _member(table: str) -> str:
    return f"tables/{table}"


@contextmanager
def _copying(connection: sa.Connection, table: str, columns: list[str], way: str) -> Iterator[Any]:
    names = sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL(f"COPY {{}} ({{}}) {way} (FORMAT binary)").format(*names)
    driver: Any = connection.connection
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        yield copy
