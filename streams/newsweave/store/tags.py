"""The ways from a tag to its item and its story, for queries to build on."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from newsweave.search.entries import Question, entries
from newsweave.store.schema import events, items, tags, watchlists
from newsweave.store.statements import Row, where_in

BETWEEN_NAMES = "/"
"""No name has it."""

_IDS_A_PAGE = 5_000

_ON_DESK = items.c.desk == sa.bindparam("desk")
TAGGED = tags.join(items, (items.c.id == tags.c.item) & _ON_DESK).join(
    events, events.c.id == items.c.event
)
INFORMATIVE = items.c.role != "uninformative"


def tagged_ids(watchlist: int) -> Any:
    """A query for them, newest first."""
    query = sa.select(tags.c.item).where(tags.c.watchlist == watchlist)
    return query.order_by(tags.c.published.desc())


def of_tagged(connection: sa.Connection, desk: str, ids: Any, query: Any) -> Iterator[Row]:
    """The rows of a query of items, for those that `ids` selects.

    In one join, PostgreSQL might read all the tags for each item of a desk that it thinks small.
    """
    every, query = connection.scalars(ids).all(), query.where(_ON_DESK)
    for at in range(0, len(every), _IDS_A_PAGE):
        yield from where_in(connection, query, items.c.id, every[at : at + _IDS_A_PAGE], desk=desk)


def is_tagged(watchlist: Any, *conditions: Any) -> sa.ColumnElement[bool]:
    """Of a row of the items table. Given EXISTS, PostgreSQL might start from all the tags."""
    own = sa.select(tags.c.item).where(tags.c.item == items.c.id, tags.c.watchlist == watchlist)
    return own.where(*conditions).scalar_subquery().is_not(None)


def in_story(story: Any) -> sa.ColumnElement[bool]:
    """Of a row of the items table. It leads the planner from the story to the items."""
    return items.c.event.in_(sa.select(events.c.id).where(events.c.story == story))


def entry_is_tagged(key: Any, question: Question) -> sa.ColumnElement[bool]:
    """Of a key of the search index, and the question's watchlist if it has one."""
    if (watchlist := question.watchlist) is None:
        return sa.true()
    entry = entries.alias()
    item = sa.select(is_tagged(watchlist)).join_from(entry, items, items.c.number == entry.c.item)
    return item.where(entry.c.key == key).scalar_subquery()


def names(owner: sa.Column[str], id_: sa.Column[str]) -> sa.Label[Any]:
    """A column of the watchlists that tag each row. `owner` is the tag's column for `id_`."""
    name = sa.select(watchlists.c.name).where(watchlists.c.key == owner.table.c.watchlist)
    name = name.where(watchlists.c.desk == id_.table.c.desk).correlate_except(watchlists)
    joined = sa.func.aggregate_strings(name.scalar_subquery(), BETWEEN_NAMES)
    return sa.select(joined).where(owner == id_).correlate(id_.table).label("watchlists")


def listed(joined: str | None) -> list[str]:
    return sorted(joined.split(BETWEEN_NAMES)) if joined else []
