"""One desk's items, events and stories in the shapes that users see."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, Protocol

import orjson
import sqlalchemy as sa

from newsweave.errors import ExpiredError, NotFoundError
from newsweave.records import timestamp
from newsweave.store import tags as tagged
from newsweave.store.coverage import coverage
from newsweave.store.lists import Place, page_of
from newsweave.store.log import trimmed
from newsweave.store.pins import PinnedItems
from newsweave.store.schema import (
    desks,
    events,
    items,
    rejects,
    stories,
    story_tags,
    tags,
    tombstones,
    updates,
)
from newsweave.store.statements import Row, where_in
from newsweave.store.verdicts import Verdicts
from newsweave.watchlists.saved import Watchlists

View = dict[str, Any]

_OPTIONAL = ("url", "source", "language", "category", "subcategory", "stance", "repost_of")
LISTED_CHARACTERS = 300
_ROWS_A_PAGE = 200


def _items(*texts: sa.ColumnElement[str]) -> Any:
    return sa.select(
        *items.c["id", "desk", "kind"],
        *texts,
        *items.c[("published", "updated", "event", "role", *_OPTIONAL, "reprint_of", "reason")],
        items.c.rated,
        events.c.story,
        tagged.names(tags.c.item, items.c.id),
    ).join(events, events.c.id == items.c.event)


def _start(column: sa.Column[str], characters: int = LISTED_CHARACTERS + 1) -> sa.Label[str]:
    return sa.func.substr(column, 1, characters).label(column.name)


_ITEMS = _items(items.c.title, items.c.text)
_ITEMS_OF = sa.select(*items.c["event", "id", "published"])
_EVENTS_OF = sa.select(*events.c["story", "id", "first"]).where(events.c.live)
_LISTED_ITEMS = _items(_start(items.c.title), _start(items.c.text))
_LISTED_ON_DESK = _LISTED_ITEMS.where(items.c.desk == sa.bindparam("desk"))
WORDED = ("headline", "summary", "latest", "disputes", "written", "name")
_GROUP = ("id", "desk", "first", "last", "size", "sources", *WORDED)
_EVENTS = sa.select(*events.c[(*_GROUP, "story", "reason")]).where(events.c.live)
_WATCHED = tagged.names(story_tags.c.story, stories.c.id)
_STORIES = sa.select(*stories.c[_GROUP], _WATCHED).where(stories.c.live)


def item_name(desk: str, id_: str) -> str:
    """A reject is listed under the desk that was reading, which need not be its item's."""
    return f"{desk}\n{id_}"


class _Worded(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...


def development(group: _Worded) -> list[Any]:
    """Tells a group's newest development from any other, in none of its words."""
    return [group["latest"]["time"], group["latest"]["items"][0]]


def wording(group: _Worded) -> View:
    """What a group says, with the items that it cites. Written parts stand before extractive.

    An editor's name stands before both.
    """
    written = group["written"] or {}
    if name := group["name"]:
        written = written | {"headline": None}
    parts = [part for part in ("headline", "summary", "latest") if written.get(part)]
    if "latest" in parts and written["after"] != development(group):
        parts.remove("latest")
    headline, summary, latest = (
        (written if part in parts else group)[part] for part in ("headline", "summary", "latest")
    )
    return {
        "headline": headline["text"] if headline else "",
        "headline_items": headline["items"] if headline else [],
        "summary": [{"text": each["text"], "items": each["items"]} for each in summary],
        "latest": latest and latest | {"time": timestamp(latest["time"])},
        "written": parts,
        "disputes": group["disputes"] or [],
    } | ({"headline": name, "headline_items": [], "named": True} if name else {})


@lru_cache(64)
def _plain(names: tuple[str, ...]) -> tuple[str, ...]:
    """SQLAlchemy's names are a subclass of str, which orjson does not take as keys."""
    return tuple(map(str, names))


def _named(row: Row) -> View:
    view = dict(zip(_plain(row._fields), row, strict=True))
    view.pop("place", None)
    if "watchlists" in view:
        view["watchlists"] = tagged.listed(view["watchlists"])
    return view


def _item(row: Row) -> View:
    view: View = _named(row)
    view["published"] = timestamp(view["published"])
    view["updated"] = view["updated"] and timestamp(view["updated"])
    view["reprint_of"] = view["reprint_of"] or view["repost_of"]
    view["reprint"] = view["reprint_of"] is not None
    origin = "outlet" if view.pop("rated") else "item"
    view["stance_from"] = None if view["stance"] is None else origin
    return view


def _listed_item(row: Row) -> View:
    cut = {"title": row.title[:LISTED_CHARACTERS], "text": row.text[:LISTED_CHARACTERS]}
    return _item(row) | cut | {"truncated": max(len(row.title), len(row.text)) > LISTED_CHARACTERS}


def _group(row: Row) -> View:
    view = _named(row)
    view |= wording(view)
    del view["name"]
    return {**view, "first": timestamp(row.first), "last": timestamp(row.last)}


def _stories(connection: sa.Connection, rows: list[Row]) -> list[View]:
    return [
        {"id": view["id"], "title": view["headline"], **view, "coverage": sides}
        for view, sides in zip(map(_group, rows), coverage(connection, rows), strict=True)
    ]


def live_events(connection: sa.Connection, reach: int) -> int:
    """How many events, on all desks, had an item within `reach` of their desk's newest."""
    recent = (events.c.desk == desks.c.name) & (events.c.last >= desks.c.clock - reach)
    each = sa.select(sa.func.count()).where(recent, events.c.live).scalar_subquery()
    return sum(connection.scalars(sa.select(each).select_from(desks)))


class Views:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self.desk = desk

    @property
    def connection(self) -> sa.Connection:
        """For reading something else from the same snapshot."""
        return self._connection

    def _stream(self, table: sa.Table, query: Any, *order: str) -> Iterator[Row]:
        query = query.where(table.c.desk == self.desk).order_by(*table.c[order])
        return iter(self._connection.execute(query.execution_options(yield_per=_ROWS_A_PAGE)))

    def _pages(self, table: sa.Table, query: Any, *order: str) -> Iterator[list[Row]]:
        rows = self._stream(table, query, *order)
        return iter(lambda: list(islice(rows, _ROWS_A_PAGE)), [])

    def all_items(self) -> Iterator[View]:
        # Sorting the numbers alone keeps the texts out of the sort.
        for page in self._pages(items, sa.select(items.c.number), "published", "id"):
            found = where_in(self._connection, _ITEMS, items.c.number, (n for (n,) in page))
            yield from sorted(map(_item, found), key=itemgetter("published", "id"))

    def all_events(self) -> Iterator[View]:
        for page in self._pages(events, _EVENTS, "first", "id"):
            members = self._parts(_ITEMS_OF, items.c.event, page)
            yield from (_group(row) | {"items": members[row.id]} for row in page)

    def all_stories(self) -> Iterator[View]:
        for page in self._pages(stories, _STORIES, "first", "id"):
            own = self._parts(_EVENTS_OF, events.c.story, page)
            for story in _stories(self._connection, page):
                yield story | {"events": own[story["id"]]}

    def _parts(self, query: Any, whole: sa.Column[str], groups: list[Row]) -> dict[str, list[str]]:
        parts: dict[str, list[str]] = {row.id: [] for row in groups}
        for group, part, _ in sorted(
            where_in(self._connection, query, whole, parts), key=itemgetter(2, 1)
        ):
            parts[group].append(part)
        return parts

    def all_rejects(self) -> Iterator[View]:
        query = sa.select(*rejects.c["origin", "reason", "payload"])
        return (_named(row) for row in self._stream(rejects, query, "number"))

    def all_verdicts(self) -> Iterator[View]:
        return (verdict.view() for verdict in Verdicts(self._connection, self.desk).every())

    def all_labels(self) -> Iterator[View]:
        return map(_named, PinnedItems(self._connection, self.desk).corrected())

    def all_updates(self) -> Iterator[View]:
        rows = self._stream(updates, sa.select(updates.c.body), "seq")
        return (orjson.loads(row.body) for row in rows)

    def desks(self) -> list[str]:
        return list(self._connection.scalars(sa.select(desks.c.name).order_by(desks.c.name)))

    def seq(self) -> int:
        return self._connection.scalar(sa.select(desks.c.seq).where(desks.c.name == self.desk)) or 0

    def clock(self) -> int:
        """The time of the newest item."""
        query = sa.select(desks.c.clock).where(desks.c.name == self.desk)
        return self._connection.scalar(query) or 0

    def updates_after(self, seq: int, limit: int) -> list[bytes]:
        """As JSON."""
        wanted = (updates.c.desk == self.desk) & updates.c.seq.between(seq + 1, seq + limit)
        query = sa.select(updates.c.body).where(wanted).order_by(updates.c.seq)
        self.require_updates_after(seq)
        return [body.encode() for body in self._connection.scalars(query).all()]

    def require_updates_after(self, seq: int) -> None:
        if seq < (start := trimmed(self._connection, self.desk)):
            raise ExpiredError(f"the updates of the desk {self.desk} up to {start} have expired")

    def watchlist(self, name: str) -> int:
        """Its key."""
        return int(Watchlists(self._connection, self.desk).get(name).key)

    def front_page(self, limit: int, watchlist: str | None = None) -> list[View]:
        return [story for _, story in self.ranked(limit, None, watchlist)]

    def ranked(
        self, limit: int, after: Place | None, watchlist: str | None = None, by: str = "rank"
    ) -> list[tuple[Place, View]]:
        query = _STORIES.where(stories.c.rank.is_not(None))
        if watchlist is None:
            query = query.where(stories.c.desk == self.desk)
        else:
            own = story_tags.c.watchlist == self.watchlist(watchlist)
            query = query.where(stories.c.id.in_(sa.select(story_tags.c.story).where(own)))
        order = stories.c[by], stories.c.id
        rows = page_of(self._connection, query, order, limit, after, descending=True)
        found = _stories(self._connection, [row for _, row in rows])
        return [(place, story) for (place, _), story in zip(rows, found, strict=True)]

    def events_in(self, story: str, limit: int, after: Place | None) -> list[tuple[Place, View]]:
        query = _EVENTS.where(events.c.story == story)
        rows = page_of(self._connection, query, (events.c.first, events.c.id), limit, after)
        return [(place, _group(row)) for place, row in rows]

    def items_in(self, event: str, limit: int, after: Place | None) -> list[tuple[Place, View]]:
        query = _LISTED_ITEMS.where(items.c.event == event)
        rows = page_of(self._connection, query, (items.c.published, items.c.id), limit, after)
        return [(place, _listed_item(row)) for place, row in rows]

    def rejects(
        self, limit: int, after: Place | None, *, descending: bool = False
    ) -> list[tuple[Place, View]]:
        id_ = sa.cast(rejects.c.number, sa.Text).label("id")
        query = sa.select(id_, *rejects.c["origin", "reason"], _start(rejects.c.payload, 1000))
        query = query.where(rejects.c.desk == self.desk)
        order = rejects.c.number, id_
        rows = page_of(self._connection, query, order, limit, after, descending=descending)
        return [(place, _named(row)) for place, row in rows]

    def newest_events(self, story: str, limit: int) -> list[View]:
        """Of those that report something."""
        query = _EVENTS.where(events.c.story == story, events.c.sources > 0)
        query = query.order_by(events.c.first.desc(), events.c.id).limit(limit)
        return list(map(_group, self._connection.execute(query)))

    def cited(self, groups: Iterable[View]) -> dict[str, View]:
        """Where each item that some events or stories cite is from."""
        ids = set()
        for group in groups:
            ids.update(group["headline_items"])
            figures = (each for dispute in group["disputes"] for each in dispute["figures"])
            for sentence in filter(None, (group["latest"], *group["summary"], *figures)):
                ids.update(sentence["items"])
        return self.citations(ids)

    def citations(self, ids: Iterable[str]) -> dict[str, View]:
        query = sa.select(*items.c["id", "source", "url", "published"])
        rows = where_in(self._connection, query.where(items.c.desk == self.desk), items.c.id, ids)
        return {
            id_: {"source": source, "url": url, "published": timestamp(published)}
            for id_, source, url, published in rows
        }

    def heard_of(self, id_: str) -> bool:
        """Whether an item is stored, was deleted, or was rejected."""
        named = [(each.c.desk == self.desk) & (each.c.id == id_) for each in (items, tombstones)]
        places = [*named, rejects.c.item == item_name(self.desk, id_)]
        return any(self._connection.scalar(sa.select(sa.exists().where(each))) for each in places)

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
        found = {row.id: _item(row) for row in where_in(self._connection, query, items.c.id, ids)}
        for verdict in Verdicts(self._connection, self.desk).naming(found):
            for id_ in found.keys() & {verdict.one, verdict.other}:
                found[id_]["reason"].setdefault("asked", []).append(verdict.view())
        for pin in PinnedItems(self._connection, self.desk).of(found):
            found[pin.item]["reason"].setdefault("pinned", []).append(pin.level)
        return found

    def listed(self, ids: list[str]) -> dict[str, View]:
        """Items with only the start of their text."""
        rows = where_in(self._connection, _LISTED_ON_DESK, items.c.id, ids, desk=self.desk)
        return {row.id: _listed_item(row) for row in rows}

    def events(self, ids: list[str]) -> dict[str, View]:
        rows = where_in(self._connection, _EVENTS, events.c.id, ids)
        return {row.id: _group(row) for row in rows if row.desk == self.desk}

    def stories(self, ids: list[str]) -> dict[str, View]:
        # Given the desk, SQLite's planner would read all of it through its index.
        found = where_in(self._connection, _STORIES, stories.c.id, ids)
        rows = [row for row in found if row.desk == self.desk]
        return {story["id"]: story for story in _stories(self._connection, rows)}

    def event(self, id_: str) -> View:
        event = _group(self._resolve(events, _EVENTS, id_, "event"))
        if self._connection.scalar(sa.select(events.c.pinned).where(events.c.id == event["id"])):
            event["reason"]["pinned"] = ["story"]
        verdicts = Verdicts(self._connection, self.desk)
        for verdict in verdicts.naming(verdicts.judged_in("event", [event["id"]])):
            if verdict.level == "story":
                event["reason"].setdefault("asked", []).append(verdict.view())
        return event

    def story(self, id_: str) -> View:
        return _stories(self._connection, [self._resolve(stories, _STORIES, id_, "story")])[0]

    def current(self, level: str, id_: str) -> str:
        """The id that an event's or a story's now stands for."""
        table = events if level == "event" else stories
        return str(self._resolve(table, sa.select(table.c.id).where(table.c.live), id_, level).id)

    def lineage(self, story: str) -> list[str]:
        """A story's id, and that of each story that it has since been merged into."""
        if not (ids := self.heirs(stories, story)):
            raise NotFoundError(f"the desk {self.desk} has no story with the id {story}")
        return ids

    def heirs(self, table: sa.Table, id_: str) -> list[str]:
        ids, query = [], sa.select(*table.c["id", "merged_into"]).where(table.c.desk == self.desk)
        while id_ and (row := self._connection.execute(query.where(table.c.id == id_)).first()):
            ids.append(row.id)
            id_ = row.merged_into
        return ids

    def _resolve(self, table: sa.Table, query: Any, id_: str, noun: str) -> Row:
        """Follow merges to the group that an id stands for now."""
        ids = self.heirs(table, id_)
        if ids and (row := self._connection.execute(query.where(table.c.id == ids[-1])).first()):
            return row
        raise NotFoundError(f"the desk {self.desk} has no {noun} with the id {id_}")
