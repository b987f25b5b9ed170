"""What a watchlist has found, in the shapes that users see."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any

import sqlalchemy as sa

from newsweave.store.lists import Place, page_of
from newsweave.store.outlines import Bins, binned
from newsweave.store.schema import items, story_tags, tags
from newsweave.store.tags import of_tagged, tagged_ids
from newsweave.store.views import View, Views
from newsweave.topics.formats import csv_cell
from newsweave.topics.request import TimelineRequest
from newsweave.watchlists.saved import Watchlists

_MENTIONS = sa.select(
    items.c.published,
    # An item with no source or address is an outlet of its own.
    sa.func.coalesce(sa.func.nullif(items.c.outlet, "item " + items.c.id), "").label("outlet"),
    items.c.source,
    (items.c.reprint_of.is_not(None) | items.c.repost_of.is_not(None)).label("reprint"),
)
_OVER_TIME = binned(tags.c.published, tags.c.watchlist == sa.bindparam("key"))


def overview(saved: Watchlists, name: str) -> View:
    row, definition = saved.get(name), saved.definition(name)
    counts = {
        what: saved.connection.scalar(
            sa.select(sa.func.count()).where(table.c.watchlist == row.key)
        )
        for what, table in (("items", tags), ("stories", story_tags))
    }
    own = {"name": name, "query": definition.query, "terms": list(definition.terms)}
    return own | counts | {"tagging": row.tagged < row.clauses}


def overviews(saved: Watchlists) -> list[View]:
    return [overview(saved, row.name) for row in saved.listed()]


def newest(
    saved: Watchlists, name: str, limit: int, after: Place | None
) -> list[tuple[Place, View]]:
    query = sa.select(tags.c.item.label("id")).where(tags.c.watchlist == saved.get(name).key)
    order = tags.c.published, tags.c.item
    rows = page_of(saved.connection, query, order, limit, after, descending=True)
    found = Views(saved.connection, saved.desk).listed([row.id for _, row in rows])
    return [(place, found[row.id]) for place, row in rows]


def asked(given: dict[str, Any]) -> TimelineRequest:
    """The days and the size of a report, checked as those of a topic's timeline are."""
    request = TimelineRequest.of(given | {"query": "any"})
    request.subject()
    return request


def mentions(saved: Watchlists, name: str, days: TimelineRequest, zone: tzinfo | None) -> str:
    """As CSV: how many items match, for each day and outlet."""
    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(["day", "outlet", "mentions", "reprints"])
    rows = _mentions(saved, name, days.first, days.last, zone or UTC)
    table.writerows((day, csv_cell(outlet), *counts) for day, outlet, *counts in rows)
    return file.getvalue()


def by_outlet(saved: Watchlists, name: str, first: date | None) -> list[tuple[str, int, int]]:
    """Each outlet's mentions from a day of UTC on, and its reprints among them. Most first."""
    every, reprints = Counter[str](), Counter[str]()
    for _, outlet, count, copied in _mentions(saved, name, first, None, UTC):
        every[outlet] += count
        reprints[outlet] += copied
    return sorted(((each, every[each], reprints[each]) for each in every), key=lambda row: -row[1])


def earliest(saved: Watchlists, name: str) -> int | None:
    """The time of the first mention."""
    own = tags.c.watchlist == saved.get(name).key
    first: int | None = saved.connection.scalar(sa.select(sa.func.min(tags.c.published)).where(own))
    return first


def over_time(saved: Watchlists, name: str, bins: Bins) -> list[int]:
    """How many items match in each bin."""
    return bins.tally(saved.connection, _OVER_TIME, key=saved.get(name).key)


def _mentions(
    saved: Watchlists, name: str, first: date | None, last: date | None, zone: tzinfo
) -> Iterator[tuple[date, str, int, int]]:
    ids = tagged_ids(saved.get(name).key)
    if first:
        ids = ids.where(tags.c.published >= _seconds(first, time.min, zone))
    if last:
        ids = ids.where(tags.c.published <= _seconds(last, time(23, 59, 59), zone))
    every, reprints, spelling = Counter[Any](), Counter[Any](), dict[str, str]()
    for published, key, source, copied in of_tagged(saved.connection, saved.desk, ids, _MENTIONS):
        place = datetime.fromtimestamp(published, zone).date(), key
        every[place] += 1
        reprints[place] += bool(copied)
        if source:
            spelling[key] = min(spelling.get(key, source), source)
    for day, key in sorted(every):
        yield day, spelling.get(key, key), every[day, key], reprints[day, key]


def _seconds(day: date, at: time, zone: tzinfo) -> int:
    return int(datetime.combine(day, at, zone).timestamp())
