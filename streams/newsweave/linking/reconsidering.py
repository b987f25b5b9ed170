"""Weighs each part of some stored groups against its own group and the nearest others.

Unlike a review, it moves one part or group at a time, and only as a verdict says. Placing all parts
afresh would let one "no" cut a large group in half.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from newsweave.linking import bonds, pins, rules
from newsweave.linking.archive import Archive, namer
from newsweave.linking.neighbours import Index, nearest_events, probes
from newsweave.linking.nodes import Change, Node
from newsweave.linking.weighing import Weighed, weigh
from newsweave_models.linking.features import FAR_NEIGHBOUR, compare
from newsweave_models.linking.profiles import combine
from newsweave_models.linking.scorer import Judge, Level, Pairs

# These three were tuned with a simulated oracle.
OPTIMISM: dict[Level, float] = {"event": 0.5, "story": 0.8}
"""The log-odds by which pairs near the threshold belong together more often than is scored."""
RELUCTANCE = 1.0
"""A change must win by these log-odds, so that it seldom rests on one wrong answer."""


STAKES_POWER = 0.6
"""Below 1, since the scorer is right about large groups more often than it says."""


class Doubt(NamedTuple):
    """Whether `unit`, which is `owner` or one of its parts, belongs with the rest of `host`."""

    owner: str
    unit: str
    host: str
    value: float
    """The items that would be misplaced, as B-cubed counts them, times the chance that they are."""


class _Option(NamedTuple):
    owner: Node
    unit: Node
    group: Node


def reconsider(
    level: Level, archive: Archive, ids: Iterable[str], index: Index, judge: Judge
) -> tuple[list[Node], list[Change], list[Doubt]]:
    """The parts that moved, the groups that changed, and the doubts about those that did not."""
    options, crowding, totals = _options(level, archive, ids, index)
    if not options:
        return [], [], []
    verdicts = np.array([totals.get((unit.id, group.id), 0) for _, unit, group in options])
    weighed = weigh(_pairs(level, options, crowding), judge, verdicts)
    margins = (weighed.odds + OPTIMISM[level]).tolist()
    own = {each.unit: row for row, each in enumerate(options) if each.owner is each.group}

    moved, changes = _changes(options, weighed, margins, own, namer(level, archive))
    changed = {node for change in changes for node in (change.group, *change.absorbed)}
    doubts = []
    for (owner, unit, group), margin in zip(options, margins, strict=True):
        if owner not in changed and group not in changed:
            ours, theirs = _size(unit), _size(group) - _size(unit) * (group is owner)
            if group is owner:
                margin = -margin
            elif unit in own:
                margin -= max(0, margins[own[unit]] / 2)
            chance = (1 + math.tanh(margin / 2)) / 2
            value = chance * (2 * ours * theirs / (ours + theirs)) ** STAKES_POWER
            doubts.append(Doubt(owner.id, unit.id, group.id, value))
    return moved, changes, doubts


def _size(node: Node) -> float:
    return node.profile.tally.items


def _options(
    level: Level, archive: Archive, ids: Iterable[str], index: Index
) -> tuple[list[_Option], dict[Node, float], Mapping[tuple[str, str], float]]:
    groups, most = archive.groups(level, ids), rules.REVIEW_PARTS[level]
    reaching = archive.bonds_from(level, groups)
    totals = bonds.totals(level, reaching)
    within = bonds.totals(level, bonds.inside(level, reaching, groups))
    judged = {part for part, _ in within} - groups.keys()
    parts: list[Node]
    if level == "event":
        latest = {item.id: item for item in archive.latest_items(groups, most)}
        items = latest | archive.items(sorted(judged - latest.keys()))
        archive.attach_pins(items.values(), groups)
        parts = [item for item in items.values() if not item.reprint_of]
    else:
        parts = [*archive.groups("event", {*archive.latest_events(groups, most), *judged}).values()]
    if not parts:
        return [], {}, {}
    vectors = probes([part.profile for part in parts])
    hits = nearest_events(index, archive, parts, vectors, rules.LONGEST_GAP[level])
    near = archive.groups("event", {id_ for its in hits for id_ in its})
    homes = {id_: id_ if level == "event" else event.home or "" for id_, event in near.items()}
    # What a verdict ties to a part is an option, though the index may not find it.
    tied = defaultdict(list)
    for (part_id, group_id), weight in within.items():
        if weight > 0:
            tied[part_id].append(group_id)
    groups |= archive.groups(level, set(homes.values()) - groups.keys())
    far = dict(zip(near, probes([e.profile for e in near.values()]), strict=True)) if near else {}

    options: dict[_Option, None] = {}
    crowding: dict[Node, float] = {}
    for part, vector, its in zip(parts, vectors, hits, strict=True):
        owner, found = groups[part.home or ""], [id_ for id_ in its if id_ in near]
        alone = _size(part) < _size(owner) and not pins.seen_at(level, part)
        units = [part, owner] if alone else [owner]
        if len(units) > 1:
            options[_Option(owner, part, owner)] = None
        for other in (*map(homes.__getitem__, found), *tied[part.id]):
            if other != owner.id:
                free = (unit for unit in units if unit is part or _may_merge(owner, groups[other]))
                options |= dict.fromkeys(_Option(owner, unit, groups[other]) for unit in free)
        if len(found) > FAR_NEIGHBOUR:
            crowding[units[0]] = float(vector @ far[found[FAR_NEIGHBOUR]]) / 2
    return list(options), crowding, totals


def _may_merge(one: Node, other: Node) -> bool:
    return not pins.clash(one.pins, other.pins)


def _pairs(level: Level, options: list[_Option], crowding: dict[Node, float]) -> Pairs:
    sides: dict[tuple[Node, Node | None], int] = {}
    ends = np.array(
        [
            sides.setdefault(side, len(sides))
            for owner, unit, group in options
            for side in ((unit, None), (group, unit if group is owner else None))
        ]
    ).reshape(-1, 2)
    profiles = [node.profile.without(out.profile) if out else node.profile for node, out in sides]
    sizes = np.array([profile.tally.items for profile in profiles])
    small, large = np.where(sizes[ends[:, 0]] > sizes[ends[:, 1]], ends.T[::-1], ends.T)
    crowded = np.array([crowding.get(node, 0.0) for node, _ in sides])
    return Pairs(level, profiles, small, large, compare(profiles, small, large, crowded))


def _changes(
    options: list[_Option],
    weighed: Weighed,
    margins: list[float],
    own: dict[Node, int],
    name: Callable[[Node], str],
) -> tuple[list[Node], list[Change]]:
    """The clearest first. A group changes once, since that puts its other scores out of date."""
    verdicts = weighed.verdicts.tolist()
    wins = []
    for row, (owner, unit, group) in enumerate(options):
        gain, backing = (0, 0) if group is owner else (margins[row], verdicts[row])
        if unit in own:
            gain, backing = gain - margins[own[unit]], backing - verdicts[own[unit]]
        if gain > RELUCTANCE and backing > 0:
            wins.append((-gain, row))

    moved: list[Node] = []
    changes: list[Change] = []
    busy: set[Node] = set()
    for _, row in sorted(wins):
        owner, unit, group = options[row]
        if owner in busy or group in busy:
            continue
        busy |= {owner, group}
        (why,) = weighed.reasons([row])
        if unit is owner:
            both = pins.joined(owner.pins, group.pins)
            guest, host = sorted(
                (owner, group),
                key=lambda node: (pins.must_survive(node, both), _size(node), node.id),
            )
            host.pins = both
            host.profile = combine([host.profile, guest.profile])
            guest.reason = {"how": "merged", **why}
            changes.append(Change(host, absorbed=[guest]))
            continue
        owner.profile = owner.profile.without(unit.profile)
        if group is owner:
            group = Node(name(unit), unit.profile, reviewed=_size(unit))
            unit.reason = {"how": "started", "nearest": why["probability"]}
            changes += [Change(owner), Change(group, created=True, split_from=owner.id)]
        else:
            group.profile = combine([group.profile, unit.profile])
            unit.reason = {"how": "joined", **why}
            changes += [Change(owner), Change(group)]
        if unit in own and (against := verdicts[own[unit]]) < 0:
            unit.reason["left"] = round(against, 2)
        unit.home = group.id
        moved.append(unit)
    return moved, changes
