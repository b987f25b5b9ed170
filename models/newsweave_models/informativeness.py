"""Tells posts that report something from reactions, prayers and chatter."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from newsweave_models.arrays import Floats
from newsweave_models.linking.profiler import Profiled, Text
from newsweave_models.linking.profiles import Profile
from newsweave_models.network import Network, fit
from newsweave_models.text.vocabulary import Channel

SHIPPED = Path(__file__).parent / "weights" / "informativeness.safetensors"

LEAST_SUBSTANCE = 0.33
"""Well below a half, because hiding a report is worse than showing a reaction."""
FEWEST_WORDS_IN_A_POST = 3
MEANING_SCALE = 0.04
"""Keeps the weights on meaning small. Left free, they learn the subjects seen in training."""

_LINKS = re.compile(r"https?://\S+|@\w+")
_SIGNS = [
    re.compile(pattern)
    for pattern in (
        r"https?://",
        r"^RT @",
        r"^@",
        r"!",
        r"\?",
        r"\w: ",
        r"(?i)\b(?:i|i'?m|my|me|we|our|you|your|u)\b",
        r"[:;=]'?-?[()DP]|<3|[\u2600-\u27bf\U0001f300-\U0001faff]",
        r"([a-z])\1\1",
        r"\.\.|…",
        r"(?i)pray|thoughts|\bgod\b|\blord\b|oremos|oraci[oó]n|\bdios?\b|\bdeus\b|preghi",
        r" [-|] |\bv[ií]a\b",
    )
]


def features(texts: Sequence[Text], profiled: Profiled, rows: Sequence[int]) -> Floats:
    surface = [
        _surface(texts[row].title or texts[row].body, profiled.profiles[row]) for row in rows
    ]
    return np.hstack([profiled.word_meaning[rows] * MEANING_SCALE, np.array(surface, np.float32)])


def _surface(text: str, profile: Profile) -> list[float]:
    """How a post is written. Most of this carries over to languages that the encoder lacks."""
    prose = _LINKS.sub("", text).strip()
    words = prose.split()
    channels = (profile.terms & 3).tolist()
    counts = (
        min(len(prose), 140),
        min(profile.tally.words, 25),
        min(channels.count(Channel.NUMBER), 4),
        min(channels.count(Channel.NAME), 8),
        min(prose.count("#"), 6),
        min(text.count("@") - text.count("RT @"), 4),
    )
    return [
        *(sign.search(text) is not None for sign in _SIGNS),
        *map(math.log1p, counts),
        Channel.PLACE in channels,
        prose[:1].islower(),
        sum(word[0].isupper() for word in words) / max(len(words), 1),
        profile.tally.foreign,
    ]


class Informativeness:
    def __init__(self, network: Network | None = None) -> None:
        self._network = network or Network.of(load_file(SHIPPED), "chatter")

    def __call__(self, texts: Sequence[Text], profiled: Profiled) -> list[float]:
        """How surely each item reports something, or 0 for an uninformative one.

        An article need only have words. A post must also read like a report.
        """
        verdicts = [
            float(len(words) >= (FEWEST_WORDS_IN_A_POST if text.post else 1))
            for text, words in zip(texts, profiled.words, strict=True)
        ]
        if posts := [row for row, text in enumerate(texts) if text.post and verdicts[row]]:
            chatter = self._network(features(texts, profiled, posts))
            for row, probability in zip(posts, (1 - chatter).tolist(), strict=True):
                verdicts[row] = round(probability, 2) if probability >= LEAST_SUBSTANCE else 0.0
        return verdicts

    @classmethod
    def train(
        cls, inputs: Floats, chatter: NDArray[np.floating], weights: NDArray[np.floating]
    ) -> "Informativeness":
        return cls(fit(inputs, chatter, weights, hidden=8, penalty=0.003))

    def save(self) -> None:
        save_file(self._network.arrays("chatter"), SHIPPED)
