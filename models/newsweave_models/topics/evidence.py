"""Ties each sentence of a topic to the days that it may tell of."""

from collections.abc import Iterator, Sequence
from datetime import date
from enum import IntEnum
from itertools import groupby
from operator import attrgetter

import numpy as np
import scipy

from newsweave_models.arrays import Ints
from newsweave_models.topics.mentions import Form, Mention
from newsweave_models.topics.passages import OPENING_SENTENCES, Passage, Source, passages
from newsweave_models.topics.relevance import Doubles, relevance, unit_rows
from newsweave_models.topics.table import Table
from newsweave_models.topics.tidying import tidy

FRESH_DAYS = 2
"""A sentence that is published later than this after a day looks back on it."""
_FOCUS_DAYS = 6
_FOCUS_SENTENCES = 2
_SAME_HAPPENING = 0.15
"""The cosine at which a sentence that names only a month is taken to be about one of its days."""
_WITH_KEYWORD = 0.6
_LISTED = 4
"""A chronology seldom repeats its subject's name, so its sentences weigh this much more."""


class Tie(IntEnum):
    FRESH = 0
    FRESH_ASIDE = 1
    LATER = 2
    LATER_ASIDE = 3
    LISTED = 4
    """It stands under the day in a chronology."""
    MONTH = 5
    AHEAD = 6
    LEAD = 7
    """It opens a report of the day."""
    BODY = 8
    FOLLOWS = 9
    """The sentence before it names the day."""


class Evidence:
    def __init__(self, sources: Sequence[Source], keywords: Sequence[str]) -> None:
        self.sources = sources
        self.passages = found = passages(sources, keywords)
        self.table = table = Table([each.text for each in found], keywords)
        self.source = np.array([each.source for each in found], np.int64)
        self.place = np.array([each.place for each in found], np.int64)
        self.published = np.array([each.day for each in sources], np.int64)[self.source]
        self.has_keyword = table.keywords.any(axis=1)
        self.about, akin = relevance(sources, table, self.source, self.place)
        """How far each sentence's item is about the topic, from 0 to 1."""
        self.weight = np.maximum(self.about, _WITH_KEYWORD * akin * self.has_keyword)
        self.listed_weight = np.minimum(_LISTED * self.weight, 1)
        self.rarity: Doubles = np.log((1 + self.about.sum()) / (0.5 + self.about @ table.words))
        """Of each term, within the topic."""

        ties = np.array(list(_ties(sources, found)), np.int64).reshape(-1, 3)
        self.sentence, days, self.kind = self._months_settled(ties).T
        self.days, self.day = np.unique(days, return_inverse=True)
        """Each tie's `day` is a place in `days`. There, minus its first day stands for a month."""

    def text(self, sentence: int) -> str:
        """As a reader sees it."""
        passage = self.passages[sentence]
        source = self.sources[passage.source]
        own_title = passage.place == 0 and source.title
        return tidy(passage.text, source.title if own_title else source.text)

    def vectors(self, rows: Ints, sentences: Ints, height: int) -> "scipy.sparse.csr_array":
        """The words of some groups of sentences. `rows` has the group of each."""
        shape = height, len(self.passages)
        counts = scipy.sparse.csr_array((self.weight[sentences], (rows, sentences)), shape=shape)
        return unit_rows((counts @ self.table.words).log1p(), self.rarity)

    def _months_settled(self, ties: Ints) -> Ints:
        """Move each mention of a month to the day of it that it resembles.

        Where there is none, a mention in passing is dropped, and the rest stay with the month.
        """
        sentence, day, kind = ties.T
        vague, told = np.flatnonzero(day < 0), (day > 0) & (kind != Tie.BODY)
        days, rows = np.unique(day[told], return_inverse=True)
        of_days = self.vectors(rows, sentence[told], len(days))
        for month in np.unique(-day[vague]).tolist():
            its = vague[day[vague] == -month]
            end = month + 32 - date.fromordinal(month + 31).day
            first, last = np.searchsorted(days, [month, end])
            if first < last:
                own = unit_rows(self.table.words[sentence[its]], self.rarity)
                cosines = (own @ of_days[first:last].T).toarray()
                close = cosines.max(axis=1) >= _SAME_HAPPENING
                day[its[close]] = days[first + cosines.argmax(axis=1)[close]]
        kept = (day > 0) | (kind == Tie.MONTH)
        kind[kind < 0] = Tie.MONTH
        return ties.compress(kept, axis=0)


def _ties(sources: Sequence[Source], found: list[Passage]) -> Iterator[tuple[int, int, int]]:
    """A sentence, a day and a kind. The kind of a month that is named in passing is -1."""
    number = 0
    for source, group in groupby(found, attrgetter("source")):
        its, published = list(group), sources[source].day
        focus, named, named_at = _focus(its, published), 0, 0
        for passage in its:
            main = 0
            for mention in set(passage.mentions):
                if mention.form != Form.MONTH:
                    yield number, mention.day, _kind(mention, published)
                elif mention.day <= published - date.fromordinal(published).day:
                    yield number, -mention.day, Tie.MONTH if mention.main else -1
                else:
                    continue
                if mention.main and main != focus:
                    main = -1 if mention.form == Form.MONTH else mention.day
            if main > 0:
                named, named_at = main, passage.place
            follows = not main and named not in (0, focus) and passage.place == named_at + 1
            if follows:
                yield number, named, Tie.FOLLOWS
            if main in (0, focus) and passage.place <= OPENING_SENTENCES:
                yield number, focus, Tie.LEAD if passage.place <= 1 else Tie.BODY
            number += 1


def _focus(its: list[Passage], published: int) -> int:
    """The day that an item reports on."""
    days = (
        mention.day
        for passage in its[: _FOCUS_SENTENCES + 1]
        if passage.place <= _FOCUS_SENTENCES
        for mention in passage.mentions
        if mention.main and mention.form != Form.MONTH and published - mention.day <= _FOCUS_DAYS
    )
    return next(days, published)


def _kind(mention: Mention, published: int) -> Tie:
    if mention.form == Form.HEADING:
        return Tie.LISTED
    if mention.day > published:
        return Tie.AHEAD
    if published - mention.day <= FRESH_DAYS:
        return Tie.FRESH if mention.main else Tie.FRESH_ASIDE
    return Tie.LATER if mention.main else Tie.LATER_ASIDE
