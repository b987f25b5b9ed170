"""Finds items whose vectors, from the store's own encoder, are near a query's."""

import threading

import sqlalchemy as sa

from newsweave.inference.opening import open_encoder
from newsweave.search import index
from newsweave.search.entries import Question, entries
from newsweave.search.query import Or, Phrase
from newsweave.search.vectors import Vectors
from newsweave.search.words import words
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.store.encoder import chosen_encoder, refuse_other_vectors
from newsweave.store.statements import where_in
from newsweave.store.tags import entry_is_tagged
from newsweave_models.linking.profiler import Profiler, Text
from newsweave_models.text.vocabulary import vocabulary
from newsweave_models.text.words import split

RELATED = 0.4
"""The least cosine of a result. Below it, most headlines that each of the three encoders found
for a dozen trial queries were on another subject."""
SURELY_RELATED = 0.55
"""The multilingual encoder put gibberish at up to 0.5 from a headline."""
_TELLING = 2.0
"""A word less rare than this, such as "the" or "what", cannot vouch for a query."""
_WORD_MATCHES = 1_000


class Meaning:
    def __init__(self, settings: Settings, store: Store) -> None:
        choice = chosen_encoder(settings, store)
        self._multilingual = choice.multilingual
        self._profiler = Profiler(open_encoder(settings, choice), choice.multilingual)
        refuse_other_vectors(store, choice.name, self._profiler, choice.multilingual)
        self._lock = threading.Lock()
        self._desks: dict[str, Vectors] = {}

    def has(self, desk: str) -> bool:
        return desk in self._desks

    def vectors(self, connection: sa.Connection, desk: str) -> Vectors:
        with self._lock:
            if desk not in self._desks:
                self._desks[desk] = Vectors(desk, len(self._profiler.signature))
        self._desks[desk].catch_up(connection)
        return self._desks[desk]

    def matches(
        self, connection: sa.Connection, question: Question, text: str
    ) -> list[tuple[int, float]]:
        """The key and score of each related item, newest first."""
        # An item with all the words is related, even if the encoder does not know its language
        # or read only its start.
        having = index.matches(connection, question, _WORD_MATCHES, scored=False)
        found = {key: RELATED for key, _ in having}
        # An encoder puts gibberish near other odd strings. A multilingual one may yet know a word
        # that is neither English nor in the store.
        real = bool(having) or _has_a_real_word(connection, question.desk, text)
        if real or self._multilingual:
            with self._lock:
                [profile] = self._profiler.read([Text(0, text, "", None, 0, False)]).profiles
            vectors = self.vectors(connection, question.desk)
            found |= vectors.near(question, profile.meaning, RELATED if real else SURELY_RELATED)
        if question.watchlist is not None:
            tagged = sa.select(entries.c.key).where(entry_is_tagged(entries.c.key, question))
            rows = where_in(connection, tagged, entries.c.key, found)
            found = {row.key: found[row.key] for row in rows}
        return sorted(found.items(), reverse=True)


def _has_a_real_word(connection: sa.Connection, desk: str, text: str) -> bool:
    known = vocabulary()
    telling = [word for word in split(text) if known.rarity(word) >= _TELLING]
    if any(word in known.common or word in known.places for word in telling):
        return True
    phrases = tuple(Phrase(tuple(found)) for found in map(words, telling) if found)
    return bool(phrases and index.matches(connection, Question(desk, Or(phrases)), 1, scored=False))
