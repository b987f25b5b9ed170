"""Keeps the linker from undoing an editor's corrections, whatever the odds.

A correction pins the items of the groups that it touched. Then, for the linker:

- A pinned item goes only where its whole event goes.
- An event with items pinned to a story stays in that story.
- A group that was corrected keeps its id, and so never merges with another that was.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from newsweave.linking.nodes import Arrival, Node, Pins
from newsweave_models.arrays import Ints
from newsweave_models.linking.scorer import Level


def seen_at(level: Level, node: Node) -> Pins | None:
    """Two corrected events may share a story, so only the pin to a story counts there."""
    if node.pins is None or level == "event":
        return node.pins
    return Pins(None, node.pins.story) if node.pins.story else None


def clash(one: Pins | None, other: Pins | None) -> bool:
    """Whether they may not be one group."""
    return any(a and b and a != b for a, b in zip(one or (), other or (), strict=False))


def joined(one: Pins | None, other: Pins | None) -> Pins | None:
    if one and other:
        return Pins(one.event or other.event, one.story or other.story)
    return one or other


def must_survive(group: Node, pins: Pins | None) -> bool:
    """Whether its id is the one that a group with these pins has to have."""
    return group.id in (pins or ())


class Fences:
    """The pins of the clusters of one regrouping, by their indexes."""

    def __init__(self, pins: dict[int, Pins | None]) -> None:
        self.pins = pins

    def allow(self, pairs: Ints) -> Ints:
        both = np.flatnonzero(np.isin(pairs, list(self.pins)).all(axis=1))
        shut = [clash(self.pins[one], self.pins[other]) for one, other in pairs[both].tolist()]
        return np.delete(pairs, both[np.array(shut, np.bool_)], axis=0)

    def join(self, guest: int, host: int) -> bool:
        """False if the host has just taken another guest, whose pins clash with this one's."""
        if guest in self.pins:
            if clash(self.pins[guest], self.pins.get(host)):
                return False
            self.pins[host] = joined(self.pins.pop(guest), self.pins.get(host))
        return True


def keep_copies_in_place(
    arrivals: Sequence[Arrival], pinned: Collection[str]
) -> dict[str, set[str]]:
    """A reprint follows its original, so a pinned item may copy only one of its own event.

    Returns the originals that must be pinned too, each with its pinned copies.
    """
    arriving = {one.id: one for one in arrivals}
    heirs: defaultdict[str, set[str]] = defaultdict(set)
    firsts: dict[tuple[str, str | None], Arrival] = {}
    for one in arrivals:
        if one.id not in pinned or not one.reprint_of:
            continue
        original = arriving.get(one.reprint_of)
        if original:
            original.home = original.home or one.stored_in
        if (original or one).home != one.stored_in:
            first = firsts.setdefault((one.reprint_of, one.stored_in), one)
            one.reprint_of, one.reason = (None, None) if first is one else (first.id, one.reason)
        one.home = one.stored_in
        if one.reprint_of:
            heirs[one.reprint_of].add(one.id)
    return heirs
