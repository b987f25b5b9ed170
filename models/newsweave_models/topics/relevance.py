"""Weighs how far each item that matched is about the topic."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from newsweave_models.arrays import Ints
from newsweave_models.topics.passages import Source
from newsweave_models.topics.table import Table

Doubles = NDArray[np.float64]

# These were set on the development topics, alone and together in one store.
IN_PASSING = 0.05
_DENSE = 0.3
"""An item with a keyword in this share of its sentences is about nothing else."""
_ONE_SUBJECT = 0.4
"""Keywords name one subject if this share of the rarest one's items have another too."""
_FEWEST_IN_A_CORE = 5
_RIVALRY = 1.5
_UNLIKE, _ALIKE = 0.45, 0.85
"""Likeness to the core, as a share of what its own items have."""


def relevance(
    sources: Sequence[Source], table: Table, source: Ints, place: Ints
) -> tuple[Doubles, Doubles]:
    """For each sentence: how far its item is about the topic, and whether it is no namesake."""
    size, hit = len(sources), table.keywords.any(axis=1)
    share = np.bincount(source, hit, size) / np.maximum(np.bincount(source, minlength=size), 1)
    opens = np.bincount(source, hit & (place <= 1), size) > 0
    prominence = np.maximum((opens + np.minimum(share / _DENSE, 1)) / 2, IN_PASSING)
    prominence = np.maximum(prominence, [each.nearness for each in sources])

    ones = np.ones(len(source), np.float32)
    owns = scipy.sparse.csr_array(
        (ones, (source, np.arange(len(source)))), shape=(size, len(source))
    )
    akin = _kinship(owns @ table.words, (owns @ table.keywords) > 0, prominence, table)
    return (prominence * akin)[source], akin[source]


def _kinship(
    words: "scipy.sparse.csr_array", has: NDArray[np.bool_], prominence: Doubles, table: Table
) -> Doubles:
    """Given "chris brown" and "brown", an item on Gordon Brown is unlike those that have both."""
    core, counts = has.sum(axis=1) > 1, has.sum(axis=0)
    if core.sum() < max(_FEWEST_IN_A_CORE, _ONE_SUBJECT * counts[counts > 0].min(initial=len(has))):
        return np.ones(len(has))
    rarity = np.log((1 + len(has)) / (0.5 + (words > 0).sum(axis=0))) * ~table.in_keyword
    vectors = unit_rows(words.log1p(), rarity)
    weights = core * prominence
    likeness = vectors @ (weights @ vectors) - weights
    usual = np.average(likeness, weights=weights)
    if usual <= 0:
        return np.ones(len(has))
    # Namesakes are also more like one another than they are like the core.
    others = ~core * prominence
    rival = (vectors @ (others @ vectors) - others) / max(others.sum(), 1) * weights.sum()
    share = likeness / np.maximum(usual, rival * _RIVALRY)
    return np.where(core, 1, np.clip((share - _UNLIKE) / (_ALIKE - _UNLIKE), IN_PASSING, 1))


def unit_rows(counts: "scipy.sparse.csr_array", rarity: Doubles) -> "scipy.sparse.csr_array":
    values = counts.data * rarity[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    lengths = np.sqrt(np.bincount(rows, values**2, counts.shape[0]))
    return scipy.sparse.csr_array(
        (values / np.maximum(lengths, 1e-9)[rows], counts.indices, counts.indptr), counts.shape
    )
