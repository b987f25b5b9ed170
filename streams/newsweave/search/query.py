"""Parses a query into a tree. Whatever cannot be an operator where it stands is text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from newsweave.errors import InputError
from newsweave.search.words import words

MAX_QUERY_CHARS = 1_000
MAX_QUERY_DEPTH = 8
"""A level can take nine of the hundred places on the stack of FTS5's own parser."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """One word, or several in a row, as `words` gives them."""

    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Query", ...]


Query = Phrase | Not | And | Or

_QUOTES = '"“”„«»＂'
_TOKEN = re.compile(
    # A minus inside a word is a hyphen, and one before a digit is a sign.
    rf"(?P<minus>(?<![^\s(])-(?=[^\W\d]|[({_QUOTES}]|[^\s\x00-\x7f]))"
    rf"|[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|[()]|[^\s(){_QUOTES}]+"
)
_OPERATORS = ("AND", "OR", "NOT")
_MINUS = "-"


def check_length(text: str) -> None:
    if len(text) > MAX_QUERY_CHARS:
        raise InputError(f"the query is longer than the limit of {MAX_QUERY_CHARS:,} characters")


def parse(text: str) -> Query:
    check_length(text)
    levels: list[list[Query | str]] = [[]]
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "(":
            if len(levels) > MAX_QUERY_DEPTH:
                raise InputError(
                    f"the query is nested deeper than the limit of {MAX_QUERY_DEPTH} parentheses"
                )
            levels.append([])
        elif token == ")" and len(levels) > 1:
            group = _combine(levels.pop())
            _append(levels[-1], group)
        elif match["minus"] or token in _OPERATORS:
            levels[-1].append(token)
        else:
            found = words(token)
            _append(levels[-1], Phrase(tuple(found)) if found else None)
    # A parenthesis that was never closed is punctuation.
    return _required(_combine([entry for level in levels for entry in level]))


def plain(text: str) -> Query:
    """All the words of a text that has no operators."""
    check_length(text)
    phrases = [Phrase(tuple(found)) for found in map(words, text.split()) if found]
    return _required(_joined(And, phrases) if phrases else None)


def wanted(query: Query, negated: bool = False) -> Iterator[Phrase]:
    """The phrases that count in an item's favour."""
    if isinstance(query, Not):
        yield from wanted(query.part, not negated)
    elif not isinstance(query, Phrase):
        for part in query.parts:
            yield from wanted(part, negated)
    elif not negated:
        yield query


def _required(query: Query | None) -> Query:
    if query is None:
        raise InputError("the query has no words to search for; punctuation is not searched")
    return query


def _append(level: list[Query | str], operand: Query | None) -> None:
    """A minus goes with its operand, even one that came to nothing."""
    if level[-1:] == [_MINUS]:
        level.pop()
        operand = operand and _negated(operand)
    if operand:
        level.append(operand)


def _combine(entries: list[Query | str]) -> Query | None:
    """NOT binds tightest, then AND, then OR. Reading backwards shows which have an operand."""
    branches: list[list[Query]] = [[]]
    has_operand = False
    for at, entry in reversed(list(enumerate(entries))):
        if entry == _MINUS:
            continue
        if entry == "NOT" and has_operand:
            branches[-1][0] = _negated(branches[-1][0])
        elif entry in ("AND", "OR") and has_operand and any(e != _MINUS for e in entries[:at]):
            has_operand = False
            if entry == "OR":
                branches.append([])
        else:
            branches[-1].insert(0, Phrase((entry.lower(),)) if isinstance(entry, str) else entry)
            has_operand = True
    return _joined(Or, (_joined(And, each) for each in branches[::-1])) if has_operand else None


def _negated(query: Query) -> Query:
    return query.part if isinstance(query, Not) else Not(query)


def _joined(kind: type[And | Or], parts: Iterable[Query]) -> Query:
    distinct = tuple(dict.fromkeys(parts))
    return kind(distinct) if len(distinct) > 1 else distinct[0]
