"""Items, events, stories and the update log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "desks",
        sa.Column("name", _Text, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("clock", sa.BigInteger(), nullable=False),
        sa.Column("linked", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "events",
        sa.Column("id", _Text, nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("merged_into", _Text, nullable=True),
        sa.Column("first", sa.BigInteger(), nullable=False),
        sa.Column("last", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("sources", sa.Integer(), nullable=False),
        sa.Column("reviewed", sa.Double(), nullable=False),
        sa.Column("reason", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("headline", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("latest", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("story", _Text, nullable=False),
        sa.Column("due", sa.Boolean(), nullable=False),
        sa.Column("outlets", sa.LargeBinary(), nullable=True),
        sa.Column("profile", sa.LargeBinary(), nullable=True),
        sa.Column("notes", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("events_by_story", "events", ["story", "last"], unique=False)
    op.create_index("events_by_time", "events", ["desk", "last", "id"], unique=False)
    op.create_index(
        "events_due",
        "events",
        ["desk"],
        sqlite_where=sa.text("due = 1"),
        postgresql_where=sa.text("due"),
    )
    op.create_index("events_in_order", "events", ["story", "first"], unique=False)
    op.create_table(
        "facts",
        sa.Column("name", _Text, nullable=False),
        sa.Column("value", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "feeds",
        sa.Column("desk", _Text, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("url", _Text, nullable=False),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("desk", "digest"),
    )
    op.create_table(
        "items",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("id", _Text, nullable=False),
        sa.Column("event", _Text, nullable=False),
        sa.Column("role", _Text, nullable=False),
        sa.Column("published", sa.BigInteger(), nullable=False),
        sa.Column("dated", sa.Boolean(), nullable=False),
        sa.Column("substance", sa.Double(), nullable=False),
        sa.Column("kind", _Text, nullable=False),
        sa.Column("outlet", _Text, nullable=False),
        sa.Column("version", _Text, nullable=False),
        sa.Column("reprint_of", _Text, nullable=True),
        sa.Column("repost_of", _Text, nullable=True),
        sa.Column("updated", sa.BigInteger(), nullable=True),
        sa.Column("stance", sa.Integer(), nullable=True),
        sa.Column("source", _Text, nullable=True),
        sa.Column("language", _Text, nullable=True),
        sa.Column("category", _Text, nullable=True),
        sa.Column("subcategory", _Text, nullable=True),
        sa.Column("url", _Text, nullable=True),
        sa.Column("page", _Text, nullable=True),
        sa.Column("reason", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("title", _Text, nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=False),
        sa.Column("text", _Text, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("items_by_event", "items", ["event", "published"], unique=False)
    op.create_index("items_by_id", "items", ["desk", "id"], unique=True)
    op.create_table(
        "leases",
        sa.Column("name", _Text, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("mark", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "marks",
        sa.Column("mark", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("item", _Text, nullable=False),
        sa.PrimaryKeyConstraint("mark", "time", "item"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "old_versions",
        sa.Column("desk", _Text, nullable=False),
        sa.Column("id", _Text, nullable=False),
        sa.Column("version", _Text, nullable=False),
        sa.PrimaryKeyConstraint("desk", "id", "version"),
    )
    op.create_table(
        "outbox",
        sa.Column("topic", _Text, nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("topic", "desk"),
    )
    op.create_table(
        "quotes",
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("item", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rejects",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("item", _Text, nullable=True),
        sa.Column("origin", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reason", _Text, nullable=False),
        sa.Column("payload", _Text, nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("rejects_by_digest", "rejects", ["digest"], unique=True)
    op.create_index("rejects_by_item", "rejects", ["item"], unique=False)
    op.create_table(
        "stories",
        sa.Column("id", _Text, nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("merged_into", _Text, nullable=True),
        sa.Column("first", sa.BigInteger(), nullable=False),
        sa.Column("last", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("sources", sa.Integer(), nullable=False),
        sa.Column("reviewed", sa.Double(), nullable=False),
        sa.Column("reason", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("headline", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("latest", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("rank", sa.Double(), nullable=True),
        sa.Column("profile", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("stories_by_rank", "stories", ["desk", "rank"], unique=False)
    op.create_table(
        "tombstones",
        sa.Column("desk", _Text, nullable=False),
        sa.Column("id", _Text, nullable=False),
        sa.PrimaryKeyConstraint("desk", "id"),
    )
    op.create_table(
        "updates",
        sa.Column("desk", _Text, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("body", _Text, nullable=False),
        sa.PrimaryKeyConstraint("desk", "seq"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", _Text, nullable=False),
        sa.Column("desk", _Text, nullable=False),
        sa.Column("url", _Text, nullable=False),
        sa.Column("secret", _Text, nullable=False),
        sa.Column("story", _Text, nullable=True),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.Double(), nullable=True),
        sa.Column("error", _Text, nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # By default a row past 2 kB is compressed and split up, and a profile does not compress.
        for table in ("items", "events", "stories"):
            op.execute(
                f"ALTER TABLE {table} SET (toast_tuple_target = 8160), "
                "ALTER profile SET STORAGE EXTERNAL"
            )
