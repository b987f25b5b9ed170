"""Turns scored candidates into a balanced page."""

from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from newsweave.readers.candidates import widen
from newsweave.readers.offers import Offer
from newsweave_models.balance.leanings import sides
from newsweave_models.balance.reranking import Cause, Entry, Tie, rerank

Basis = Literal["stance", "outlet", "off"]

_FROM = {-1: "the left", 1: "the right"}


class Pick(NamedTuple):
    row: int
    reason: str | None = None
    """If it is there for some other reason than its score."""


def arrange(offer: Offer, limit: int, dial: float) -> tuple[list[Pick], Basis]:
    """And what the page is balanced by."""
    cards, (rows, pool, two_sided) = offer.cards, widen(offer, limit)
    # An entry that no longer has a card keeps its place in the window.
    held = offer.before >= 0
    earlier, table = offer.before[held], np.zeros((len(Entry._fields), len(held)), np.int64)
    codes = (column[earlier] for column in (cards.outlet, cards.subject, cards.story))
    table[:, held] = np.array([sides(cards, earlier), *codes])
    before = list(map(Entry._make, table.T.tolist()))

    picks = []
    for at, cause in islice(rerank(pool, before, dial, by_outlet=not two_sided), limit):
        reason = None
        if cause is Cause.OUTLET:
            reason = "For balance, from another outlet"
        elif cause is Cause.SIDE:
            event = ", on an event that you have read about" if pool.tie[at] == Tie.EVENT else ""
            reason = f"For balance, from {_FROM[pool.side[at]]}{event}"
        picks.append(Pick(int(rows[at]), reason))
    return picks, "off" if not dial else "stance" if two_sided else "outlet"
