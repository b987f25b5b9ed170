"""One desk's items, events and stories in the shapes that users see."""

from collections.abc import Iterator
from typing import Any, Protocol

import orjson
import sqlalchemy as sa

from newsweave.errors import NotFoundError
from newsweave.records import timestamp
from newsweave.store.schema import desks, events, items, rejects, stories, updates
from newsweave.store.statements import Row, where_in

View = dict[str, Any]

_OPTIONAL = ("url", "source", "language", "category", "subcategory", "stance", "repost_of")
_ITEMS = sa.select(
    *items.c["id", "desk", "kind", "title", "text", "published", "updated", "event", "role"],
    *items.c[(*_OPTIONAL, "reprint_of", "reason")],
    events.c.story,
).join(events, events.c.id == items.c.event)
_GROUP = ("id", "desk", "first", "last", "size", "sources", "headline", "summary", "latest")
_EVENTS = sa.select(*events.c[(*_GROUP, "story", "reason")]).where(events.c.live)
_STORIES = sa.select(*stories.c[_GROUP]).where(stories.c.live)


class _Worded(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


def wording(group: _Worded) -> View:
    """A group's headline, summary and latest line, each with the items that it cites."""
    headline, latest = group["headline"], group["latest"]
    return {
        "headline": headline["text"] if headline else "",
        "headline_items": headline["items"] if headline else [],
        "summary": [{"text": each["text"], "items": each["items"]} for each in group["summary"]],
        "latest": latest and latest | {"time": timestamp(latest["time"])},
    }


def _named(row: Row) -> View:
    # SQLAlchemy's names are a subclass of str, which orjson does not take as keys.
    return dict(zip(map(str, row._fields), row, strict=True))


def _item(row: Row) -> View:
    view: View = _named(row)
    view["published"] = timestamp(row.published)
    view["updated"] = row.updated and timestamp(row.updated)
    view["reprint_of"] = row.reprint_of or row.repost_of
    view["reprint"] = view["reprint_of"] is not None
    return view


def _group(row: Row) -> View:
    view = _named(row)
    return {**view, **wording(view), "first": timestamp(row.first), "last": timestamp(row.last)}


def _story(row: Row) -> View:
    view = _group(row)
    return {"id": row.id, "title": view["headline"], **view}


class Views:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self.desk = desk

    def _stream(self, table: sa.Table, query: Any, *order: str) -> Iterator[Row]:
        query = query.where(table.c.desk == self.desk).order_by(*table.c[order])
        return iter(self._connection.execute(query.execution_options(yield_per=200)))

    def all_items(self) -> Iterator[View]:
        # Sorting the numbers alone keeps the texts out of the sort.
        rows = self._stream(items, sa.select(items.c.number), "published", "id")
        query = _ITEMS.order_by(items.c.published, items.c.id)
        while page := [row.number for _, row in zip(range(200), rows, strict=False)]:
            yield from map(_item, where_in(self._connection, query, items.c.number, page))

    def all_events(self) -> Iterator[View]:
        for row in self._stream(events, _EVENTS, "first", "id"):
            yield _group(row) | {"items": list(self.roles(row.id))}

    def all_stories(self) -> Iterator[View]:
        for row in self._stream(stories, _STORIES, "first", "id"):
            yield _story(row) | {"events": [event["id"] for event in self.timeline(row.id)]}

    def all_rejects(self) -> Iterator[View]:
        query = sa.select(*rejects.c["origin", "reason", "payload"])
        return (_named(row) for row in self._stream(rejects, query, "number"))

    def all_updates(self) -> Iterator[View]:
        rows = self._stream(updates, sa.select(updates.c.body), "seq")
        return (orjson.loads(row.body) for row in rows)

    def desks(self) -> list[str]:
        return list(self._connection.scalars(sa.select(desks.c.name).order_by(desks.c.name)))

    def front_page(self, limit: int) -> list[View]:
        query = _STORIES.where(stories.c.desk == self.desk, stories.c.rank.is_not(None))
        query = query.order_by(stories.c.rank.desc(), stories.c.id).limit(limit)
        return list(map(_story, self._connection.execute(query)))

    def timeline(self, story: str) -> list[View]:
        query = _EVENTS.where(events.c.story == story).order_by(events.c.first, events.c.id)
        return list(map(_group, self._connection.execute(query)))

    def roles(self, event: str) -> dict[str, str]:
        """Each item of an event, in time order, with its role."""
        query = sa.select(items.c.id, items.c.role).where(items.c.event == event)
        rows = self._connection.execute(query.order_by(items.c.published, items.c.id))
        return {row.id: row.role for row in rows}

    def items(self, ids: list[str]) -> dict[str, View]:
        query = _ITEMS.where(items.c.desk == self.desk)
        return {row.id: _item(row) for row in where_in(self._connection, query, items.c.id, ids)}

    def events(self, ids: list[str]) -> dict[str, View]:
        query = _EVENTS.where(events.c.desk == self.desk)
        return {row.id: _group(row) for row in where_in(self._connection, query, events.c.id, ids)}

    def stories(self, ids: list[str]) -> dict[str, View]:
        query = _STORIES.where(stories.c.desk == self.desk)
        return {row.id: _story(row) for row in where_in(self._connection, query, stories.c.id, ids)}

    def event(self, id_: str) -> View:
        return _group(self._resolve(events, _EVENTS, id_, "event"))

    def story(self, id_: str) -> View:
        return _story(self._resolve(stories, _STORIES, id_, "story"))

    def _resolve(self, table: sa.Table, query: Any, id_: str, noun: str) -> Row:
        """Follow merges to the group that an id stands for now."""
        now = id_
        heir = sa.select(table.c.merged_into)
        while later := self._connection.scalar(heir.where(table.c.id == now)):
            now = later
        query = query.where(table.c.id == now, table.c.desk == self.desk)
        if row := self._connection.execute(query).first():
            return row
        raise NotFoundError(f"the desk {self.desk} has no {noun} with the id {id_}")
