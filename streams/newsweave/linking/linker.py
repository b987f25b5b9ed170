"""Links a batch: items into events, then the events that changed into stories."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from newsweave.linking import bonds, rules
from newsweave.linking.archive import Archive, namer
from newsweave.linking.neighbours import Index, neighbours
from newsweave.linking.nodes import Change, Member, Node, Share
from newsweave.linking.reconsidering import Doubt, reconsider
from newsweave.linking.regrouping import regroup
from newsweave_models.arrays import Floats
from newsweave_models.linking.scorer import Judge, Level, Pairs


@dataclass(slots=True)
class Linked:
    items: list[Member]
    """The arrivals, and the stored items that were placed afresh."""
    events: list[Change]
    placed_events: list[Node]
    """The events that changed, and those that were placed afresh."""
    stories: list[Change]
    by_editor: bool = False

    @classmethod
    def nothing(cls) -> "Linked":
        return cls([], [], [], [])

    def ended(self, level: Level) -> list[tuple[Node, str | None]]:
        """The groups that are no more, each with the id that it was merged into, if any."""
        changes = self.events if level == "event" else self.stories
        merged = [(other, change.group.id) for change in changes for other in change.absorbed]
        return [*merged, *((change.group, None) for change in changes if change.emptied)]


def due(level: Level, group: Node) -> bool:
    wanted = max(rules.REVIEW_FROM, rules.REVIEW_GROWTH[level] * group.reviewed)
    return group.profile.tally.items >= wanted


class Linker:
    def __init__(self, index: Index, judge: Judge) -> None:
        self._index = index
        self._judge = judge

    def link(self, archive: Archive, arrivals: list[Member], gone: list[Share]) -> Linked:
        """`gone` are the shares of items that were deleted, or replaced by an arrival."""
        items, events, changes = self._into_events(archive, arrivals, gone)
        placed, stories = self._into_stories(archive, items, events, changes)
        return Linked(items, changes, placed, stories)

    def reconsider(
        self, archive: Archive, level: Level, ids: Iterable[str]
    ) -> tuple[Linked, list[Doubt]]:
        """Make the changes to some groups that verdicts call for, and say what is in doubt."""
        moved, changes, doubts = reconsider(level, archive, ids, self._index, self._judge)
        if level == "story" or not changes:
            return Linked([], [], moved, changes), doubts
        items = [part for part in moved if isinstance(part, Member)]
        events = {change.group.id: change.group for change in changes}
        return Linked(items, changes, *self._into_stories(archive, items, events, changes)), doubts

    def place(self, archive: Archive, ids: Collection[str], joins: Mapping[str, str]) -> Linked:
        """Place some stored items by verdicts alone."""
        items = archive.items({*ids, *joins.values()})
        loose = [items[id_] for id_ in sorted(ids) if id_ in items and not items[id_].reprint_of]
        events = archive.groups("event", _homes(items.values()))
        archive.attach_pins(loose, events)
        places = {id_: bonds.Place(id_, item.home or "", "") for id_, item in items.items()}
        tied = [
            bonds.Bond(places[one], places[other], rules.CERTAIN)
            for one, other in joins.items()
            if one in items and other in items
        ]
        changes = regroup("event", loose, events, [], [], _never, tied, namer("event", archive))
        return Linked(loose, changes, *self._into_stories(archive, loose, events, changes))

    def _into_events(
        self, archive: Archive, arrivals: list[Member], gone: list[Share]
    ) -> tuple[list[Member], dict[str, Node], list[Change]]:
        # An event that lost an item is reviewed too: that item may have been all that held it.
        reviewed = {*archive.events_due(), *(home for home, _ in gone)}
        loose = arrivals + archive.latest_items(reviewed, rules.REVIEW_PARTS["event"])

        stored, pairs = neighbours(self._index, archive, loose, rules.LONGEST_GAP["event"])
        for at, item in enumerate(arrivals):
            if item.post:
                pairs += [(item, other) for other in arrivals[max(0, at - rules.POSTS_BEFORE) : at]]
                if at < rules.POSTS_BEFORE:
                    earlier = archive.events_before(item.time, rules.POSTS_BEFORE - at)
                    stored += [(item, id_) for id_ in earlier]

        wanted = {*reviewed, *(id_ for _, id_ in stored), *_homes(loose)}
        events = archive.groups("event", wanted)
        archive.attach_pins(loose, events)
        pairs += [(item, events[id_]) for item, id_ in stored if id_ in events]
        for id_ in reviewed:
            events[id_].reviewed = events[id_].profile.tally.items
        name, tied = namer("event", archive), archive.bonds("event", events)
        return loose, events, regroup("event", loose, events, gone, pairs, self._judge, tied, name)

    def _into_stories(
        self, archive: Archive, items: list[Member], events: dict[str, Node], changes: list[Change]
    ) -> tuple[list[Node], list[Change]]:
        gone: list[Share] = []
        loose: dict[str, Node] = {}
        for change in changes:
            event = change.group
            if change.emptied:
                gone += event.shares
                continue
            loose[event.id] = event
            event.shares += [share for other in change.absorbed for share in other.shares]
            if change.split_from:
                event.home = events[change.split_from].home
        ended = {other.id for change in changes for other in change.absorbed}
        ended |= {change.group.id for change in changes if change.emptied}

        shares = [*gone, *(share for event in loose.values() for share in event.shares)]
        stories = archive.groups("story", {*(home for home, _ in shares), *_homes(loose.values())})
        shrunk = {home for home, _ in gone}
        released: set[str] = set()
        for story in (s for s in stories.values() if due("story", s) or s.id in shrunk):
            story.reviewed = story.profile.tally.items
            since = -math.inf if story.id in shrunk else _review_start(archive, story)
            released.update(archive.latest_events([story.id], rules.REVIEW_PARTS["story"], since))
        loose |= archive.groups("event", released - loose.keys() - ended)

        parts = list(loose.values())
        stored, pairs = neighbours(self._index, archive, parts, rules.LONGEST_GAP["story"])
        stored = [(event, id_) for event, id_ in stored if id_ not in ended]
        others = archive.groups("event", {id_ for _, id_ in stored} - loose.keys() - events.keys())
        near = others | events | loose
        stored = [(event, id_) for event, id_ in stored if id_ in near]
        stories |= archive.groups("story", _homes(near[id_] for _, id_ in stored) - stories.keys())
        pairs += [(event, loose[id_]) for event, id_ in stored if id_ in loose]
        pairs += [(event, stories[home]) for event, id_ in stored if (home := near[id_].home)]
        name = namer("story", archive)
        tied = bonds.after(archive.bonds("story", stories), items, changes)
        return parts, regroup("story", parts, stories, gone, pairs, self._judge, tied, name)


def _review_start(archive: Archive, story: Node) -> float:
    """Each event that is placed afresh brings the weeks around it into the index."""
    last = int(story.profile.tally.last)
    return min(last - rules.REVIEW_REACH, archive.time_back(last, rules.REVIEW_CROWD))


def _never(pairs: Pairs) -> Floats:
    return np.zeros(len(pairs.small), np.float32)


def _homes(parts: Iterable[Node]) -> set[str]:
    return {part.home for part in parts if part.home}
