"""What an analyst has said of a watchlist's terms: those that belong, and those that do not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.errors import InputError
from newsweave.reading.text import one_line
from newsweave.search.query import Phrase, parse, wanted
from newsweave.search.words import words
from newsweave.store import statements
from newsweave.store.schema import rejected_terms
from newsweave.watchlists.definition import MOST_TERMS, phrase
from newsweave.watchlists.saved import Watchlists

_OPERAND = re.compile(r'["“”]([^"“”]+)["“”]|([^\s()"“”]+)')


class Choices(NamedTuple):
    seeds: list[str]
    rejected: list[str]


def choices(saved: Watchlists, name: str) -> Choices:
    definition = saved.definition(name)
    seeds, rejected = list(definition.terms), _rejected(saved, name)
    if definition.query:
        # The parsed phrases are folded and singular, and a log has them as they are typed.
        favoured = set(wanted(parse(definition.query))) - set(map(phrase, rejected))
        typed = (quoted or word for quoted, word in _OPERAND.findall(definition.query))
        seeds += [text for text in typed if Phrase(tuple(words(text))) in favoured]
    return Choices(seeds, rejected)


def decide(saved: Watchlists, name: str, accept: Sequence[str], reject: Sequence[str]) -> Choices:
    """An accepted term joins the watchlist, and a rejected one leaves it. The last word holds."""
    accepted = set(map(phrase, accept))
    if both := [term for term in reject if phrase(term) in accepted]:
        raise InputError(f"{both[0]!r} cannot be both accepted and rejected")
    saved.change_terms(name, accept, reject)
    rejected = {phrase(term): one_line(term) for term in [*_rejected(saved, name), *reject]}
    if len(rejected) > MOST_TERMS:
        raise InputError(f"a watchlist may have {MOST_TERMS:,} rejected terms at most")
    own = saved.get(name).key
    saved.connection.execute(rejected_terms.delete().where(rejected_terms.c.watchlist == own))
    terms = {term for same, term in rejected.items() if same not in accepted}
    rows = [{"watchlist": own, "term": term} for term in terms]
    statements.insert(saved.connection, rejected_terms, rows)
    return choices(saved, name)


def _rejected(saved: Watchlists, name: str) -> list[str]:
    query = sa.select(rejected_terms.c.term).order_by(rejected_terms.c.term)
    query = query.where(rejected_terms.c.watchlist == saved.get(name).key)
    return list(saved.connection.scalars(query))
