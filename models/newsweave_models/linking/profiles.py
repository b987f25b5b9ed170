"""A profile is the sum of what some items say. Items, events and stories each have one."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsweave_models.arrays import Floats, Ints

MOST_TERMS = 384
"""A profile keeps its heaviest terms only, so comparing two costs the same at any size."""
WITNESSES = 16


class Tally(NamedTuple):
    """`first` and `last` are times. The rest are sums over the items."""

    first: float
    last: float
    items: float
    time: float
    posts: float
    foreign: float
    words: float
    chatter: float = 0
    """How many are uninformative."""


_TALLY = struct.Struct(f"<{len(Tally._fields)}d")
_SIZES = struct.Struct("<HH")
_HEADER = _TALLY.size + _SIZES.size


@dataclass(slots=True, eq=False)
class Profile:
    meaning: Floats
    """The sum of the items' unit vectors."""
    terms: NDArray[np.uint32]
    """Term ids, ascending."""
    weights: Floats
    """For each term, the sum of its weights. One item's weights have length one."""
    tally: Tally
    witnesses: tuple[int, ...]
    """The lowest keys among the items: a fair sample of them, for whoever must see examples."""

    def pack(self) -> bytes:
        sizes = _SIZES.pack(len(self.meaning), len(self.terms))
        arrays = (self.meaning.tobytes(), self.terms.tobytes(), self.weights.tobytes())
        witnesses = struct.pack(f"<{len(self.witnesses)}q", *self.witnesses)
        return b"".join((_TALLY.pack(*self.tally), sizes, *arrays, witnesses))

    @classmethod
    def unpack(cls, packed: bytes) -> "Profile":
        dimensions, terms = _SIZES.unpack_from(packed, _TALLY.size)
        values = np.frombuffer(packed, np.float32, dimensions + 2 * terms, _HEADER)
        end = _HEADER + values.nbytes
        return cls(
            values[:dimensions],
            values[dimensions : dimensions + terms].view(np.uint32),
            values[dimensions + terms :],
            Tally(*_TALLY.unpack_from(packed)),
            struct.unpack_from(f"<{(len(packed) - end) // 8}q", packed, end),
        )

    def without(self, part: "Profile") -> "Profile":
        """What is left when a part is taken out. The span of time stays as it was."""
        weights = self.weights.copy()
        if len(self.terms):
            at = np.minimum(self.terms.searchsorted(part.terms), len(self.terms) - 1)
            found = self.terms[at] == part.terms
            weights[at[found]] -= part.weights[found]
        kept = weights > 1e-4
        sums = (whole - some for whole, some in zip(self.tally[2:], part.tally[2:], strict=True))
        tally = Tally(self.tally.first, self.tally.last, *sums)
        witnesses = tuple(key for key in self.witnesses if key not in part.witnesses)
        meaning = self.meaning - part.meaning
        return Profile(meaning, self.terms[kept], weights[kept], tally, witnesses)


def meaning_of(packed: bytes) -> Floats:
    return np.frombuffer(packed, np.float32, _SIZES.unpack_from(packed, _TALLY.size)[0], _HEADER)


def combine(parts: Sequence[Profile]) -> Profile:
    return parts[0] if len(parts) == 1 else combine_each([parts])[0]


def combine_each(groups: Sequence[Sequence[Profile]]) -> list[Profile]:
    """The sum of each group's parts. Many at once cost far less than each in turn."""
    every = [part for parts in groups for part in parts]
    group = np.repeat(np.arange(len(groups)), [len(parts) for parts in groups])
    bags = summed(
        np.repeat(group, [len(part.terms) for part in every]),
        np.concatenate([part.terms for part in every]),
        np.concatenate([part.weights for part in every]),
        len(groups),
    )
    combined = []
    for parts, (terms, weights) in zip(groups, bags, strict=True):
        if len(terms) > MOST_TERMS:
            kept = np.sort(weights.argsort(kind="stable")[-MOST_TERMS:])
            terms, weights = terms[kept], weights[kept]
        firsts, lasts, *sums = zip(*[part.tally for part in parts], strict=True)
        meaning = reduce(np.add, [part.meaning for part in parts])
        tally = Tally(min(firsts), max(lasts), *map(sum, sums))
        witnesses = sorted([key for part in parts for key in part.witnesses])
        combined.append(Profile(meaning, terms, weights, tally, tuple(witnesses[:WITNESSES])))
    return combined


def summed(
    owners: Ints, terms: NDArray[np.integer], weights: Floats, count: int
) -> list[tuple[NDArray[np.uint32], Floats]]:
    """For each of `count` owners, its distinct terms in order and the sums of their weights."""
    keys = owners << 32 | terms
    order = keys.argsort(kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, sums = keys[starts], np.add.reduceat(weights[order], starts)
    distinct, bounds = keys.astype(np.uint32), keys.searchsorted(np.arange(count + 1) << 32)
    # Copies, so that a profile which is kept does not keep its whole batch.
    return [(distinct[a:b].copy(), sums[a:b].copy()) for a, b in pairwise(bounds.tolist())]
