"""Decides, from newly tagged items, which stories each target is owed word of."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

import sqlalchemy as sa

from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.locks import lock_desks
from newsweave.store.schema import alerts, events, items, tags
from newsweave.store.statements import Row, where_in
from newsweave.store.tags import INFORMATIVE, TAGGED, in_story, is_tagged
from newsweave.watchlists import targets
from newsweave.watchlists.saved import Watchlists

HOUR = 3600
USUAL_HOURS = 24
SPIKE = 3
"""A spike's hour has this many times the sources of an average hour of the day before it."""
TAGS_A_STEP = 200

_FRESH = tags.c.fresh, tags.c.watchlist == sa.bindparam("watchlist")
_SOME = sa.select(tags.c.item).where(*_FRESH).limit(TAGS_A_STEP)
_RECENT = tags.c.seen - tags.c.published <= sa.bindparam("reach", type_=sa.Double)
_NEWS = (
    sa.select(events.c.story, tags.c.published)
    .select_from(TAGGED)
    .where(tags.c.watchlist == sa.bindparam("watchlist"), INFORMATIVE, _RECENT)
)
_IN_STORY = in_story(sa.bindparam("story")), INFORMATIVE
_KNOWN = is_tagged(sa.bindparam("watchlist"), ~(tags.c.fresh & _RECENT))
_MATCHED_BEFORE = sa.select(sa.exists().where(*_IN_STORY, _KNOWN))
_REPORTS = sa.select(*items.c["outlet", "published"]).where(
    *_IN_STORY,
    is_tagged(sa.bindparam("watchlist")),
    items.c.reprint_of.is_(None),
    items.c.repost_of.is_(None),
    items.c.published >= sa.bindparam("since"),
)
_TOLD = sa.select(*alerts.c["story", "target", "kind"])


def weigh(store: Store, hours: float, desk: str) -> bool:
    """A chore. An item that was over `hours` old when it came is from an archive, and no news."""
    with store.reading() as connection:
        if not _due(connection, desk):
            return False
    with store.writing() as connection:
        lock_desks(connection, [desk])
        every = targets.of_desk(connection, desk)
        for watchlist, ids in _due(connection, desk).items():
            own = [target for target in every if target.watchlist == watchlist]
            _weigh(connection, own, ids, desk=desk, watchlist=watchlist, reach=hours * HOUR)
            done = [{"item": id_, "watchlist": watchlist, "fresh": False} for id_ in ids]
            statements.update(connection, tags, done, "item", "watchlist")
    return True


def _due(connection: sa.Connection, desk: str) -> dict[int, Sequence[str]]:
    """Until the stored items are tagged, an old story would look new."""
    ready = [row.key for row in Watchlists(connection, desk).listed() if row.tagged == row.clauses]
    some = {key: connection.scalars(_SOME, {"watchlist": key}).all() for key in ready}
    return {key: ids for key, ids in some.items() if ids}


def _weigh(connection: sa.Connection, own: list[Row], ids: Sequence[str], **given: object) -> None:
    news = where_in(connection, _NEWS, tags.c.item, ids, **given)
    firsts = dict(sorted(map(tuple, news), reverse=True))
    told = set(map(tuple, where_in(connection, _TOLD, alerts.c.story, firsts)))
    owed = []
    for story, first in firsts.items():
        about = given | {"story": story}
        new, spike = (
            [t for t in own if kind in t.kinds and (story, t.id, kind) not in told]
            for kind in ("story", "spike")
        )
        if new and not connection.scalar(_MATCHED_BEFORE, about):
            owed += [{"story": story, "target": each.id, "kind": "story"} for each in new]
        if spike:
            since = first - (2 + USUAL_HOURS) * HOUR
            sources = surge(connection.execute(_REPORTS, about | {"since": since}).all(), first)
            reached = (each for each in spike if sources >= each.spike_sources)
            owed += [{"story": story, "target": each.id, "kind": "spike"} for each in reached]
    statements.insert(connection, alerts, [row | {"owed": True} for row in owed])


def surge(reports: Sequence[Row], first: int) -> int:
    """The most sources in any unusual hour that ends at `first` or later, or else 0.

    Each report is an outlet and a time. A late item can complete an hour that ends after it.
    """
    ordered = sorted(reports, key=itemgetter(1))
    hourly = sorted(hour for _, hour in {(outlet, time // HOUR) for outlet, time in ordered})
    within: Counter[str] = Counter()
    most = start = 0
    for outlet, end in ordered:
        within[outlet] += 1
        while ordered[start][1] <= end - HOUR:
            leaving = ordered[start][0]
            within[leaving] -= 1
            if not within[leaving]:
                del within[leaving]
            start += 1
        hour = end // HOUR - 1
        usual = (bisect_left(hourly, hour) - bisect_left(hourly, hour - USUAL_HOURS)) / USUAL_HOURS
        if end >= first and len(within) >= SPIKE * usual:
            most = max(most, len(within))
    return most
