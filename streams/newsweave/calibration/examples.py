"""Records the questions that the linker asks, with the answers that labels give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newsweave.calibration.labels import Label
from newsweave.keys import key
from newsweave.linking import rules
from newsweave_models.arrays import Floats, Ints
from newsweave_models.linking.profiles import WITNESSES
from newsweave_models.linking.scorer import Judge, Pairs

PAIRS_A_QUESTION = 400
HEAVIEST_PAIR = 50
"""A wrong link costs as many items as its smaller side has. The cap keeps weights steady."""


@dataclass(slots=True)
class Examples:
    features: Floats
    targets: NDArray[np.floating]
    weights: NDArray[np.floating]


class Recorder:
    """A judge that lets another decide, and keeps a sample of the pairs as training examples."""

    def __init__(self, judge: Judge, labels: Mapping[str, Label]) -> None:
        self._judge = judge
        self._random = np.random.default_rng(0)
        # Row 0 is for an item with no label, and 0 in a column is for a label that is not known.
        self._row = {key(id_): row for row, id_ in enumerate(labels, 1)}
        codes: dict[str | None, int] = {None: 0}
        rows = [Label(), *labels.values()]
        self._codes = np.array([[codes.setdefault(v, len(codes)) for v in row] for row in rows])
        self.story: list[Examples] = []
        self.event: list[Examples] = []

    def __call__(self, pairs: Pairs) -> Floats:
        probability = self._judge(pairs)
        items = np.array([profile.tally.items for profile in pairs.profiles])[pairs.small]
        cost = np.minimum(items, HEAVIEST_PAIR) * ~rules.forbidden(pairs)
        # Sampling by cost keeps the rare pairs of two large groups, which decide the most.
        chance = np.minimum(1, cost * PAIRS_A_QUESTION / max(cost.sum(), 1))
        rows = np.flatnonzero(self._random.random(len(chance)) < chance)
        self._record(pairs, rows, cost[rows] / chance[rows])
        return probability

    def _record(self, pairs: Pairs, rows: Ints, weights: NDArray[np.floating]) -> None:
        """A pair's target is the share of its witnesses' pairings that have one label."""
        witnesses = np.zeros((len(pairs.profiles), WITNESSES), np.int64)
        for at in {*pairs.small[rows].tolist(), *pairs.large[rows].tolist()}:
            keys = pairs.profiles[at].witnesses
            witnesses[at, : len(keys)] = [self._row.get(each, 0) for each in keys]
        ours = self._codes[witnesses[pairs.small[rows]]].transpose(2, 0, 1)[:, :, :, None]
        theirs = self._codes[witnesses[pairs.large[rows]]].transpose(2, 0, 1)[:, :, None, :]
        (same_event, same_story, same_period), (events, stories, _) = (
            ours == theirs,
            ours * theirs > 0,
        )
        story_known = same_period & stories
        # The event scorer speaks only of pairs that are one story, or may be.
        event_known = same_period & events & (same_story | ~stories)

        features = pairs.evidence.matrix()[rows]
        present = np.maximum(
            ((ours > 0).any(axis=0) & (theirs > 0).any(axis=0)).sum(axis=(1, 2)), 1
        )
        heads = [(self.story, story_known, same_story)]
        if pairs.level == "event":
            heads.append((self.event, event_known, same_event))
        for kept, known, same in heads:
            count = known.sum(axis=(1, 2))
            some = count > 0
            share = (known & same).sum(axis=(1, 2))[some] / count[some]
            kept.append(Examples(features[some], share, (weights * count / present)[some]))
