"""Finds the few groups that are worth comparing with each loose part."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from newsweave.linking import rules
from newsweave.linking.archive import Archive
from newsweave.linking.nodes import Node
from newsweave_models.arrays import Floats, unit
from newsweave_models.linking.profiles import Profile

TERM_DIMENSIONS = 256
"""Terms are hashed into this many signed buckets, so one search finds meaning and rare words."""
_ROWS_AT_ONCE = 1024
_APART = -3
"""Less than the likeness of any two probes."""

_beside = ThreadPoolExecutor(1, "likeness")


class Index(Protocol):
    def fill(self, archive: Archive, windows: Sequence[tuple[float, float]]) -> None:
        """Get ready for searches in these windows of time."""

    def search(
        self, desk: str, probes: Floats, windows: Sequence[tuple[float, float]], limit: int
    ) -> list[list[str]]:
        """For each probe, the ids of the nearest events that overlap its window of time."""


def probes(profiles: Sequence[Profile]) -> Floats:
    """The vectors that the index holds and is searched with."""
    terms = np.concatenate([profile.terms for profile in profiles])
    weights = np.concatenate([profile.weights for profile in profiles])
    rows = np.repeat(np.arange(len(profiles)), [len(profile.terms) for profile in profiles])
    bucket, sign = (terms >> 2) % TERM_DIMENSIONS, np.where(terms >> 20 & 1, 1, -1)
    hashed = np.bincount(
        rows * TERM_DIMENSIONS + bucket, weights * sign, len(profiles) * TERM_DIMENSIONS
    )
    meaning = np.array([profile.meaning for profile in profiles])
    return np.hstack([unit(meaning), unit(hashed.reshape(len(profiles), -1).astype(np.float32))])


def windows(parts: Sequence[Node], reach: int) -> list[tuple[float, float]]:
    return [(part.profile.tally.first - reach, part.profile.tally.last + reach) for part in parts]


def nearest_events(
    index: Index, archive: Archive, parts: Sequence[Node], vectors: Floats, reach: int
) -> list[list[str]]:
    """For each part, the ids of the stored events most like it, at most `reach` from its time."""
    index.fill(archive, around := windows(parts, reach))
    return index.search(archive.desk, vectors, around, rules.NEIGHBOURS)


def neighbours(
    index: Index, archive: Archive, loose: Sequence[Node], reach: int
) -> tuple[list[tuple[Node, str]], list[tuple[Node, Node]]]:
    """Pairs of a part and a stored event's id, and pairs of parts, at most `reach` apart."""
    if not loose:
        return [], []
    vectors = probes([part.profile for part in loose])
    # The index does not have the loose parts yet, so they are compared with each other here.
    # Multiplying frees the interpreter's lock, and the search meanwhile needs it.
    likeness = _beside.submit(np.matmul, vectors[:_ROWS_AT_ONCE], vectors.T)
    hits = nearest_events(index, archive, loose, vectors, reach)
    stored = [(part, id_) for part, ids in zip(loose, hits, strict=True) for id_ in ids]

    among: list[tuple[Node, Node]] = []
    first, last = np.array([part.profile.tally[:2] for part in loose]).T
    for start in range(0, len(loose), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        alike = vectors[rows] @ vectors.T if start else likeness.result()
        if first.max() > last.min() + reach:
            alike[(first[rows, None] > last + reach) | (last[rows, None] < first - reach)] = _APART
        np.fill_diagonal(alike[:, start:], -np.inf)
        # For so few, this is several times as fast as partitioning.
        for _ in range(min(rules.NEIGHBOURS_IN_BATCH, len(loose) - 1)):
            nearest = alike.argmax(axis=1)
            alike[np.arange(len(alike)), nearest] = -np.inf
            among += zip(loose[rows], map(loose.__getitem__, nearest.tolist()), strict=True)
    return stored, among
