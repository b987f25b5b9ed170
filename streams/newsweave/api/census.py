"""The gauges that are read from the store at each scrape."""

import threading
import time
from collections import Counter
from collections.abc import Iterable

from prometheus_client import Gauge

from newsweave.errors import StoreError
from newsweave.linking.rules import LONGEST_GAP
from newsweave.monitoring import metrics
from newsweave.polling.poller import health
from newsweave.settings import Settings
from newsweave.store import outbox, spending, webhooks
from newsweave.store.database import Store
from newsweave.store.views import Views, live_events
from newsweave.subscriptions.webhooks import status_of

WAIT_SECONDS = 5
"""Prometheus gives up after 10 s, and would then blame the worker for a store that hangs."""


class Census:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self.relayed_to: str | None = None
        """The Kafka topic that updates go to, on a worker."""
        self._starting = threading.Lock()
        self._counting = threading.Thread()

    def take(self) -> None:
        """Scrapes share a count that is under way, so a store that hangs holds only one thread."""
        with self._starting:
            if not self._counting.is_alive():
                self._counting = threading.Thread(target=self._try, name="census", daemon=True)
                self._counting.start()
            counting = self._counting
        counting.join(WAIT_SECONDS)
        if counting.is_alive():
            metrics.STORE_UP.set(0)

    def _try(self) -> None:
        try:
            self._count()
        except StoreError:
            metrics.STORE_UP.set(0)
        else:
            metrics.STORE_UP.set(1)

    def _count(self) -> None:
        store, settings = self._store, self._settings
        with store.reading() as connection:
            metrics.LIVE_EVENTS.set(live_events(connection, LONGEST_GAP["event"]))
        feeds = (feed["status"] for feed in health(store, settings.desk))
        _tally(metrics.FEEDS, feeds, "ok", "waiting", "failing")
        _tally(metrics.WEBHOOKS, map(status_of, webhooks.every(store)), "ok", "failing", "gone")
        if settings.llm:
            with store.reading() as connection:
                spent = spending.last_hour(connection, int(time.time() // 60))
            for of, used, most in zip(("calls", "tokens"), spent, settings.llm_budget, strict=True):
                metrics.LLM_BUDGET.labels(of).set(used / most if most else 1)
        if topic := self.relayed_to:
            sent = outbox.pending(store, topic)
            with store.reading() as connection:
                unsent = sum(Views(connection, desk).seq() - seq for desk, seq in sent.items())
            metrics.UNSENT.labels(topic).set(unsent)


def _tally(gauge: Gauge, found: Iterable[str], *statuses: str) -> None:
    counts = Counter(found)
    for status in statuses:
        gauge.labels(status).set(counts[status])
