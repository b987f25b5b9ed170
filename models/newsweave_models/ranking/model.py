"""Learns which of a list's items gets clicked: a softmax over a weighted sum of features.

The weights have a Gaussian posterior, which starts at the priors and takes one Newton step for
each few lists. So there is no rate to tune, and no example is kept. The weights also lean on the
kind of list, since a short list of top stories is not read as a long one of latest news is.
"""

from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray
from safetensors.numpy import load, save

from newsweave_models.arrays import Floats, Ints
from newsweave_models.ranking.audiences import COUNTS, Audiences
from newsweave_models.ranking.features import COLUMN, PRIORS

Doubles = NDArray[np.float64]

_MEMORY = 100_000
"""What a list taught counts for about a third after this many more."""
_LEANING = 0.25
"""How much the kind of list is expected to move a weight, beside the doubt in its prior."""
_KINDS = 6
_AVERAGED = [COLUMN[name] for name in ("age", "expected, 5 min", "shown", "rate, 2 h")]
_MEANS, _SPREADS = np.array(list(PRIORS.values())).T
_PRECISIONS = np.outer([1] + [_LEANING] * _KINDS, _SPREADS).ravel() ** -2
_UPPER = np.triu_indices(len(_PRECISIONS))


def _kinds(features: Floats, sizes: Ints, starts: Ints) -> Floats:
    """A one, then each list's length, age and traffic, each near zero for a common list."""
    age, traffic, shown, rate = np.add.reduceat(features[:, _AVERAGED], starts).T / sizes
    clicks = features[:, COLUMN["rate, 2 h"]] + features[:, COLUMN["expected, 2 h"]]
    top, length = np.maximum.reduceat(clicks, starts), np.log(sizes / 12)
    kinds = [sizes > 0, 1.5 * length, age - 2.5, 2 * traffic, shown - 2, 3 * rate, top - 2]
    return np.array(kinds, np.float32).T


class Model:
    def __init__(self) -> None:
        self.audiences = Audiences()
        self._weights = np.zeros((1 + _KINDS, len(PRIORS)))
        self._weights[0] = _MEANS
        self._evidence = np.zeros((len(_PRECISIONS),) * 2)
        """What the lists have added to the precision of the weights."""
        self._seen = np.zeros(1 + _KINDS)
        """The sum of their kinds."""

    def pack(self) -> bytes:
        used = np.flatnonzero(self.audiences.totals[:, :COUNTS].any(axis=1))
        evidence, totals = self._evidence[_UPPER].astype(np.float32), self.audiences.totals[used]
        arrays: dict[str, NDArray[Any]] = {"weights": self._weights, "seen": self._seen}
        return save(arrays | {"evidence": evidence, "places": used, "totals": totals})

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        model = cls()
        if packed:
            arrays = load(packed)
            model._weights, model._seen = arrays["weights"].copy(), arrays["seen"].copy()
            model._evidence[_UPPER] = arrays["evidence"]
            model.audiences.totals[arrays["places"]] = arrays["totals"]
        return model

    @property
    def usual_weights(self) -> Floats:
        """Those for a list of the average kind."""
        usual = self._seen @ self._weights / self._seen[0] if self._seen[0] else self._weights[0]
        return np.array(usual, np.float32)

    def weights_for(self, features: Floats) -> Floats:
        """Those for this list."""
        kind = _kinds(features, np.array([len(features)]), np.zeros(1, np.int64))[0]
        return np.asarray(kind @ self._weights, np.float32)

    def learn(self, features: Floats, sizes: Ints, shares: Floats) -> None:
        """From lists laid end to end. `shares` has each item's part of its list's clicks."""
        starts = sizes.cumsum() - sizes
        kinds = _kinds(features, sizes, starts)
        scores = np.einsum("ij,ij->i", features, (kinds @ self._weights).repeat(sizes, 0))
        # A second click on an item is ignored, so one that was read is no rival to the others.
        scores[features[:, COLUMN["read"]] > 0] = -np.inf
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chances = (odds / np.add.reduceat(odds, starts).repeat(sizes)).astype(np.float32)
        means = np.add.reduceat(features * chances[:, None], starts)
        centred = features - means.repeat(sizes, 0)
        crossed = (kinds.repeat(sizes, 0)[:, :, None] * centred[:, None]).reshape(len(centred), -1)

        # With the clicks counted in the curvature, a run of surprises cannot cause a wild step.
        weighed = crossed * np.sqrt((chances + shares) / 2)[:, None]
        left = 1 - len(sizes) / _MEMORY
        self._evidence *= left
        self._evidence += weighed.T @ weighed
        self._seen = self._seen * left + kinds.sum(axis=0)
        # The little extra outweighs the rounding of the evidence.
        precision = self._evidence + np.diag(_PRECISIONS + 1e-5 * self._evidence.diagonal())
        _, step, failed = scipy.linalg.lapack.dposv(precision, (shares - chances) @ crossed)
        if not failed:
            self._weights += step.reshape(self._weights.shape)
