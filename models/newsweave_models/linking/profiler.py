"""Turns the text of items into profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from newsweave_models.arrays import Floats, Ints, unit
from newsweave_models.encoders import SAME_VECTOR, Encoder
from newsweave_models.encoders.static import WordVectors, word_vectors
from newsweave_models.linking.profiles import Profile, Tally, summed
from newsweave_models.text.vocabulary import Channel, vocabulary
from newsweave_models.text.words import digest, fold, slug, split

LEAD_CHARACTERS = 700
"""News says what happened first. Reading further adds background that other events share."""
LEAD_WEIGHT = 0.7
"""The weight of a word of the text, against 1 for a word of the title."""
LONGEST_WORD = 40
HEAVIEST_VECTOR = 14.0
"""Words of many tokens have long vectors, without being that much more telling."""
PLACE_WEIGHT = 0.1
"""Keeps a place from counting twice: it is already there as a name."""
REMEMBERED_WORDS = 60_000


class Text(NamedTuple):
    key: int
    """A hash that stands for the item."""
    title: str
    body: str
    url: str | None
    time: int
    post: bool


_SIGNATURE = Text(
    0, "Rescuers reach the flooded town as ministers argue over aid", "", None, 0, False
)


@dataclass(slots=True)
class Profiled:
    """What the profiler made of a batch, a row an item."""

    profiles: list[Profile]
    words: list[list[str]]
    """The words of each title and lead, in order."""
    word_meaning: Floats
    """The static vectors, whichever encoder made the profiles."""


class Profiler:
    """With no encoder, meaning is the sum of static word vectors, and only English has any."""

    def __init__(self, encoder: Encoder | None = None, multilingual: bool = False) -> None:
        self._encoder = encoder
        self._multilingual = multilingual
        self.is_static = encoder is None
        self._words = _WordTable()
        self.signature = self.read([_SIGNATURE]).profiles[0].meaning
        """The vector of one fixed text. Encoders with the same signature can share a store."""

    def read(self, texts: Sequence[Text]) -> Profiled:
        known = vocabulary()
        bags, words, foreign = [], [], []
        for text in texts:
            title, lead = split(text.title[:LEAD_CHARACTERS]), split(text.body[:LEAD_CHARACTERS])
            bag = dict.fromkeys(lead, LEAD_WEIGHT if title else 1.0)
            bag.update(dict.fromkeys(title + slug(text.url or ""), 1.0))
            words.append(title + lead)
            foreign.append(known.is_foreign(words[-1]))
            if foreign[-1]:
                bag = {w: n for w, n in bag.items() if w not in known.foreign_stop_words}
            bags.append(bag)

        table = self._words
        sizes = [len(bag) for bag in bags]
        rows = np.repeat(np.arange(len(texts)), sizes)
        columns = table.rows([word for bag in bags for word in bag])
        counts = np.array([count for bag in bags for count in bag.values()], np.float32)

        # An encoder maps all text in a language that it does not know to one small region, where
        # unrelated items look alike. Such text is compared by its terms, hashtags and places.
        unknown = np.array(foreign)
        heard = counts * (~unknown[rows] | table.travels[columns])
        spans = pairwise(accumulate(sizes, initial=0))
        meaning = word_meaning = unit(
            np.array([heard[a:b] @ table.vectors[columns[a:b]] for a, b in spans])
        )
        if self._encoder:
            leads = [f"{text.title}\n{text.body[:LEAD_CHARACTERS]}".strip() for text in texts]
            meaning = self._encoder.encode(leads)
            if not self._multilingual:
                meaning[unknown] = 0

        placed = table.places[columns] > 0
        weights = counts * table.weights[columns]
        weighted = summed(
            np.concatenate([rows, rows[placed]]),
            np.concatenate([table.terms[columns], table.places[columns][placed]]),
            np.concatenate([weights, weights[placed] * np.float32(PLACE_WEIGHT)]),
            len(texts),
        )
        profiles = [
            Profile(
                meaning[row].copy(),
                terms,
                sums / np.sqrt(sums @ sums),
                Tally(text.time, text.time, 1, text.time, text.post, foreign[row], sizes[row]),
                (text.key,),
            )
            for row, (text, (terms, sums)) in enumerate(zip(texts, weighted, strict=True))
        ]
        return Profiled(profiles, words, word_meaning)

    def has_signature(self, other: Floats) -> bool:
        return other.shape == self.signature.shape and float(other @ self.signature) > SAME_VECTOR


class _WordTable:
    """Remembers each word's vector, term and weight, and starts afresh when it is full."""

    def __init__(self) -> None:
        self._source = word_vectors()
        self._clear(REMEMBERED_WORDS)

    def _clear(self, room: int) -> None:
        self._row: dict[str, int] = {}
        self.vectors = np.zeros((room, WordVectors.dimensions), np.float32)
        self.terms = np.zeros(room, np.int64)
        self.places = np.zeros(room, np.int64)
        self.weights = np.zeros(room, np.float32)
        self.travels = np.zeros(room, np.bool_)

    def rows(self, words: list[str]) -> Ints:
        distinct = dict.fromkeys(words)
        new = [word for word in distinct if word not in self._row]
        if len(self._row) + len(new) > len(self.terms):
            self._clear(max(REMEMBERED_WORDS, len(distinct)))
            new = list(distinct)
        if new:
            self._add(new)
        return np.fromiter(map(self._row.__getitem__, words), np.int64, len(words))

    def _add(self, words: list[str]) -> None:
        known = vocabulary()
        at = slice(len(self._row), len(self._row) + len(words))
        self._row.update(zip(words, range(at.start, at.stop), strict=True))
        plain = [fold(word)[:LONGEST_WORD] for word in words]
        places = [known.places.get(word) for word in plain]
        vectors = self._source.of(plain)
        lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-3)
        rarity = np.array([known.rarity(word) for word in words])
        self.vectors[at] = vectors * np.sqrt(rarity / lengths)[:, None]
        self.weights[at] = np.sqrt(rarity * np.minimum(lengths, HEAVIEST_VECTOR))
        self.terms[at] = [digest(word) << 2 | known.channel(word) for word in words]
        self.places[at] = [digest(place) << 2 | Channel.PLACE if place else 0 for place in places]
        self.travels[at] = [
            bool(place) or (word[0] == "#" and word.isascii())
            for word, place in zip(words, places, strict=True)
        ]
