"""A watchlist's topic timeline. Its tags stand in for a search, which is slow for many terms."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date

import sqlalchemy as sa

from newsweave.search.entries import Question, entries, time_of
from newsweave.search.query import Or, wanted
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.store.schema import items, tags
from newsweave.store.tags import of_tagged, tagged_ids
from newsweave.topics.finding import MOST_MATCHES, Found
from newsweave.topics.making import Gathered, Timelines
from newsweave.topics.request import MOST_KEYWORDS, Subject, TimelineRequest, spelled
from newsweave.watchlists.matching import Matcher
from newsweave.watchlists.saved import Watchlists
from newsweave_models.language.chat import Chat
from newsweave_models.topics.milestones import Shape

_KEYS = sa.select(entries.c.key).join_from(items, entries, entries.c.item == items.c.number)


@dataclass(slots=True)
class _Tagged(Found):
    watchlist: int = 0

    def matching(self, question: Question) -> list[tuple[int, float]]:
        within = tags.c.published.between(time_of(question.lowest), time_of(question.highest))
        ids = tagged_ids(self.watchlist).where(within).limit(MOST_MATCHES)
        return [(row.key, 0) for row in of_tagged(self.connection, self.desk, ids, _KEYS)]


class WatchlistTimelines(Timelines):
    def __init__(self, settings: Settings, store: Store, chat: Chat | None, name: str) -> None:
        super().__init__(settings, store, chat)
        self._name = name

    def gather(self, desk: str, request: TimelineRequest) -> Gathered:
        first, last = request.first or date.min, request.last or date.max
        shape = Shape(first.toordinal(), last.toordinal(), request.dates, request.sentences)
        with self._store.reading() as connection:
            saved, zone = Watchlists(connection, desk), self._settings.timezone or UTC
            tree, key = Or(tuple(saved.definition(self._name).clauses())), saved.get(self._name).key
            found = _Tagged(connection, desk, zone, shape.first, shape.last, watchlist=key)
            found.add_matches(tree)
        # Only so many keywords can favour a sentence, so they are those that the items use most.
        matcher, sources = Matcher(desk, {key: list(wanted(tree))}), found.sources
        uses = Counter(phrase for each in sources for phrase in matcher.find(each.title, each.text))
        commonest = sorted(uses, key=lambda phrase: (-uses[phrase], phrase.words))[:MOST_KEYWORDS]
        subject = Subject(self._name, tree, list(map(spelled, commonest)), exact=True)
        return Gathered(desk, subject, shape, sources, found.matches)
