"""What keeps the work of a batch from growing with its events and stories."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    for name, columns, condition in (
        ("items_originals", ["event", "published"], sa.text("reprint_of IS NULL")),
        ("items_reprints", ["desk", "reprint_of"], sa.text("reprint_of IS NOT NULL")),
    ):
        op.create_index(name, "items", columns, sqlite_where=condition, postgresql_where=condition)
    # A story gets its row when it is next revised.
    op.create_table(
        "story_pasts",
        sa.Column("story", _Text, primary_key=True),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("events", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reports", sa.LargeBinary(), nullable=False),
    )
