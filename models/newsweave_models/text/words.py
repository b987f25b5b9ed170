"""Splits text into the words that items are compared by."""

import re
import unicodedata
import zlib
from functools import lru_cache
from urllib.parse import unquote

# These start with plain characters and look behind afterwards, so `re` can skip to where they fit.
LINKS = re.compile(r"https?://\S+|pic(?<!\wpic)\.twitter\.com/\S+|RT(?<!\wRT) @\w+|-[LR][RSC]B-")
_POSSESSIVE = re.compile(r"'[sS]\b|’[sS]\b|,(?<=\d,)(?=\d{3})")
_INITIALS = re.compile(r"[A-Z](?<!\w[A-Z])\.(?:[A-Z]\.)+")
# `\w` leaves out the vowel signs of Indic and South-East Asian scripts, so their blocks are added.
_WORD = re.compile(r"\d+\.\d+|#?[\w\u0900-\u0963\u0966-\u0eff\u1000-\u1049\u1780-\u17d3]+")
_ASCII_WORD = re.compile(_WORD.pattern, re.ASCII)
TAG_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_IDEOGRAPHS = re.compile(r"[\u3400-\u9fff]+|[\u30a1-\u30ff]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_NO_SPACES = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
_ACCENTS = re.compile(r"[\u0300-\u036f\u064b-\u065f]")
_SLUG_WORD = re.compile(r"(?<![a-z0-9])[a-z]{2,}(?![a-z0-9])")
_FILE_ENDING = re.compile(r"\.\w{2,5}$")

STEM_LETTERS = 6
"""Cutting words short joins their inflections in any language, with no stemmer to choose."""


def split(text: str) -> list[str]:
    """The words of a text in lower case. A hashtag keeps its `#`, and gives its parts too."""
    text = _POSSESSIVE.sub("", LINKS.sub(" ", text))
    text = _INITIALS.sub(lambda match: match[0].replace(".", "") + " ", text)
    extra: list[str] = []
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        extra += _runs(_IDEOGRAPHS, text, 2) + _runs(_UNSPACED, text, 5)
        text = _NO_SPACES.sub(" ", text)
    if "#" in text:
        for tag in re.findall(r"#(\w+)", text):
            if tag.isascii() and len(parts := TAG_PART.findall(tag)) > 1:
                extra += [part.lower() for part in parts]
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower()) + extra


def _runs(script: re.Pattern[str], text: str, length: int) -> list[str]:
    """Overlapping pieces stand in for words in scripts that have no spaces."""
    return [
        run[start : start + length]
        for run in script.findall(text)
        for start in range(max(1, len(run) - length + 1))
    ]


def slug(url: str) -> list[str]:
    """The words in an address. They often hold what a cut-off headline lost."""
    path = _FILE_ENDING.sub("", unquote(url).lower().partition("?")[0].partition("#")[0])
    longest = max((_SLUG_WORD.findall(part) for part in path.split("/")[3:]), key=len, default=[])
    return longest if len(longest) > 2 else []


def fold(word: str) -> str:
    """A word without its accents or `#`."""
    word = word.removeprefix("#")
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def stem(word: str) -> str:
    folded = fold(word)
    if (word.startswith("#") and len(folded) > 2 * STEM_LETTERS) or folded[:1].isdigit():
        return folded
    return (folded.removesuffix("s") if len(folded) > 3 else folded)[:STEM_LETTERS]


@lru_cache(1 << 16)
def digest(word: str) -> int:
    """A 30-bit number for a word's stem, the same on every machine."""
    return zlib.crc32(stem(word).encode()) >> 2
