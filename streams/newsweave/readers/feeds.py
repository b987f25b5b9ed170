"""Makes a reader's feed from what the store holds. It changes nothing."""

import threading
from collections import defaultdict
from typing import Any

import numpy as np
import sqlalchemy as sa

from newsweave.monitoring import metrics
from newsweave.readers.arranging import Pick, arrange
from newsweave.readers.catalogue import Catalogue
from newsweave.readers.chains import Chain
from newsweave.readers.measuring import Measurer
from newsweave.readers.offers import Offer
from newsweave.readers.reasons import reasons
from newsweave.settings import Settings
from newsweave.store import readers
from newsweave.store.database import Store
from newsweave.store.views import View, Views
from newsweave_models.ranking.reader import Reader

PAGE = 20
CLICKS_AHEAD_SECONDS = 86_400
"""Clicks move a feed's time on, but no further than this past the items."""


class Feeds:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._catalogues: dict[str, Catalogue] = {}
        self._measurers: defaultdict[str, Measurer] = defaultdict(Measurer)
        self._turn = threading.Lock()

    def page(
        self, desk: str, reader_id: str, limit: int = PAGE, cursor: str | None = None
    ) -> dict[str, Any]:
        chain = Chain.read(cursor)
        # The turn comes first, so that no transaction is older than the catalogue.
        with metrics.stage("feed", 1), self._turn, self._store.reading() as connection:
            catalogue = self._catalogues.get(desk) or Catalogue(self._settings, desk)
            ranker = catalogue.ranker(connection)
            if catalogue.progress.seq:
                self._catalogues[desk] = catalogue
            reader = readers.load(connection, desk, [reader_id]).get(reader_id, Reader())
            catalogue.include(connection, [reader])
            now = int(np.clip(catalogue.progress.clock - ranker.clock, 0, CLICKS_AHEAD_SECONDS))
            offer = Offer(ranker, catalogue.live, reader, chain, ranker.clock + now, limit)
            picks, basis = arrange(offer, limit, self._settings.balance)
            rows = [pick.row for pick in picks]
            if rows:
                measured = self._measurers[desk].measure(offer, reader_id, np.array(rows))
                for name, value in measured.items():
                    metrics.DIVERGENCE.labels(name).observe(value)
            more = len(picks) == limit
            return {
                "results": _entries(connection, desk, offer, picks),
                "next": chain.cursor_after(offer.cards, rows) if more else None,
                "balanced_by": basis,
            }


def _entries(connection: sa.Connection, desk: str, offer: Offer, picks: list[Pick]) -> list[View]:
    cards, rows = offer.cards, np.array([pick.row for pick in picks], np.int64)
    items = Views(connection, desk).listed([cards.ids[row] for row in rows])
    entries = []
    for pick, reason in zip(picks, reasons(offer, rows), strict=True):
        stance = cards.stance[pick.row]
        why = {"stance": None if np.isnan(stance) else int(stance), "reason": pick.reason or reason}
        entries.append(items[cards.ids[pick.row]] | why)
    return entries
