"""What a watchlist looks for: items that match its query, or have any of its terms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from newsweave.errors import InputError
from newsweave.reading.text import one_line
from newsweave.search.query import Phrase, Query, parse
from newsweave.search.words import words

MOST_TERMS = 50_000
MOST_TERM_CHARACTERS = 200
_NAME = re.compile(r"[^\s/\\.][^/\\]{0,99}")


@dataclass(frozen=True, slots=True)
class Definition:
    query: str | None = None
    terms: Sequence[str] = ()

    @classmethod
    def checked(cls, query: str | None, terms: Iterable[str]) -> "Definition":
        """Of terms that search takes for the same words, the first is kept."""
        distinct: dict[Phrase, str] = {}
        for term in map(one_line, terms):
            distinct.setdefault(phrase(term), term)
        if len(distinct) > MOST_TERMS:
            raise InputError(f"a watchlist may have {MOST_TERMS:,} terms at most")
        if query is not None:
            parse(query := one_line(query))
        elif not distinct:
            raise InputError("a watchlist needs a query or some terms")
        return cls(query, list(distinct.values()))

    def clauses(self, start: int = 0, stop: int | None = None) -> list[Query]:
        """An item matches if any of these does. New terms go at the end."""
        queries = [self.query] if self.query else []
        texts = list(enumerate([*queries, *self.terms]))[start:stop]
        return [parse(text) if at < len(queries) else phrase(text) for at, text in texts]

    def __len__(self) -> int:
        return bool(self.query) + len(self.terms)


def phrase(term: str) -> Phrase:
    """A term has no operators. It matches as it would between quotes in a search."""
    if len(term) > MOST_TERM_CHARACTERS:
        raise InputError(f"the term {term[:40]!r}... is over {MOST_TERM_CHARACTERS} characters")
    if not (found := words(term)):
        raise InputError(f"the term {term!r} has no words; punctuation is not matched")
    return Phrase(tuple(found))


def check_name(name: str) -> None:
    """A name is one segment of an address, and the subject of a mail."""
    if not _NAME.fullmatch(name) or one_line(name) != name:
        raise InputError(
            "a watchlist's name has 1 to 100 characters on one line, with no slash, "
            "no dot at the start and no spare spaces"
        )
