"""Clusters stories into subjects, without being told how many there are.

The numbers were tuned on articles and headlines about six political topics, in sets of 60 to 4,000,
alone and among other news.
"""

from typing import NamedTuple

import numpy as np
import scipy

from newsweave_models.arrays import Floats, Ints, unit

SEEDS_A_ROOT = 2
"""Clusters to start from, for each unit of the square root of the number of stories."""
SEEDING_STORIES = 1000
ROUNDS = 4
SAME = 0.78
"""Two clusters are one subject at this cosine. Those of two political topics reach 0.7."""
_LONE, _LEAST = 0.5, 0.3
"""The reliability that a cluster of one story is taken to have, and the least of any."""
OWN_WEIGHT = 2
"""An item's own words count this much more than its story's in placing it."""
CLEAR = 0.5
"""An item is wholly typical of its subject if it is this much nearer to it than to the next."""
WITHIN = 0.6
"""An item is in no cluster unless it has this share of the usual member's cosine."""


class Clusters(NamedTuple):
    common: Floats
    """The mean of all stories."""
    directions: Floats
    """A unit vector a cluster, from `common`."""
    means: Floats

    def place(self, items: Floats, stories: Floats) -> tuple[Ints, Floats]:
        """Each item's cluster or -1, and how typical it is. `stories` has its story's mean."""
        blend = unit(unit(stories - self.common) + OWN_WEIGHT * unit(items - self.common))
        cosines, each = blend @ self.directions.T, np.arange(len(items))
        nearest = cosines.argmax(axis=1)
        best = cosines[each, nearest]
        cosines[each, nearest] = -1
        # A mean's squared length is the product that its members have with it, on average.
        product = np.einsum("ij,ij->i", items, self.means[nearest])
        within = product > WITHIN * np.einsum("ij,ij->i", self.means, self.means)[nearest]
        typical = np.minimum((best - cosines.max(axis=1)) / CLEAR, 1)
        return np.where(within, nearest, -1), typical


def sums(labels: Ints, vectors: Floats, rows: Ints | None = None) -> Floats:
    """Adds up the vectors that have each label. With `rows`, the labels are of those alone."""
    rows = np.arange(len(labels)) if rows is None else rows
    shape = labels.max(initial=-1) + 1, len(vectors)
    ones = np.ones(len(labels), np.float32)
    return np.asarray(scipy.sparse.csr_array((ones, (labels, rows)), shape=shape) @ vectors)


def cluster(stories: Floats, sizes: Ints) -> Clusters:
    """`stories` has the mean of each one's items, the biggest story first."""
    weights = np.sqrt(sizes, dtype=np.float32)[:, None]
    common = (stories * weights).sum(axis=0) / weights.sum()
    centred = unit(stories - common)
    seeds = int(SEEDS_A_ROOT * len(stories) ** 0.5)
    first = centred[:SEEDING_STORIES]
    labels, weighted = _ward(first, seeds), centred * weights
    for _ in range(ROUNDS):
        nearest = (centred @ unit(sums(labels, weighted[: len(labels)])).T).argmax(axis=1)
        _, labels = np.unique(nearest, return_inverse=True)
    labels = _merged(labels, stories, weights, common)
    means = sums(labels, stories * weights) / sums(labels, weights)
    return Clusters(common, unit(sums(labels, weighted)), means)


def _ward(vectors: Floats, most: int) -> Ints:
    if len(vectors) <= most:
        return np.arange(len(vectors))
    # SciPy's own distances take ten times as long as a product of matrices.
    distances = scipy.spatial.distance.squareform(
        np.sqrt(np.maximum(2 - 2 * vectors @ vectors.T, 0)), checks=False
    )
    return np.asarray(
        scipy.cluster.hierarchy.fcluster(
            scipy.cluster.hierarchy.linkage(distances, "ward"), most, "maxclust"
        )
        - 1,
        np.int64,
    )


def _merged(labels: Ints, stories: Floats, weights: Floats, common: Floats) -> Ints:
    """The labels, once the most alike clusters have merged for as long as any are one subject."""
    weighted = stories * weights
    moments = np.hstack([weights, weights**2, (weighted**2).sum(axis=1, keepdims=True)])
    totals, moments = sums(labels, weighted), sums(labels, moments)
    while True:
        plain = unit(totals) / np.sqrt(_reliability(totals, moments))[:, None]
        centred = totals - moments[:, :1] * common
        # Some encoders put all texts close together, so the two must also stand out the same way.
        cosines = np.triu((plain @ plain.T) * (centred @ centred.T > 0), 1)
        if cosines.max() < SAME:
            return np.unique(labels, return_inverse=True)[1]
        kept, gone = divmod(int(cosines.argmax()), len(cosines))
        labels = np.where(labels == gone, kept, labels)
        for rows in totals, moments:
            rows[kept] += rows[gone]
            rows[gone] = 0


def _reliability(totals: Floats, moments: Floats) -> Floats:
    """The share of each sum's squared length that is not its own stories' noise.

    Allowing for it lets one threshold serve both small and large clusters.
    """
    weight, squares, own = moments.T
    pairs, whole = weight**2 - squares, (totals**2).sum(axis=1)
    shared = (1 - own / np.maximum(whole, 1e-9)) * weight**2 / np.maximum(pairs, 1)
    return np.asarray(np.where(pairs < 1, _LONE, shared).clip(_LEAST, 1), np.float32)
