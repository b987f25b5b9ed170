"""What the full-text index holds: digests of words and of the labels that filters ask for.

A digest is the same in every database's tokeniser, has no syntax in it, and leaves no readable
word in the index. Each starts with a digest of the desk, so a desk searches only its own.
"""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

from newsweave.search.words import words

Stored = Mapping[Any, Any]
"""A row of the items table."""

LABELS_AN_ITEM = 4
EVERY_ITEM = "every item"
"""A label for `NOT word` to subtract from."""

_DIGEST_BYTES = 5
"""Among a million different words, a query's word meets a false twin once in a million."""
_REMEMBERED_PIECES = 100_000
_LONGEST_REMEMBERED = 30


def _digest(word: str) -> str:
    return " " + blake2b(word.encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


class _Digests(dict[str, str]):
    """Of each piece of text between spaces. Most have been seen, and cost one look-up."""

    def __missing__(self, piece: str) -> str:
        digests = "".join(map(_of_word.__getitem__, words(piece)))
        return _remember(self, piece, digests)


class _WordDigests(dict[str, str]):
    def __missing__(self, word: str) -> str:
        return _remember(self, word, _digest(word))


def _remember(table: dict[str, str], text: str, digests: str) -> str:
    if len(table) >= _REMEMBERED_PIECES:
        table.clear()
    if len(text) <= _LONGEST_REMEMBERED:
        table[text] = digests
    return digests


_of_piece, _of_word = _Digests(), _WordDigests()


class Terms:
    """Each method gives terms with a space before each."""

    def __init__(self, desk: str) -> None:
        # PostgreSQL would read a term that began with digits as a number and a word.
        self._prefix = f" d{_of_word[desk][1:5]}"

    def of_words(self, found: Iterable[str]) -> str:
        """A label has a space in it, so it is never taken for a word."""
        return "".join(map(_of_word.__getitem__, found)).replace(" ", self._prefix)

    def of_text(self, text: str) -> str:
        return "".join(map(_of_piece.__getitem__, text.split())).replace(" ", self._prefix)


def labels(source: str | None, language: str | None, stance: int | None) -> list[str]:
    named = {"source": source, "language": language, "stance": stance}
    return [f"{name} {value}" for name, value in named.items() if value is not None]


def labels_of(item: Stored) -> list[str]:
    """An item in `en-gb` is also in `en`."""
    language, outlet = item["language"], item["outlet"]
    own = labels(None if outlet == f"item {item['id']}" else outlet, language, item["stance"])
    if language and "-" in language:
        own += labels(None, language.partition("-")[0], None)
    return own


def texts(desk: str, title: str, text: str) -> tuple[str, str]:
    terms = Terms(desk)
    return terms.of_text(title), terms.of_text(text)


def document(item: Stored) -> dict[str, str]:
    """An item may bring its `texts` with it, as `searched`."""
    title, body = item.get("searched") or texts(item["desk"], item["title"], item["text"])
    own = Terms(item["desk"]).of_words([EVERY_ITEM, *labels_of(item)])
    return {"title": title, "body": body, "labels": own}
