"""Models that turn text into vectors."""

from collections.abc import Sequence
from typing import Protocol

from newsweave_models.arrays import Floats


class Encoder(Protocol):
    dimensions: int

    def encode(self, texts: Sequence[str]) -> Floats:
        """One row of length one for each text."""
