"""Keeps a desk to its last days of news, in transactions that are each short."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import sqlalchemy as sa

from newsweave.keeping import expiring, horizon, leftovers, trimming
from newsweave.monitoring import metrics
from newsweave.store import log
from newsweave.store.database import Store
from newsweave.store.locks import lock_desks

REST_SECONDS = 60
REST_A_SECOND = 100
"""So looking for work takes a hundredth of a core at most, on a desk of any size."""

logger = logging.getLogger(__name__)


class Round:
    """Goes once through all that a desk has of what is old. It may be dropped at any step."""

    def __init__(
        self, store: Store, desk: str, days: int, *, relayed: bool, undelivered_too: bool = False
    ) -> None:
        self._store = store
        self._desk = desk
        self._days = days
        self._relayed = relayed
        self._undelivered_too = undelivered_too
        with store.reading() as connection:
            self.horizon = horizon.find(connection, desk, days)
        self.removed: Counter[str] = Counter()
        self.warning = ""

    def steps(self) -> Iterator[bool]:
        work: dict[str, Callable[[sa.Connection], int]] = {}
        if (until := self.horizon) is not None:
            # The log is first, or the items' words would be cut out of updates that then go too.
            work = {"updates": partial(self._updates, until), "items": partial(self._items, until)}
            for name, step in leftovers.BY_HORIZON.items():
                work[name] = partial(step, desk=self._desk, horizon=until)
        work["rejects"] = partial(leftovers.rejects, desk=self._desk, days=self._days)
        for name, some in work.items():
            while count := self._commit(some):
                self.removed[name] += count
                yield True
        if self.removed:
            self._store.scrub()

    def _commit(self, step: Callable[[sa.Connection], int]) -> int:
        with self._store.writing() as connection:
            return step(connection)

    def _updates(self, until: int, connection: sa.Connection) -> int:
        desk = self._desk
        lock_desks(connection, [desk])
        start, end = log.trimmed(connection, desk), trimming.old_until(connection, desk, until)
        behind = trimming.furthest_behind(connection, desk, self._relayed)
        if behind and behind[0] < end and not self._undelivered_too:
            end, who = behind
            self.warning = f"old updates of the desk {desk!r} are kept until {who} has had them"
        if end <= start:
            return 0
        trimming.cut(connection, desk, end)
        return end - start

    def _items(self, until: int, connection: sa.Connection) -> int:
        its_log = log.Log(connection, self._desk)
        if ids := expiring.due(connection, self._desk, until):
            metrics.count_updates(expiring.remove(connection, its_log, self._desk, ids))
        return len(ids)

    def __str__(self) -> str:
        shown = ("items", "updates", "clicks", "queries", "rejects")
        return ", ".join(f"{self.removed[name]} {name}" for name in shown)


class Retention:
    """A chore."""

    def __init__(self, store: Store, days: int, relayed: bool) -> None:
        self._start = partial(Round, store, days=days, relayed=relayed)
        self._rounds: dict[str, tuple[Round, Iterator[bool]]] = {}
        self._rests_until: dict[str, float] = {}
        self._warned: dict[str, str] = {}

    def __call__(self, desk: str) -> bool:
        if desk not in self._rounds:
            if (started := time.monotonic()) < self._rests_until.get(desk, 0):
                return False
            round_ = self._start(desk)
            rest = max(REST_SECONDS, (time.monotonic() - started) * REST_A_SECOND)
            self._rests_until[desk] = started + rest
            self._rounds[desk] = round_, round_.steps()
        # It is put back only if its step has gone well.
        round_, steps = under_way = self._rounds.pop(desk)
        if next(steps, False):
            self._rounds[desk] = under_way
            return True
        if round_.removed["items"]:
            logger.info("removed what is old from the desk %r: %s", desk, round_)
        if round_.warning and round_.warning != self._warned.get(desk):
            logger.warning("%s", round_.warning)
        self._warned[desk] = round_.warning
        return False
