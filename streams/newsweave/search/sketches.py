"""An item's sketch is its labels and its meaning, at a byte a dimension."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from newsweave.keys import key
from newsweave.search.terms import LABELS_AN_ITEM, Stored, labels_of
from newsweave_models.linking.profiles import meaning_of

_LARGEST = 127


def layout(dimensions: int) -> np.dtype[Any]:
    return np.dtype(
        [("labels", "<i8", LABELS_AN_ITEM), ("scale", "<f4"), ("meaning", "i1", dimensions)]
    )


@lru_cache(4096)
def label_key(label: str) -> int:
    return key(label)


def of(items: Sequence[Stored]) -> list[bytes]:
    if not items:
        return []
    meaning = np.array([meaning_of(item["profile"]) for item in items])
    sketches = np.zeros(len(items), layout(meaning.shape[1]))
    sketches["scale"] = scale = np.abs(meaning).max(axis=1) / _LARGEST
    sketches["meaning"] = np.rint(meaning / np.maximum(scale, 1e-9)[:, None])
    blank = [0] * LABELS_AN_ITEM
    sketches["labels"] = [
        [*map(label_key, labels_of(item)), *blank][:LABELS_AN_ITEM] for item in items
    ]
    whole, size = sketches.tobytes(), sketches.itemsize
    return [whole[start : start + size] for start in range(0, len(whole), size)]
