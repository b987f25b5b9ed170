"""Splits items and queries into the words that they are matched by."""

import re
import unicodedata

from newsweave.search.plurals import singular

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces. Korean joins particles to its nouns.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\U00020000-\U0003ffff"
)
# What belongs to the character before: their marks, and the vowel and end of a Korean syllable.
_TRAILING = "\u1160-\u11ff\u3099\u309a" + "".join(
    mark
    for mark in map(chr, (*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)))
    if unicodedata.category(mark)[0] == "M"
)
_WORD = re.compile(rf"[{_UNSPACED}][{_TRAILING}]*|[^ .,'{_UNSPACED}]+")
_SILENT = re.compile(r"(?<=\w)'s(?![a-z0-9])|(?<=\d),(?=\d{3})")
_INITIALS = re.compile(r"(?<![a-z0-9.])[a-z](?:\.[a-z](?![a-z0-9]))+")
# Accents, Hebrew and Arabic vowel points, invisible joiners, and emoji styles and skin tones.
_DROPPED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d"
    "\u2060\u20e3\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]"
)
# Unicode does not take these apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "ʼ": "'"}
_REMEMBERED_CHARACTERS = 50_000


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character) == "So":
            folded = f" {character} "
        else:
            parts = unicodedata.normalize("NFKD", character).casefold()
            folded = "".join(map(_plain, _DROPPED.sub("", parts)))
        if len(self) < _REMEMBERED_CHARACTERS:
            self[code] = folded
        return folded


def _plain(character: str) -> str:
    kept = unicodedata.category(character)[0] in "LMN" or character in ".,'"
    return _PLAIN.get(character, character if kept else " ")


_FOLDING = _Folding()


def words(text: str) -> list[str]:
    """In lower case and the singular, with no accents or punctuation.

    An emoji is a word. So is each character of a script without spaces, where a phrase is
    therefore a substring.
    """
    if text.isascii() and text.isalnum():
        return [singular(text.lower())]
    text = _SILENT.sub("", text.translate(_FOLDING))
    text = _INITIALS.sub(lambda match: match[0].replace(".", ""), text)
    return [singular(word) if word.isascii() else word for word in _WORD.findall(text)]
