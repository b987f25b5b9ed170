"""Keeps disputes current, withdraws written text that is stale, and queues what needs writing.

Three columns of an event or story serve the writer:

`written`   A `Draft`, with the version of each item in its prompt (`about`), the tolls that it
            states (`tolls`), and the development that it followed (`after`).
`told`      What the group was when a model was last asked about it, whatever came of that.
`priority`  How much a call is worth, or null if none is needed.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from newsweave.linking.nodes import Change, Member
from newsweave.store.groups import Groups
from newsweave.store.statements import Row
from newsweave.store.views import development
from newsweave.timelines.rows import Revision
from newsweave_models.summaries.disputes import Claim, condensed, disputes, highest_tolls
from newsweave_models.summaries.figures import figures

RESHAPED = 0.2
"""A merge or split that moves this share of a group's items makes it another group."""
HALF_LIFE = 48 * 3600
"""A group needs twice the new sources to be written before one that is this much more recent."""
STORY_WORTH = 2
"""A story is on the front page, and so counts for this many events of its size."""

UNWRITTEN = dict.fromkeys(("written", "told", "priority", "disputes", "name"))


def claims_of(stored: list[Any] | None) -> list[Claim]:
    return [Claim(*each) for each in stored or ()]


def with_figures(stored: list[Any] | None, voices: Iterable[Member]) -> list[Any] | None:
    """An event's `figures`, once these items have joined it."""
    made = [
        Claim(**vars(figure), time=one.time, item=one.id, outlet=one.outlet, post=one.post)
        for one in voices
        for figure in figures(one.opening)
    ]
    if not made:
        return stored
    return [list(vars(claim).values()) for claim in condensed(claims_of(stored) + made)]


def keep_up_events(
    groups: Groups, events: Mapping[str, Revision], changes: Iterable[Change] = ()
) -> None:
    """The events' items must already be stored where they now belong."""
    moved = items_moved(changes)
    for id_, event in events.items():
        claims = claims_of(event["figures"])
        if "figures" in event.columns and (claims or event["disputes"]):
            event.columns["disputes"] = _credited(groups, claims)
        keep_up(groups, event, claims, moved[id_], 1)


def items_moved(changes: Iterable[Change]) -> Counter[str]:
    """How many items each group gained by a merge, or lost by a split."""
    moved: Counter[str] = Counter()
    for change in changes:
        for other in change.absorbed:
            moved[change.group.id] += int(other.profile.tally.items)
        if change.split_from:
            moved[change.split_from] += int(change.group.profile.tally.items)
    return moved


def keep_up(groups: Groups, group: Revision, claims: list[Claim], moved: int, worth: int) -> None:
    written, told = group["written"], group["told"]
    reshaped = moved and group.before and moved >= RESHAPED * group.before.size
    if reshaped or (written and not _holds(groups, written, group["id"], claims)):
        # A new value, so that an answer which is on its way is seen to be for another group.
        told = {"sources": 0, "after": None, "seq": groups.seq}
        group.columns |= {"written": None, "told": told}
    priority = None
    # One item is best told in its own words.
    if group["size"] > 1 and group["latest"] and (not told or told["after"] != development(group)):
        gain = max(1, group["sources"] - (told["sources"] if told else 0))
        priority = math.log2(worth * gain) + group["last"] / HALF_LIFE
    group.columns["priority"] = priority


def _holds(groups: Groups, written: dict[str, Any], group: str, claims: list[Claim]) -> bool:
    now, highest = groups.whereabouts(written["about"]), highest_tolls(claims)
    return all(
        id_ in now and now[id_].version == version and group in (now[id_].event, now[id_].story)
        for id_, version in written["about"].items()
    ) and all(highest.get(thing, 0) <= count for thing, count in written["tolls"].items())


def _credited(groups: Groups, claims: list[Claim]) -> list[Any] | None:
    found: list[Any] = disputes(claims)
    for side in (side for dispute in found for side in dispute["figures"]):
        rows = groups.whereabouts(side["items"])
        side["sources"] = [rows[id_].source for id_ in side["items"]]
    return found or None


def story_disputes(speakers: list[Row]) -> list[Any] | None:
    """Its events' disputes, one of each kind, but for a toll that a later event has passed."""
    found: dict[object, Any] = {}
    for event in speakers:
        for dispute in event.disputes or ():
            thing, sides = dispute["about"], dispute["figures"]
            later = (each for each in speakers if each.first > event.first)
            highest = highest_tolls(c for each in later for c in claims_of(each.figures))
            if highest.get(thing, 0) <= sides[-1]["value"]:
                found.setdefault((thing, dispute["of"]), dispute)
    return list(found.values()) or None
