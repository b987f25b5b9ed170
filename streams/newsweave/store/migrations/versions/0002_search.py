"""The search index, filled from the items already stored."""

import sqlalchemy as sa
from alembic import op

from newsweave.search import fts5, index, tsvector
from newsweave.store.statements import on_sqlite

revision = "0002"
down_revision = "0001"

_Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_KEY = "(published + 17179869184) * 268435456 + number % 268435456"
_STORED = sa.text(
    "SELECT number, desk, id, published, outlet, language, stance, title, profile, text "
    "FROM items WHERE number > :after ORDER BY number LIMIT 200"
)


def upgrade() -> None:
    connection = op.get_bind()
    op.create_table(
        "search_entries",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("published", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), sa.Computed(_KEY, persisted=True)),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("search_entries_by_key", "search_entries", ["key", "item"])
    op.create_index("search_entries_by_item", "search_entries", ["item"])
    op.create_index("search_entries_by_desk", "search_entries", ["desk", "number"])
    if on_sqlite(connection):
        fts5.create(connection)
        sweep = op.create_table(
            "search_sweep",
            sa.Column("wanted", sa.Boolean(), nullable=False),
            sa.Column("copied", sa.BigInteger(), nullable=True),
            sa.Column("steps", sa.Integer(), nullable=False),
            sa.Column("rests_until", sa.Double(), nullable=False),
        )
        op.bulk_insert(sweep, [{"wanted": False, "copied": None, "steps": 0, "rests_until": 0}])
    else:
        tsvector.create(connection)

    after = 0
    while rows := connection.execute(_STORED, {"after": after}).mappings().all():
        for desk in sorted({row["desk"] for row in rows}):
            index.add(connection, desk, [row for row in rows if row["desk"] == desk])
        after = rows[-1]["number"]
