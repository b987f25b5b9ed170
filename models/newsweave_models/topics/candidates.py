"""The sentences that could tell some days, and what is known of each word in them."""

import numpy as np
import scipy

from newsweave_models.arrays import Ints
from newsweave_models.text.words import stem
from newsweave_models.topics.days import Features
from newsweave_models.topics.evidence import Evidence, Tie
from newsweave_models.topics.mentions import MONTHS, WEEKDAYS
from newsweave_models.topics.relevance import Doubles

_CALENDAR = frozenset(
    stem(word.lower()) for word in (*MONTHS, *WEEKDAYS, "yesterday", "today", "tonight", "week")
)
_RECENT_DAYS = 7
_DAYS_A_TERM = 1 << 22
"""More than there are ordinal days, so a term and a day fit in one number."""


class Candidates:
    """A candidate is a sentence on one day. A use is a term on one day."""

    def __init__(self, evidence: Evidence, days: Ints) -> None:
        """`days` are places among the evidence's days."""
        self.evidence = evidence
        height, width = evidence.table.words.shape
        chosen = np.isin(evidence.day, days)
        pairs = evidence.day[chosen] * height + evidence.sentence[chosen]
        pairs, which = np.unique(pairs, return_inverse=True)
        self.day, self.sentence = np.divmod(pairs, height)
        self.ties = np.zeros((len(pairs), len(Tie)), np.bool_)
        self.ties[which, evidence.kind[chosen]] = True

        words = evidence.table.words[self.sentence]
        uses = np.repeat(self.day, np.diff(words.indptr)) * width + words.indices
        uses, which = np.unique(uses, return_inverse=True)
        self.use_day, self.use_term = np.divmod(uses, width)
        self.uses = scipy.sparse.csr_array(
            (words.data, which, words.indptr), (len(pairs), len(uses))
        )
        """A row a candidate."""

    def word_features(self, sentences: int | Ints) -> Features:
        """A value for each use, given how many sentences its day is told in."""
        evidence, table, term = self.evidence, self.evidence.table, self.use_term
        weights: Doubles = evidence.weight[self.sentence, None] * self.ties
        weights[:, Tie.BODY] *= 2 / np.sqrt(evidence.place[self.sentence] + 3)
        weights[:, Tie.LISTED] = self.ties[:, Tie.LISTED] * evidence.listed_weight[self.sentence]
        weights = np.column_stack([weights, weights.max(axis=1)])
        counts = self.uses.T @ weights
        features = {}
        for column, name in enumerate([*(tie.name.lower() for tie in Tie), "any"]):
            total = np.bincount(self.day, weights[:, column])[self.use_day]
            features[f"count: {name}"] = np.log1p(counts[:, column])
            features[f"share: {name}"] = np.sqrt(counts[:, column] / (total + 1))

        overall = (evidence.about @ table.words)[term]
        return (
            features
            | self._over_time()
            | {
                "sentences": np.log(np.full(len(term), sentences)),
                "size of the day": np.log1p(total),
                "in the topic": np.log((overall + 0.5) / (evidence.about.sum() + 1)),
                "in leads": np.log1p((evidence.about * (evidence.place <= 1)) @ table.words)[term],
                "peculiar to the day": np.log((counts[:, -1] + 0.1) / (overall + 1)),
                "number": table.numeric[term] * 1.0,
                "calendar": np.array([each in _CALENDAR for each in table.terms], np.float64)[term],
                "name": table.capitalised[term],
                "keyword": table.in_keyword[term] * 1.0,
            }
        )

    def _over_time(self) -> Features:
        """How much each use's term was written before its day, and after."""
        evidence = self.evidence
        # Sentences are in time order, so these come sorted by term and day.
        words = evidence.table.words.tocsc()
        terms = np.repeat(np.arange(words.shape[1]), np.diff(words.indptr))
        keys = terms * _DAYS_A_TERM + evidence.published[words.indices]
        sums = np.append(0, np.cumsum(evidence.about[words.indices]))
        day = np.abs(evidence.days)[self.use_day]
        start, recent, then, settled, end = (
            sums[np.searchsorted(keys, self.use_term * _DAYS_A_TERM + each)]
            for each in (0, day - _RECENT_DAYS, day, day + 3, _DAYS_A_TERM)
        )
        return {
            "before": np.log1p(then - start),
            "just before": np.log1p(then - recent),
            "after": np.log1p(end - settled),
        }
