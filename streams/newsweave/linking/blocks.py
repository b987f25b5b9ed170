"""Agglomerates where there are pins: what must stay together enters as one block."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from newsweave.linking.agglomeration import Outcome, agglomerate
from newsweave.linking.bonds import Ties
from newsweave.linking.nodes import Node, Pins
from newsweave.linking.pins import Fences, seen_at
from newsweave_models.arrays import Ints
from newsweave_models.linking.profiles import Profile, combine
from newsweave_models.linking.scorer import Judge, Level

_HELD = {"how": "held"}


def agglomerate_pinned(
    level: Level,
    nodes: Sequence[Node],
    stand_ins: Mapping[Node, int],
    profiles: list[Profile],
    homes: Ints,
    candidates: Ints,
    judge: Judge,
    ties: Ties,
) -> Outcome:
    """`stand_ins` has the index among `nodes` of each group, or of a part that stands for it."""
    blocks = _blocks(level, nodes, stand_ins)
    became, profiles = np.arange(len(nodes)), list(profiles)
    for block in blocks.values():
        became[block] = block[0]
        profiles[block[0]] = combine([profiles[index] for index in block])
    fences = Fences({block[0]: pins for (_, pins), block in blocks.items()})
    ties = ties._replace(ends=became[ties.ends])
    outcome = agglomerate(level, profiles, homes, became[candidates], judge, ties, fences)

    followers = {block[0]: block[1:] for block in blocks.values()}
    outcome.clusters = [each for each in outcome.clusters if became[each.parts[0]] == each.parts[0]]
    for cluster in outcome.clusters:
        cluster.pins = fences.pins.get(cluster.parts[0])
        for head in [index for index in cluster.parts if index in followers]:
            cluster.parts[:0] = followers[head]
            why = outcome.reasons.get(head, _HELD)
            for index in head, *followers[head]:
                outcome.reasons[index] = _HELD if nodes[index].reason is None else why
    return outcome


def _blocks(
    level: Level, nodes: Sequence[Node], stand_ins: Mapping[Node, int]
) -> dict[tuple[str | None, Pins], list[int]]:
    """The indexes that must stay together, by their event if they are items, and their pins."""
    blocks: defaultdict[tuple[str | None, Pins], list[int]] = defaultdict(list)
    # What stays behind in a group comes last, and should lead its block.
    for index, node in reversed([*enumerate(nodes)]):
        if pins := seen_at(level, node):
            event = node.id if node in stand_ins else node.home
            blocks[event if level == "event" else None, pins].append(index)
    # A group whose pinned items have all been deleted still has its name to keep.
    for group, index in stand_ins.items():
        if (pins := seen_at(level, group)) and not seen_at(level, nodes[index]):
            blocks.setdefault((group.id if level == "event" else None, pins), [index])
    return blocks
