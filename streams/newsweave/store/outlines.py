"""The outline of a busy desk or a big story, without reading all of it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.store.lists import Place, page_of
from newsweave.store.schema import SIDED, events, items, stories
from newsweave.store.statements import Row

RECENT_EVENTS = 2000
"""How far back to look for new events. It bounds the work on a desk of unconfirmed posts."""

_IN_STORY = items.c.event.in_(sa.select(events.c.id).where(events.c.story == sa.bindparam("story")))
START, _STEP = (sa.bindparam(name, type_=sa.BigInteger) for name in ("start", "step"))


def binned(time: sa.Column[int], rows: sa.ColumnElement[bool]) -> sa.Executable:
    """For `Bins.tally`: counts some rows by their time."""
    bins = sa.select(((time - START) // _STEP).label("bin")).where(rows, time >= START).subquery()
    return sa.select(bins.c.bin, sa.func.count()).group_by(bins.c.bin)


_VOLUME = binned(items.c.published, _IN_STORY)


class Bins(NamedTuple):
    """Equal stretches of time."""

    start: int
    step: int
    number: int

    def tally(self, connection: sa.Connection, query: sa.Executable, **given: object) -> list[int]:
        given |= {"start": self.start, "step": self.step}
        counts: dict[int, int] = dict(connection.execute(query, given).all())
        return [counts.get(at, 0) for at in range(self.number)]


class Outlines:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._desk = desk

    def volume(self, story: str, bins: Bins) -> list[int]:
        """How many of a story's items were published in each bin."""
        return bins.tally(self._connection, _VOLUME, story=story)

    def has_sides(self) -> bool:
        """Whether any report has a stance."""
        rated = sa.exists().where(items.c.desk == self._desk, SIDED)
        return bool(self._connection.scalar(sa.select(rated)))

    def one_sided(self, among: int, limit: int) -> list[str]:
        """The first of the top stories that the left or the right reports, but not both."""
        top = (
            sa.select(*stories.c["id", "rank"])
            .where(stories.c.desk == self._desk, stories.c.live, stories.c.rank.is_not(None))
            .order_by(stories.c.rank.desc())
            .limit(among)
            .subquery()
        )
        own = (events.c.story == top.c.id) & (items.c.event == events.c.id)
        left, right = (
            sa.exists().where(own, side, SIDED) for side in (items.c.stance < 0, items.c.stance > 0)
        )
        query = sa.select(top.c.id).where(left != right).order_by(top.c.rank.desc(), top.c.id)
        return list(self._connection.scalars(query.limit(limit)))

    def recent_events(self, fewest_sources: int) -> Sequence[Row]:
        """Of those that last had an item, each one's id, story, start and sources."""
        recent = (
            sa.select(*events.c["id", "story", "first", "sources"])
            .where(events.c.desk == self._desk, events.c.live)
            .order_by(events.c.last.desc())
            .limit(RECENT_EVENTS)
            .subquery()
        )
        query = sa.select(recent).where(recent.c.sources >= fewest_sources)
        return self._connection.execute(query).all()

    def events_of(self, story: str) -> Sequence[Row]:
        """Each one's id, start and sources, oldest first."""
        query = sa.select(*events.c["id", "first", "sources"]).where(events.c.story == story)
        query = query.where(events.c.live).order_by(events.c.first, events.c.id)
        return self._connection.execute(query).all()

    def outlets(self, story: str, limit: int, among: int) -> Sequence[Row]:
        """Of those that can be named, the ones with the most of a story's latest originals."""
        latest = sa.select(items.c.number).where(_IN_STORY, items.c.reprint_of.is_(None))
        latest = latest.order_by(items.c.published.desc()).limit(among).correlate(None)
        named = (sa.func.max(items.c[name]).label(name) for name in ("source", "url", "stance"))
        reports = sa.func.count().label("reports")
        query = sa.select(*named, reports).group_by(items.c.outlet)
        query = query.where(items.c.number.in_(latest), items.c.substance > 0)
        query = query.where(items.c.source.is_not(None) | items.c.url.is_not(None))
        query = query.order_by(reports.desc(), sa.func.min(items.c.published), items.c.outlet)
        return self._connection.execute(query.limit(limit), {"story": story}).all()

    def originals(self, event: str, limit: int, after: Place | None) -> list[tuple[Place, Row]]:
        """An event's items, less those that are reprints of another of them."""
        other = items.alias()
        folded = sa.exists().where(
            other.c.desk == self._desk, other.c.id == items.c.reprint_of, other.c.event == event
        )
        return self._items((items.c.event == event) & ~folded, limit, after)

    def reprints(
        self, event: str, original: str, limit: int, after: Place | None
    ) -> list[tuple[Place, Row]]:
        wanted = (items.c.event == event) & (items.c.reprint_of == original)
        return self._items(wanted, limit, after)

    def count_reprints(self, event: str) -> defaultdict[str, int]:
        """For each original."""
        query = sa.select(items.c.reprint_of, sa.func.count()).where(items.c.event == event)
        rows = self._connection.execute(query.group_by(items.c.reprint_of))
        return defaultdict(int, rows.all())

    def _items(
        self, wanted: sa.ColumnElement[bool], limit: int, after: Place | None
    ) -> list[tuple[Place, Row]]:
        query = sa.select(items.c.id).where(wanted)
        return page_of(self._connection, query, (items.c.published, items.c.id), limit, after)
