"""Editors' corrections. Those that were verdicts of great weight become pins."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# A correction that the linker has since undone keeps its weight, and pins nothing.
_STANDING = """
    model = '' AND same = (
        SELECT CASE verdicts.level WHEN 'event' THEN a.id = b.id ELSE a.story = b.story END
        FROM items one JOIN events a ON a.id = one.event,
            items other JOIN events b ON b.id = other.event
        WHERE one.desk = verdicts.desk AND one.id = verdicts.one
        AND other.desk = verdicts.desk AND other.id = verdicts.other
    )
"""
_HOMES = """
    SELECT event FROM pins JOIN items ON items.desk = pins.desk AND items.id = pins.item
    WHERE level = '{}'
"""


def upgrade() -> None:
    op.create_table(
        "pins",
        *(sa.Column(name, _Text, primary_key=True) for name in ("desk", "item", "level")),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )
    for table in "events", "stories":
        op.add_column(table, sa.Column("name", _Text))
        op.add_column(table, sa.Column("held", sa.Boolean()))
    op.add_column("events", sa.Column("pinned", sa.Boolean()))

    ends = (
        f"SELECT desk, {end}, level, TRUE FROM verdicts WHERE {_STANDING}"
        for end in ("one", "other")
    )
    op.execute(f"INSERT INTO pins {' UNION '.join(ends)}")
    op.execute(f"UPDATE verdicts SET weight = 0 WHERE {_STANDING}")
    op.execute(f"UPDATE events SET held = TRUE WHERE id IN ({_HOMES.format('event')})")
    op.execute(f"UPDATE events SET pinned = TRUE WHERE id IN ({_HOMES.format('story')})")
    op.execute(
        "UPDATE stories SET held = TRUE WHERE id IN "
        f"(SELECT story FROM events WHERE id IN ({_HOMES.format('story')}))"
    )
