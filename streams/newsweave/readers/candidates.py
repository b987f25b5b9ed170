"""Widens a reader's shortlist to both sides of their subjects, or to more outlets."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from newsweave.readers.offers import Mask, Offer
from newsweave_models.arrays import Floats, Ints, unit
from newsweave_models.balance.clustering import sums
from newsweave_models.balance.leanings import leanings, regularity, sides
from newsweave_models.balance.reranking import WINDOW, Candidates, Tie
from newsweave_models.ranking.shortlisting import leaders

FAVOUR, DISFAVOUR = 0.5, 6.0
"""Logits for the side that a reader always takes on a subject, and against the other. More favour
would put any item that has a stance ahead of all that have none."""
FOCUS = 5.0
"""Logits for a typical item of a subject that the reader keeps coming back to."""
NEAR = 0.33
"""The least cosine between an item and a reader's clicks on a subject, for it to stand in."""
_NEAR_TRIED = 2000
_HEAVY_OUTLETS = 3
_BITS = np.array([1, 2, 4])


class Widened(NamedTuple):
    rows: Ints
    pool: Candidates
    two_sided: bool
    """Whether the reader's subjects have a left and a right to balance."""


def widen(offer: Offer, limit: int) -> Widened:
    cards = offer.cards
    clicked = offer.clicked[cards.known[offer.clicked]]
    # A new reader has all subjects.
    habit = np.bincount(cards.subject[clicked], minlength=len(cards.names)) + (not len(clicked))
    read = _read_events(offer, clicked)
    rows, near, two_sided = _gather(offer, clicked, habit, read > 0, limit)

    side, subject = sides(cards, rows), cards.subject[rows]
    tie = np.select(
        [
            _another_side(read[cards.event[rows]], side) & ~np.isin(rows, offer.passed),
            (habit[subject] > 0) & offer.unread[rows],
            (habit[subject] > 0) | np.isin(rows, near),
        ],
        [Tie.EVENT, Tie.SUBJECT, Tie.NEAR],
        Tie.NONE,
    )
    agreement = leanings(cards, clicked, offer.passed)[subject] * side.astype(np.float32)
    leaning = np.minimum(FAVOUR * agreement, DISFAVOUR * agreement)
    score = _scores(offer, rows) + FOCUS * regularity(cards, clicked)[subject] * cards.typical[rows]
    codes = (cards.outlet[rows], subject, cards.story[rows], cards.event[rows])
    pool = Candidates(side, *codes, tie, score, leaning, ~offer.unread[rows])
    return Widened(rows, pool, two_sided)


def _gather(
    offer: Offer, clicked: Ints, habit: Ints, cared: Mask, limit: int
) -> tuple[Ints, Ints, bool]:
    """All candidates, those that make up for a side in short supply, and whether both sides exist.

    Each side has `limit` events if it can, since an entry uses up at most one of them.
    """
    cards = offer.cards

    def best(rows: Ints) -> Ints:
        appeal = offer.standing[rows] + np.log1p(habit[cards.subject[rows]], dtype=np.float32)
        return leaders(cards, rows, appeal, limit + WINDOW)

    theirs = (offer.open & (habit > 0)[cards.subject]).nonzero()[0]
    side = sides(cards, theirs)
    foremost = offer.rows[np.argsort(-offer.scores, kind="stable")[: 2 * limit]]
    cared[cards.event[foremost]] = True
    siblings = (offer.open & cared[cards.event]).nonzero()[0]
    found, near = [offer.rows], [np.zeros(0, np.int64)]
    for wanted in -1, 1:
        own = theirs[side == wanted]
        unread = best(own[offer.unread[own]])
        found += [unread, best(siblings[sides(cards, siblings) == wanted])]
        if len(unread) < limit and side.any():
            near += [best(own), _near(offer, clicked, wanted, limit)]

    earlier = offer.before[offer.before >= 0]
    present = np.concatenate([side, *(sides(cards, rows) for rows in (earlier, *near))])
    if not (two_sided := bool(present.min(initial=0) < 0 < present.max(initial=0))):
        rest = theirs[offer.unread[theirs]]
        for outlet, _ in Counter(cards.outlet[foremost].tolist()).most_common(_HEAVY_OUTLETS):
            its = cards.outlet[rest] == outlet
            found.append(best(rest[its]))
            rest = rest[~its]
        found.append(best(rest))

    rows = np.unique(np.concatenate(found + near))
    return rows[cards.key[rows].argsort()], np.concatenate(near), two_sided


def _read_events(offer: Offer, clicked: Ints) -> Ints:
    """By an event's code, a bit for each of left, neither and right that the reader has read."""
    read = np.zeros(len(offer.cards.names), np.int64)
    np.bitwise_or.at(read, offer.cards.event[clicked], _BITS[sides(offer.cards, clicked)])
    return read


def _another_side(read: Ints, side: Ints) -> Mask:
    return np.asarray((read > 0) & (side != 0) & (read & _BITS[side] == 0))


def _near(offer: Offer, clicked: Ints, side: int, limit: int) -> Ints:
    """A learned subject can be too narrow to have both sides, so its neighbours make up for it."""
    cards = offer.cards
    if not len(clicked := clicked[cards.category[clicked] == 0]):
        return np.zeros(0, np.int64)
    rows = (offer.unread & (cards.category == 0) & (cards.stance * side > 0)).nonzero()[0]
    rows = leaders(cards, rows, offer.standing[rows], _NEAR_TRIED)
    _, subjects = np.unique(cards.subject[clicked], return_inverse=True)
    tastes = unit(sums(subjects, cards.meaning, clicked))
    cosines = (cards.meaning[rows] @ tastes.T).max(axis=1)
    return leaders(cards, rows[cosines >= NEAR], cosines[cosines >= NEAR], limit)


def _scores(offer: Offer, rows: Ints) -> Floats:
    scores = np.full(len(offer.cards.key), np.nan, np.float32)
    scores[offer.rows] = offer.scores
    if len(new := rows[np.isnan(scores[rows])]):
        scores[new] = offer.score(new)
    return scores[rows]
