"""Tells posts that report something from reactions, prayers and chatter."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from newsweave_models.arrays import Floats
from newsweave_models.linking.profiler import Profiled, Text
from newsweave_models.network import Network, fit

SHIPPED = Path(__file__).parent / "weights" / "informativeness.safetensors"

SURE = 0.6
"""Above a half, because hiding a report is worse than showing a reaction."""
FEWEST_WORDS_IN_A_POST = 3

_SIGNS = [
    re.compile(pattern)
    for pattern in (
        r"https?://",
        r"^RT @",
        r"^@",
        r"(?<![\w/])\d",
        r"!",
        r"\?",
        r"#",
        r"\w: ",
        r"(?i)\b(?:i|i'?m|my|me|we|our|you|your|u)\b",
        r"[:;=]'?-?[()DP]|<3|[\u2600-\u27bf\U0001f300-\U0001faff]",
        r"([a-z])\1\1",
        r"\.\.|…",
    )
]


def features(texts: Sequence[Text], profiled: Profiled, rows: Sequence[int]) -> Floats:
    surface = [
        [
            *(sign.search(texts[row].title or texts[row].body) is not None for sign in _SIGNS),
            np.log1p(min(len(profiled.words[row]), 25)),
            profiled.profiles[row].tally.foreign,
        ]
        for row in rows
    ]
    return np.hstack([profiled.word_meaning[rows], np.array(surface, np.float32)])


class Informativeness:
    def __init__(self, network: Network | None = None) -> None:
        self._network = network or Network.of(load_file(SHIPPED), "chatter")

    def __call__(self, texts: Sequence[Text], profiled: Profiled) -> list[bool]:
        """An article is informative if it has any words. A post must also read like a report."""
        verdicts = [
            len(words) >= (FEWEST_WORDS_IN_A_POST if text.post else 1)
            for text, words in zip(texts, profiled.words, strict=True)
        ]
        if posts := [row for row, text in enumerate(texts) if text.post and verdicts[row]]:
            chatter = self._network(features(texts, profiled, posts))
            for row, probability in zip(posts, chatter, strict=True):
                verdicts[row] = bool(probability < SURE)
        return verdicts

    @classmethod
    def train(
        cls, inputs: Floats, chatter: NDArray[np.floating], weights: NDArray[np.floating]
    ) -> "Informativeness":
        return cls(fit(inputs, chatter, weights, hidden=8, penalty=0.02))

    def save(self) -> None:
        save_file(self._network.arrays("chatter"), SHIPPED)
