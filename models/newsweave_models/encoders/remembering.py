"""Saves encoding the same text twice, as training would in every round."""

from collections.abc import Sequence

import numpy as np

from newsweave_models.arrays import Floats
from newsweave_models.encoders import Encoder


class Remembering:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.dimensions = encoder.dimensions
        self.vectors: dict[str, Floats] = {}

    def encode(self, texts: Sequence[str]) -> Floats:
        new = [text for text in dict.fromkeys(texts) if text not in self.vectors]
        self.vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])
