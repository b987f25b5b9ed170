"""Places loose parts among groups, and works out which group keeps which id.

The parts are items and the groups events, or the parts are events and the groups stories. A part
is loose because it is new, has changed, or is under review. Joins, starts, moves, merges and
splits all come out of this one step.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from newsweave.linking.agglomeration import Cluster, agglomerate
from newsweave.linking.blocks import agglomerate_pinned
from newsweave.linking.bonds import Bond, Ties
from newsweave.linking.nodes import Change, Node, Reason, Share
from newsweave.linking.pins import must_survive
from newsweave_models.linking.profiles import Profile, combine
from newsweave_models.linking.scorer import Judge, Level


def regroup(
    level: Level,
    loose: Sequence[Node],
    groups: Mapping[str, Node],
    gone: Sequence[Share],
    pairs: Iterable[tuple[Node, Node]],
    judge: Judge,
    bonds: Sequence[Bond],
    name: Callable[[Node], str],
) -> list[Change]:
    """Set each loose part's home, and each changed group's profile.

    `gone` are the shares of parts that no longer exist. `name` gives the id for a new group from
    its first part.
    """
    withdrawn: defaultdict[str, list[Profile]] = defaultdict(list)
    for home, profile in (*gone, *(share for part in loose for share in part.shares)):
        withdrawn[home].append(profile)

    # What stays behind in a group competes with the loose parts as one more part.
    nodes, profiles = list(loose), [part.profile for part in loose]
    for group in groups.values():
        out = withdrawn.get(group.id)
        if not out or sum(profile.tally.items for profile in out) < group.profile.tally.items:
            nodes.append(group)
            profiles.append(group.profile.without(combine(out)) if out else group.profile)
    at = {node: index for index, node in enumerate(nodes)}
    # The largest part stands for a group that has nothing left behind.
    for part in sorted(loose, key=lambda part: -part.profile.tally.items):
        if part.home:
            at.setdefault(groups[part.home], at[part])

    number = {id_: index for index, id_ in enumerate(groups, 1)}
    homes = [number[part.home] if part.home else 0 for part in loose]
    homes += [number[group.id] for group in nodes[len(loose) :]]
    pairs = [*pairs, *((part, groups[part.home]) for part in loose if part.home)]
    sides = map(at.get, chain.from_iterable(pairs), repeat(-1))
    candidates = np.fromiter(sides, np.int64).reshape(-1, 2)
    candidates = candidates[(candidates >= 0).all(axis=1)]
    ties = Ties.among(level, bonds, nodes)
    given = profiles, np.array(homes), candidates, judge, ties
    if any(group.pins for group in groups.values()):
        stand_ins = {group: at[group] for group in groups.values() if group in at}
        outcome = agglomerate_pinned(level, nodes, stand_ins, *given)
    else:
        outcome = agglomerate(level, *given)

    changes, claims = [], _claims(outcome.clusters, nodes, len(loose), groups)
    for cluster, claimed in zip(outcome.clusters, claims, strict=True):
        parts = [index for index in cluster.parts if index < len(loose)]
        if not parts and len(claimed) == 1 and claimed[0].id not in withdrawn:
            continue
        if claimed:
            change = Change(claimed[0], absorbed=claimed[1:])
            change.group.profile = cluster.profile
        else:
            first = nodes[parts[0]]
            parent = next(filter(None, (nodes[index].home for index in parts)), None)
            size = cluster.profile.tally.items
            group = Node(name(first), cluster.profile, reviewed=size)
            change = Change(group, created=True, split_from=parent)
        change.group.pins = cluster.pins
        changes.append(change)

        # The first part joined nothing. The last link is what ties it to an older group.
        last = outcome.reasons.get(cluster.parts[-1], {})
        for index in parts:
            part = nodes[index]
            if part.home != change.group.id or part.reason is None:
                part.home = change.group.id
                link = outcome.reasons.get(index) or (None if change.created else last)
                part.reason = _reason(link, cluster)
        for other in change.absorbed:
            other.reason = {"how": "merged", **outcome.reasons.get(at.get(other, -1), last)}

    kept = {group.id for claimed in claims for group in claimed}
    return changes + [Change(groups[id_], emptied=True) for id_ in withdrawn if id_ not in kept]


def _claims(
    clusters: list[Cluster], nodes: list[Node], loose: int, groups: Mapping[str, Node]
) -> list[list[Node]]:
    """The old groups that live on in each cluster, the one whose id survives first.

    A group lives on where its pins or its remainder are, or else where most of its items went.
    """
    votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for number, cluster in enumerate(clusters):
        for id_ in cluster.pins or ():
            if id_ and id_ in groups:
                votes[id_][number] += 1 << 61
        for index in cluster.parts:
            node = nodes[index]
            if index >= loose:
                votes[node.id][number] += 1 << 60
                continue
            for home, profile in node.shares:
                votes[home][number] += 2 * int(profile.tally.items)
            if node.home:
                votes[node.home][number] += 1
    claims: list[list[Node]] = [[] for _ in clusters]
    for id_, counts in votes.items():
        claims[max(counts, key=counts.__getitem__)].append(groups[id_])
    for cluster, claimed in zip(clusters, claims, strict=True):
        claimed.sort(key=lambda g: (-g.profile.tally.items, g.profile.tally.first, g.id))
        if cluster.pins:
            claimed.sort(key=lambda group: not must_survive(group, cluster.pins))
    return claims


def _reason(link: Reason | None, cluster: Cluster) -> Reason:
    if link:
        return {"how": "joined", **link}
    return {"how": "started", "nearest": cluster.nearest_miss}
