"""A topic's sentences as a matrix of terms."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import scipy

from newsweave_models.arrays import Ints
from newsweave_models.text.words import split, stem

_SILENT = " "
"""Marks a function word, which counts only as part of a keyword."""


@cache
def _function_words() -> frozenset[str]:
    lines = Path(__file__).with_name("function_words.txt").read_text().splitlines()
    return frozenset(" ".join(lines[1:]).split())


def terms_of(text: str) -> list[str]:
    silent = _function_words()
    if text.isascii() and text.isalpha():
        # "WHO" and "US" are names.
        word = text.lower()
        return [_SILENT + word if word in silent and text[1:] == word[1:] else stem(word)]
    return [_SILENT + word if word in silent else stem(word) for word in split(text)]


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number


class Table:
    def __init__(self, texts: Sequence[str], keywords: Sequence[str]) -> None:
        # Each distinct piece of text between spaces is read once.
        pieces, terms = _Numbering(), _Numbering()
        cut = [text.split() for text in texts]
        which = np.fromiter(map(pieces.__getitem__, chain.from_iterable(cut)), np.int64)
        tokens, origin = _joined([[terms[t] for t in terms_of(piece)] for piece in pieces], which)
        rows = np.repeat(np.arange(len(texts)), list(map(len, cut)))[origin]
        self.terms = list(terms)
        self.numeric = np.array([term[:1].isdigit() for term in terms], np.bool_)

        self.keywords = np.zeros((len(texts), len(keywords)), np.bool_)
        """Which sentences have each keyword."""
        self.in_keyword = np.zeros(len(terms), np.bool_)
        for column, keyword in enumerate(keywords):
            for spelling in keyword, keyword.upper():
                phrase = [terms.get(t, -1) for piece in spelling.split() for t in terms_of(piece)]
                if phrase and min(phrase) >= 0:
                    self.keywords[rows[_starts(tokens, phrase)], column] = True
                    self.in_keyword[phrase] = True

        capital = np.array([piece[0].isupper() for piece in pieces], np.bool_)[which[origin]]
        uses = np.bincount(tokens, minlength=len(terms))
        self.capitalised = np.bincount(tokens, capital, len(terms)) / uses
        """The share of each term's uses."""

        telling = np.array([not term.startswith(_SILENT) for term in terms], np.bool_)[tokens]
        rows, tokens = rows[telling], tokens[telling]
        self.lengths = np.bincount(rows, minlength=len(texts))
        """How many words each sentence has, other than function words."""
        ones = np.ones(len(rows), np.float32)
        self.words = scipy.sparse.csr_array((ones, (rows, tokens)), shape=(len(texts), len(terms)))
        """A row a sentence, with a one for each term that it has."""
        self.words.data[:] = 1


def _joined(lists: Sequence[Sequence[int]], which: Ints) -> tuple[Ints, Ints]:
    """The chosen lists end to end, and the choice that each value came from."""
    sizes = np.array(list(map(len, lists)), np.int64)
    flat, chosen = np.fromiter(chain.from_iterable(lists), np.int64), sizes[which]
    origin = np.repeat(np.arange(len(which)), chosen)
    offsets = (np.cumsum(sizes) - sizes)[which] - (np.cumsum(chosen) - chosen)
    return flat[offsets[origin] + np.arange(len(origin))], origin


def _starts(tokens: Ints, phrase: Sequence[int]) -> Ints:
    at = np.flatnonzero(tokens == phrase[0])
    at = at[at + len(phrase) <= len(tokens)]
    for offset, token in enumerate(phrase):
        at = at[tokens[at + offset] == token]
    return at
