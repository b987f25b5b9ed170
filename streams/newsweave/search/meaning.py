"""Finds items whose vectors, from the store's own encoder, are near a query's."""

import threading

import sqlalchemy as sa

from newsweave.embedded import chosen_encoder, refuse_other_vectors
from newsweave.search import index
from newsweave.search.entries import Question
from newsweave.search.query import Or, wanted
from newsweave.search.vectors import Vectors
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave_models.linking.profiler import Profiler, Text
from newsweave_models.text.vocabulary import vocabulary
from newsweave_models.text.words import split

RELATED = 0.4
"""The least cosine of a result."""
_WORD_MATCHES = 1_000


class Meaning:
    def __init__(self, settings: Settings, store: Store) -> None:
        choice = chosen_encoder(settings, store)
        self._multilingual = choice.multilingual
        self._profiler = Profiler(choice.load(settings.models), choice.multilingual)
        refuse_other_vectors(store, choice.name, self._profiler, choice.multilingual)
        self._lock = threading.Lock()
        self._desks: dict[str, Vectors] = {}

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
        if having or self._means_something(connection, question, text):
            with self._lock:
                [profile] = self._profiler.read([Text(0, text, "", None, 0, False)]).profiles
            vectors = self.vectors(connection, question.desk)
            found |= vectors.near(question, profile.meaning, RELATED)
        return sorted(found.items(), reverse=True)

    def _means_something(self, connection: sa.Connection, question: Question, text: str) -> bool:
        """An encoder puts gibberish near other odd strings, so some word must be real."""
        known = vocabulary()
        if self._multilingual or any(w in known.common or w in known.places for w in split(text)):
            return True
        any_word = Question(question.desk, Or(tuple(wanted(question.query))))
        return bool(index.matches(connection, any_word, 1, scored=False))
