"""Sums up the older events of a long story, so that revising it reads only the recent ones."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from newsweave.store.groups import Groups
from newsweave.store.statements import Row
from newsweave.timelines import outlets
from newsweave.timelines.rows import Revision

RECENT = 48 * 3600
"""An event that ended this long before its story's latest seldom changes again."""
FEWEST = 12
"""Events are summed up this many or more at a time, so most stories never have a past."""
BIGGEST, NEWEST = 5, 2
"""How many of its biggest events speak for a story, and how many of its newest notable ones."""

_SUMMED = ("story", "first", "last", "size", "sources", "outlets")


class Outline(NamedTuple):
    id: str
    first: int
    last: int
    sources: int


class Sum(NamedTuple):
    """Of some of a story's events."""

    size: int = 0
    events: tuple[Outline, ...] = ()
    """At least those that can speak for the story, its first and its last."""
    reports: outlets.Reports = outlets.NO_REPORTS

    def plus(self, events: Collection[Row]) -> "Sum":
        # The middle of an event, so that one straggler does not make all its sources seem recent.
        peaks = [(int(event.first + event.last) // 2, event.outlets) for event in events]
        return Sum(
            self.size + sum(event.size for event in events),
            (*self.events, *(Outline(e.id, e.first, e.last, e.sources) for e in events)),
            outlets.with_reports(self.reports, peaks),
        )


def biggest_first(events: Iterable[Row]) -> list[Row]:
    return sorted(events, key=lambda event: (-event.sources, event.first, event.id))


def sums(
    groups: Groups, ids: Collection[str], changed: Mapping[str, Revision], ended: Collection[Row]
) -> dict[str, Sum]:
    """Of all the events of each story. `changed` and `ended` are events that were just written."""
    pasts = groups.pasts(ids)

    def is_past(story: str, last: int) -> bool:
        return story in pasts and last < pasts[story].until

    changes = [
        event
        for event in changed.values()
        if not event.before or any(event[name] != getattr(event.before, name) for name in _SUMMED)
    ]
    # Nothing can be taken out of a sum, so it is made again.
    were = [*ended, *(event.before for event in changes if event.before)]
    groups.drop_pasts(spoiled := {row.story for row in were if is_past(row.story, row.last)})
    pasts = {id_: past for id_, past in pasts.items() if id_ not in spoiled}
    late = [event["id"] for event in changes if is_past(event["story"], event["last"])]

    own: defaultdict[str, list[Row]] = defaultdict(list)
    rest = groups.events_of(id_ for id_ in ids if id_ not in pasts)
    for event in (*rest, *groups.events_since_past(pasts), *groups.sizes(late)):
        own[event.story].append(event)

    whole, longer = {}, []
    for id_ in ids:
        total, events = _stored(pasts[id_]) if id_ in pasts else Sum(), own[id_]
        cuts = [event.last - RECENT for event in events]
        until = max([*cuts, pasts[id_].until] if id_ in pasts else cuts)
        older = [event for event in events if event.last < until]
        if len(older) >= FEWEST or any(is_past(id_, event.last) for event in older):
            total, events = total.plus(older), [event for event in events if event.last >= until]
            longer.append(
                {"story": id_, "until": until, "size": total.size}
                | {"events": _leading(total.events), "reports": total.reports.tobytes()}
            )
        whole[id_] = total.plus(events)
    groups.save_pasts(longer)
    return whole


def _stored(past: Row) -> Sum:
    events = tuple(Outline(*each) for each in past.events)
    return Sum(past.size, events, outlets.unpack_reports(past.reports))


def _leading(events: Collection[Outline]) -> list[list[object]]:
    """Whatever bar later events set, the newest that pass it are among these."""
    ranked = biggest_first(events)
    kept = {*ranked[:BIGGEST], min(ranked, key=lambda event: event.first)}
    newer: list[int] = []
    for event in sorted(ranked, key=lambda event: -event.last):
        if len(newer) < NEWEST or event.sources > newer[-1]:
            kept.add(event)
            newer = heapq.nlargest(NEWEST, [*newer, event.sources])
    return list(map(list, sorted(kept)))
