"""A small neural network that gives a probability, and the code that fits it."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from newsweave_models.arrays import Floats


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer beside a direct linear path, so it extrapolates like a regression."""

    centre: Floats
    scale: Floats
    parameters: Floats
    """A row for each input and one for the bias, a column for each hidden unit and one for the
    linear path, and a last row for the hidden units' weights in the output."""

    def __call__(self, inputs: Floats) -> Floats:
        logit, _ = _forward(self.parameters, (inputs - self.centre) / self.scale)
        return sigmoid(logit)

    def arrays(self, prefix: str) -> dict[str, Floats]:
        return {f"{prefix}.{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def of(cls, arrays: dict[str, Floats], prefix: str) -> "Network":
        return cls(*(arrays[f"{prefix}.{field.name}"] for field in fields(cls)))


def _forward(parameters: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    sums = inputs @ parameters[:-2] + parameters[-2]
    hidden = np.tanh(sums[:, :-1])
    return sums[:, -1] + hidden @ parameters[-1, :-1], hidden


def sigmoid(logit: Floats) -> Floats:
    return np.asarray((np.tanh(logit / 2) + 1) / 2)


def fit(
    inputs: Floats,
    targets: NDArray[np.floating],
    weights: NDArray[np.floating],
    *,
    hidden: int,
    penalty: float,
    start: Network | None = None,
) -> Network:
    """Minimise cross-entropy, which is what calibrates the output. Targets may be fractions.

    The penalty pulls the parameters towards `start`, or towards zero without one.
    """
    from scipy.optimize import minimize

    if start:
        centre, scale = start.centre, start.scale
        first = prior = start.parameters
    else:
        centre, scale = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), np.float32(0.05))
        prior = np.zeros((inputs.shape[1] + 2, hidden + 1), np.float32)
        first = np.random.default_rng(0).normal(0, 0.1, prior.shape).astype(np.float32)
    scaled = np.ascontiguousarray((inputs - centre) / scale)
    share, wanted = (weights / weights.sum()).astype(np.float32), targets.astype(np.float32)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        parameters = flat.reshape(prior.shape).astype(np.float32)
        logit, units = _forward(parameters, scaled)
        error = share * (sigmoid(logit) - wanted)
        back = np.column_stack([error[:, None] * parameters[-1, :-1] * (1 - units**2), error])
        gradient = np.vstack([scaled.T @ back, back.sum(axis=0), np.append(error @ units, 0)])
        drift = parameters - prior
        entropy = np.sum(share * (np.logaddexp(0, logit) - wanted * logit), dtype=np.float64)
        return entropy + penalty * np.sum(drift**2) / 2, (gradient + penalty * drift).ravel()

    best = minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 250})
    return Network(centre, scale, best.x.reshape(prior.shape).astype(np.float32))
