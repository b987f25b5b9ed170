"""How rare each English word is in news, and which words are names, numbers or places."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path

import orjson

from newsweave_models.text.words import fold, split, stem

SHIPPED = Path(__file__).parents[1] / "weights" / "vocabulary.json"

FOREIGN_BELOW = 0.5
"""Text with a smaller share of English words than this may be in another language."""


class Channel(IntEnum):
    """The kinds of term. A term's id carries its channel in the lowest two bits."""

    WORD = 0
    NAME = 1
    NUMBER = 2
    PLACE = 3


class Vocabulary:
    def __init__(self) -> None:
        table = orjson.loads(SHIPPED.read_bytes())
        self._stories: int = table["stories"]
        self._spread: dict[str, int] = table["spread"]
        self.common = frozenset(table["common"])
        self._common_stems = frozenset(map(stem, self.common))
        lines = Path(__file__).with_name("places.txt").read_text().splitlines()
        rows = [line.split() for line in lines if not line.startswith("#")]
        self.places = {word: row[0] for row in rows for word in row}

    def rarity(self, word: str) -> float:
        """Counts stories and not items, so a word that fills one big story is still rare."""
        return math.log((self._stories + 10) / (2 + self._spread.get(stem(word), 0)))

    def channel(self, word: str) -> Channel:
        if fold(word)[:1].isdigit():
            return Channel.NUMBER
        return Channel.WORD if stem(word) in self._common_stems else Channel.NAME

    @cached_property
    def foreign_stop_words(self) -> frozenset[str]:
        import stopwordsiso

        words = stopwordsiso.stopwords(stopwordsiso.langs() - {"en"})
        return frozenset(words - self.places.keys())

    def is_foreign(self, words: list[str]) -> bool:
        """Whether a text is not English. A headline made of names alone counts as English."""
        plain = [word for word in words if word[0] != "#" and not word[0].isdigit()]
        # Words of a letter or two are shared by too many languages to speak for English.
        english = sum(len(word) > 2 and word in self.common for word in plain)
        others = [word for word in plain if word not in self.common]
        if english >= FOREIGN_BELOW * (english + len(others)):
            return False
        # Most single letters are a stop word somewhere, and English headlines have initials.
        signs = sum(
            not word.isascii() or (word in self.foreign_stop_words and len(word) > 1)
            for word in others
        )
        unheard = sum(stem(word) not in self._spread for word in others)
        return signs > english or (english == 0 and unheard >= 4)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def build(headlines: Iterable[tuple[str, str]], prose: Iterable[str]) -> bytes:
    """Count the table from (story, headline) pairs and from English running text."""
    stems: defaultdict[str, set[str]] = defaultdict(set)
    lower: Counter[str] = Counter()
    upper: Counter[str] = Counter()

    def count_case(text: str) -> None:
        # Only a word that follows a lower-case word shows whether it takes a capital.
        for word in set(re.findall(r"(?<=[a-z] )[A-Za-z]+\b", text)):
            (lower if word.islower() else upper)[word.lower()] += 1

    for story, headline in headlines:
        stems[story].update(map(stem, split(headline)))
        if sum(word.islower() for word in headline.split()) > len(headline.split()) / 2:
            count_case(headline)
    for text in prose:
        count_case(text)
    spread = Counter(term for terms in stems.values() for term in terms)
    # Quoted names and phrases bring in a few foreign particles, far less often than English ones.
    least = {1: 500, 2: 150, 3: 12}
    table = {
        "stories": len(stems),
        "spread": {term: count for term, count in spread.items() if count > 1},
        "common": sorted(w for w, n in lower.items() if n >= max(least.get(len(w), 3), upper[w])),
    }
    return orjson.dumps(table, option=orjson.OPT_SORT_KEYS)
