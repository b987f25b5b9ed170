"""The evidence on whether two profiles belong together, for many pairs at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from newsweave_models.arrays import Floats, Ints
from newsweave_models.linking.profiles import Profile, Tally
from newsweave_models.text.vocabulary import Channel

MINUTE = 60.0
_CACHED_PAIRS = 256
"""So many pairs of vectors fit the processor's cache."""
_BUCKETS = 512
"""More than a profile has terms, so most of an item's buckets are empty."""
FAR_NEIGHBOUR = 6
"""Of the eight or more that are compared, this one is seldom of the same story."""
USUAL_PLACE = 0.012
"""A place with this mean weight is named by about four items in ten of a group."""


@dataclass(slots=True)
class Evidence:
    """A row a pair. In each pair the `small` group has no more items than the `large` one."""

    columns: dict[str, NDArray[np.floating]]
    gap: NDArray[np.float64]
    """Seconds between the two groups, or zero where they overlap."""
    span: NDArray[np.float64]
    """Seconds that the two would cover together."""
    reaction: NDArray[np.bool_]
    """Whether either side is wholly uninformative."""
    crowding: NDArray[np.float64]
    """For each profile, how like it even a far neighbour is."""
    _pair: Ints
    _term: NDArray[np.uint32]
    _product: Floats

    def matrix(self) -> Floats:
        return np.array(list(self.columns.values()), np.float32).T

    def shared_terms(self, pairs: Sequence[int], most: int) -> list[list[int]]:
        """For each of some pairs, the terms that did most to tie it."""
        wanted = np.zeros(len(self.gap), np.bool_)
        wanted[pairs] = True
        at = np.flatnonzero(wanted[self._pair] & (self._term & 3 != Channel.PLACE))
        at = at[np.lexsort((-self._product[at], self._pair[at]))]
        terms = self._term[at].tolist()
        starts = self._pair[at].searchsorted(pairs).tolist()
        ends = self._pair[at].searchsorted(pairs, "right").tolist()
        return [terms[a : min(b, a + most)] for a, b in zip(starts, ends, strict=True)]


def compare(
    profiles: Sequence[Profile], small: Ints, large: Ints, crowding: NDArray[np.float64]
) -> Evidence:
    """`crowding` is that of each profile so far, from comparisons that these pairs leave out."""
    groups, pairs = len(profiles), len(small)
    tallies = np.fromiter(chain.from_iterable([p.tally for p in profiles]), np.float64)
    tally = dict(zip(Tally._fields, tallies.reshape(groups, -1).T.copy(), strict=True))
    items = tally["items"]
    meaning = np.array([p.meaning for p in profiles])
    meaning /= items[:, None].astype(np.float32)
    length = np.sqrt(np.einsum("ij,ij->i", meaning, meaning))
    mean_meaning = np.concatenate(
        [
            np.vecdot(
                meaning[small[at : at + _CACHED_PAIRS]], meaning[large[at : at + _CACHED_PAIRS]]
            )
            for at in range(0, pairs, _CACHED_PAIRS)
        ]
    )

    sizes = np.array([len(p.terms) for p in profiles])
    owner = np.repeat(np.arange(groups), sizes)
    terms = np.concatenate([p.terms for p in profiles])
    weights = (np.concatenate([p.weights for p in profiles]) / items[owner]).astype(np.float32)
    pair, here, there = _matches(terms, sizes, owner, small, large)
    product = weights[here] * weights[there]
    mass = _by_channel(owner, terms, weights**2, groups)
    shared = _by_channel(pair, terms[here], product, pairs)
    term_length = np.sqrt(mass.sum(axis=1))
    mean_terms = shared.sum(axis=1)
    strongest = np.zeros(pairs, np.float32)
    np.maximum.at(strongest, pair, product)
    covered = np.bincount(pair, weights[here] ** 2, pairs)

    def cosine(dot: NDArray[np.floating], norm: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.asarray(dot / np.maximum(norm[small] * norm[large], 1e-9))

    columns = {
        "meaning": cosine(mean_meaning, length),
        "terms": cosine(mean_terms, term_length),
        "mean meaning": mean_meaning,
        "mean terms": np.sqrt(mean_terms),
        "strongest term": np.sqrt(strongest),
        "terms covered": covered / np.maximum(term_length[small] ** 2, 1e-9),
    }
    for channel in Channel:
        name, norm = channel.name.lower() + "s", np.sqrt(mass[:, channel])
        columns[name] = cosine(shared[:, channel], norm)
        columns[f"{name} in both"] = np.minimum(norm[small], norm[large])
    columns["other place"] = 1.0 * (
        (columns["places in both"] > USUAL_PLACE) & (columns["places"] < 0.05)
    )

    # A fair likeness counts for more when nothing else comes near it.
    likeness = (columns["meaning"] + columns["terms"]) / 2
    rival_of_small, rival_of_large = _rivals(likeness, small, large, groups)
    columns["rival of small"], columns["rival of large"] = rival_of_small, rival_of_large
    # Where everything is about one politician, sharing his name says little.
    crowding = np.maximum(crowding, _crowding(likeness, small, large, groups))
    columns["crowding"] = np.maximum(crowding[small], crowding[large])

    first, last = tally["first"], tally["last"]
    gap = np.maximum(np.maximum(first[small] - last[large], first[large] - last[small]), 0)
    span = np.maximum(last[small], last[large]) - np.minimum(first[small], first[large])
    centre = tally["time"] / items
    columns["gap"] = np.log1p(gap / (5 * MINUTE))
    columns["distance"] = np.log1p(np.abs(centre[small] - centre[large]) / (5 * MINUTE))
    for name, values in {
        "items": np.log(np.minimum(items, 1000)),
        "span": np.log1p((last - first) / (5 * MINUTE)),
        "meaning kept": length,
        "terms kept": term_length,
        "posts": tally["posts"] / items,
        "foreign": tally["foreign"] / items,
        "length": np.log1p(np.minimum(tally["words"] / items, 70)),
    }.items():
        columns[f"{name} of small"], columns[f"{name} of large"] = values[small], values[large]
    silent = tally["chatter"] >= items
    reaction = silent[small] | silent[large]
    return Evidence(columns, gap, span, reaction, crowding, pair, terms[here], product)


def _matches(
    terms: NDArray[np.uint32], sizes: Ints, owner: Ints, small: Ints, large: Ints
) -> tuple[Ints, Ints, Ints]:
    """For each term that a pair shares: the pair, and the term's position on either side."""
    keys = owner << 32 | terms
    counts = sizes[small]
    pair = np.repeat(np.arange(len(small)), counts)
    starts = (np.cumsum(sizes) - sizes)[small] - (np.cumsum(counts) - counts)
    here = np.arange(len(pair)) + starts[pair]
    # Most terms are not shared. A table of buckets rules those out for less than a search costs.
    bucket = (terms >> 2) % _BUCKETS
    filled = np.zeros(len(sizes) * _BUCKETS, np.bool_)
    filled[owner * _BUCKETS + bucket] = True
    likely = np.flatnonzero(filled[np.repeat(large * _BUCKETS, counts) + bucket[here]])
    pair, here = pair[likely], here[likely]
    wanted = large[pair] << 32 | terms[here]
    there = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    found = np.flatnonzero(keys[there] == wanted)
    return pair[found], here[found], there[found]


def _by_channel(
    row: Ints, terms: NDArray[np.uint32], values: Floats, rows: int
) -> NDArray[np.floating]:
    sums = np.bincount(row * len(Channel) + (terms & 3), values, rows * len(Channel))
    return sums.astype(np.float64, copy=False).reshape(rows, len(Channel))


def _crowding(
    likeness: NDArray[np.floating], small: Ints, large: Ints, groups: int
) -> NDArray[np.float64]:
    group, value = np.concatenate([small, large]), np.tile(likeness, 2)
    ranked = value[np.argsort(group - value / 4)]
    counts = np.bincount(group, minlength=groups)
    far = np.minimum(np.cumsum(counts) - counts + FAR_NEIGHBOUR - 1, len(ranked) - 1)
    return np.where(counts >= FAR_NEIGHBOUR, ranked[far], 0.0)


def _rivals(
    likeness: NDArray[np.floating], small: Ints, large: Ints, groups: int
) -> list[NDArray[np.floating]]:
    """For either side of each pair, the best likeness that it has in any other pair."""
    group, value = np.concatenate([small, large]), np.tile(likeness, 2)
    best, second = np.zeros(groups), np.zeros(groups)
    np.maximum.at(best, group, value)
    leads = value == best[group]
    np.maximum.at(second, group[~leads], value[~leads])
    return np.split(np.where(leads, second[group], best[group]), 2)
