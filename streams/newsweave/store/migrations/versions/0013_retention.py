"""What retention notes down, and the indexes by which it finds old rows."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column(
        "desks", sa.Column("trimmed", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("rejects", sa.Column("time", sa.BigInteger(), nullable=True))
    op.execute(f"UPDATE rejects SET time = {int(time.time())}")
    op.create_index("rejects_by_time", "rejects", ["desk", "time"])
    op.add_column("readers", sa.Column("time", sa.BigInteger(), nullable=True))
    op.execute(
        "UPDATE readers SET time = (SELECT max(time) FROM clicks "
        "WHERE clicks.desk = readers.desk AND clicks.reader = readers.id)"
    )
    op.create_index("clicks_by_time", "clicks", ["desk", "time"])
    op.create_index("readers_by_time", "readers", ["desk", "time"])
    op.drop_index("queries_by_desk", "queries")
    op.create_index("queries_by_day", "queries", ["desk", "day"])
    for table in "events", "stories":
        op.create_index(
            f"{table}_ended",
            table,
            ["desk", "merged_into"],
            sqlite_where=sa.text("live = 0"),
            postgresql_where=sa.text("NOT live"),
        )
    op.create_table(
        "expired",
        sa.Column("digest", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("expired_by_time", "expired", ["desk", "time"])
