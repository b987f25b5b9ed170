"""Fits a scorer to the pairs that the linker really meets, by linking and refitting in turn."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from newsweave.batching import BATCH_RECORDS, batches
from newsweave.calibration.examples import Examples, Recorder
from newsweave.calibration.labels import Label
from newsweave.embedded import assembled
from newsweave.enriching import Enricher
from newsweave.errors import InputError
from newsweave.records import Item
from newsweave.store.database import Store
from newsweave.store.views import Views
from newsweave_models.arrays import Floats
from newsweave_models.linking.scorer import Judge, Level, Pairs, Scorer
from newsweave_models.network import Network, fit, sigmoid

BATCH_SIZES = (BATCH_RECORDS, 24, 128)
"""One a round. A file arrives in large batches and a live feed in small ones."""
MOST_BATCHES = 100
EXAMPLES_A_STREAM = 25_000

# Chosen by two-fold validation on the development streams.
HIDDEN_UNITS: dict[Level, int] = {"story": 16, "event": 6}
PENALTY: dict[Level, float] = {"story": 3e-4, "event": 2e-3}
PRIOR_ITEMS = 5.0
"""When retraining, the penalty on leaving the old weights is at least this over the item count."""

_DESK = "calibration"


@dataclass(frozen=True, slots=True)
class Stream:
    items: Sequence[Item]
    labels: Mapping[str, Label]
    weight: float = 1.0
    """Streams count by this, whatever their size."""


def link(
    items: Sequence[Item], enrich: Enricher, judge: Judge, batch: int = BATCH_RECORDS
) -> dict[str, Label]:
    """Run items through the whole pipeline in a scratch store, and return where each ended up."""
    ordered = sorted((replace(i, desk=_DESK) for i in items), key=lambda i: (i.published, i.id))
    with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch), writer=True) as store:
        with assembled(store, enrich, judge) as pipeline:
            for records in batches(ordered, batch):
                pipeline.process(records, _DESK)
        with store.reading() as connection:
            placed = Views(connection, _DESK).all_items()
            return {item["id"]: Label(item["event"], item["story"]) for item in placed}


def train(
    streams: Sequence[Stream],
    enrich: Enricher,
    start: Scorer | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Scorer:
    """With a `start`, the result stays near it where the labels say little."""
    judge: Judge = start or _first_guess
    recorded: list[list[Recorder]] = [[] for _ in streams]
    labelled = sum(len(stream.labels) for stream in streams)
    for batch in BATCH_SIZES:
        for stream, recorders in zip(streams, recorded, strict=True):
            recorders.append(Recorder(judge, stream.labels))
            size = max(batch, len(stream.items) // MOST_BATCHES)
            link(stream.items, enrich, recorders[-1], size)
            on_progress(1 / len(BATCH_SIZES) / len(streams))
        networks = []
        for level in HIDDEN_UNITS:
            examples = [
                _balanced(
                    [part for each in recorders for part in getattr(each, level)], stream.weight
                )
                for stream, recorders in zip(streams, recorded, strict=True)
            ]
            networks.append(_fit(level, examples, getattr(start, level, None), labelled))
        judge = scorer = Scorer(*networks)
    return scorer


def _first_guess(pairs: Pairs) -> Floats:
    """Mean likeness of terms, good enough to give the first round realistic groups."""
    columns = pairs.evidence.columns
    likeness = (columns["mean meaning"] + 2 * columns["mean terms"] ** 2) / 3
    middle = 0.13 if pairs.level == "story" else 0.22
    return sigmoid(np.asarray(28 * (likeness - middle), np.float32))


def _joined(parts: Sequence[Examples]) -> Examples:
    columns = zip(*((part.features, part.targets, part.weights) for part in parts), strict=True)
    return Examples(*map(np.concatenate, columns))


def _balanced(parts: Sequence[Examples], weight: float) -> Examples | None:
    if not any(len(part.targets) for part in parts):
        return None
    every = _joined(parts)
    chance = np.minimum(1, every.weights * EXAMPLES_A_STREAM / every.weights.sum())
    kept = np.random.default_rng(0).random(len(chance)) < chance
    weights = every.weights[kept] / chance[kept]
    return Examples(every.features[kept], every.targets[kept], weights * weight / weights.sum())


def _fit(
    level: Level, streams: Sequence[Examples | None], start: Network | None, labelled: int
) -> Network:
    examples = _joined(some) if (some := [each for each in streams if each]) else None
    if examples is None and start:
        return start
    if examples is None or not (start or examples.targets.min() <= 0.5 <= examples.targets.max()):
        raise InputError(
            f"there is too little to learn from: it takes items of the same {level} and of "
            "different ones, close together in time"
        )
    penalty = max(PENALTY[level], PRIOR_ITEMS / labelled) if start else PENALTY[level]
    return fit(
        examples.features,
        examples.targets,
        examples.weights,
        hidden=HIDDEN_UNITS[level],
        penalty=penalty,
        start=start,
    )
