"""Measures first pages against the reader's history, the supply, and other readers' pages."""

import statistics
import zlib

import numpy as np

from newsweave.readers.offers import Offer
from newsweave_models.arrays import Ints
from newsweave_models.balance.divergence import by_rank, distance
from newsweave_models.balance.leanings import sides
from newsweave_models.ranking.reader import HISTORY

SLOTS = 8


class Measurer:
    """Of one desk. It keeps the stories of a few pages, and not whose they were."""

    def __init__(self) -> None:
        self._pages: dict[int, dict[str, float]] = {}

    def measure(self, offer: Offer, reader_id: str, rows: Ints) -> dict[str, float]:
        """Only the measures that have something to compare with."""
        cards, found = offer.cards, dict[str, float]()
        if len(offer.before):
            return found
        if len(history := offer.clicked[cards.known[offer.clicked]][: -HISTORY - 1 : -1]):
            subjects = (by_rank(cards.subject[some].tolist()) for some in (rows, history))
            found["calibration"] = distance(*subjects)

        if len(rated := rows[~np.isnan(cards.stance[rows])]):
            signs = {-1: cards.stance < 0, 0: cards.stance == 0, 1: cards.stance > 0}
            supply = {side: int(np.count_nonzero(offer.open & its)) for side, its in signs.items()}
            found["representation"] = distance(by_rank(sides(cards, rated).tolist()), supply)

        # A reader always has the same slot, and so is never compared with themselves.
        slot = zlib.crc32(reader_id.encode()) % SLOTS
        page = self._pages[slot] = by_rank(cards.names[code] for code in cards.story[rows].tolist())
        if others := [distance(page, other) for at, other in self._pages.items() if at != slot]:
            found["fragmentation"] = statistics.fmean(others)
        return found
