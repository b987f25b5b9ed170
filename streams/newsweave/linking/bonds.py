"""Lets verdicts on two items count for or against joining whatever holds them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsweave.linking.nodes import Change, Member, Node
from newsweave_models.arrays import Ints
from newsweave_models.linking.scorer import Level


class Place(NamedTuple):
    item: str
    event: str
    story: str

    def within(self, level: Level) -> tuple[str, str]:
        """The part that holds it, and that part's group."""
        return self[:2] if level == "event" else self[1:]


class Bond(NamedTuple):
    one: Place
    other: Place
    weight: float
    """In log-odds."""


def after(bonds: list[Bond], items: list[Member], events: list[Change]) -> list[Bond]:
    """The store does not yet know where a batch has moved items."""
    homes = {item.id: item.home for item in items}
    into = {other.id: change.group.id for change in events for other in change.absorbed}

    def moved(place: Place) -> Place:
        return place._replace(event=homes.get(place.item) or into.get(place.event, place.event))

    return [Bond(moved(one), moved(other), weight) for one, other, weight in bonds]


def inside(level: Level, bonds: Iterable[Bond], groups: Collection[str]) -> list[Bond]:
    """Those with both ends in these groups."""
    return [b for b in bonds if all(end.within(level)[1] in groups for end in (b.one, b.other))]


def totals(level: Level, bonds: Iterable[Bond]) -> Mapping[tuple[str, str], float]:
    """By the id of a part or a group, and that of a group."""
    sums: defaultdict[tuple[str, str], float] = defaultdict(float)
    for one, other, weight in bonds:
        ends = one.within(level), other.within(level)
        for (part, group), (its_part, its_group) in ends, ends[::-1]:
            sums[part, its_group] += weight * (part != its_part)
            sums[group, its_group] += weight * (group != its_group)
    return sums


class Ties(NamedTuple):
    """Bonds between nodes, by their indexes."""

    ends: Ints
    weights: NDArray[np.float64]

    @classmethod
    def among(cls, level: Level, bonds: Sequence[Bond], nodes: list[Node]) -> "Ties":
        """An item is held by its part if that is loose, and otherwise by the rest of its group."""
        at = {node.id: index for index, node in enumerate(nodes)} if bonds else {}
        holders = (place.within(level) for bond in bonds for place in (bond.one, bond.other))
        ends = np.array([at.get(part, at.get(group, -1)) for part, group in holders], np.int64)
        here = (ends.reshape(-1, 2) >= 0).all(axis=1)
        return cls(ends.reshape(-1, 2)[here], np.array([bond.weight for bond in bonds])[here])

    def between(self, small: Ints, large: Ints) -> NDArray[np.float64]:
        if not len(self.weights):
            return np.zeros(len(small))
        keys, same = np.unique(_unordered(*self.ends.T), return_inverse=True)
        wanted = _unordered(small, large)
        at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[at] == wanted, np.bincount(same, self.weights)[at], 0)


def _unordered(one: Ints, other: Ints) -> Ints:
    return np.asarray(np.minimum(one, other) << 32 | np.maximum(one, other))
