"""How fast records reach the store. Reading that from the store makes it count every worker."""

import threading
import time
from collections import deque
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.store.database import Store
from newsweave.store.outlines import START, Bins, binned
from newsweave.store.schema import clicks, events, items, rejects

WINDOW_SECONDS = 300
_SHORTEST_SECONDS = 2
_TABLES = (items, clicks, rejects)
_HIGHEST = sa.select(*(sa.select(sa.func.max(each.c.number)).scalar_subquery() for each in _TABLES))
_RECENT = sa.select(events.c.id).where(
    events.c.desk == sa.bindparam("desk"), events.c.last >= START
)
_PUBLISHED = binned(items.c.published, items.c.event.in_(_RECENT))


class Pace(NamedTuple):
    seconds: int
    """How long it was measured for."""
    a_minute: dict[str, float]
    """Of `items`, `clicks` and `rejects`."""


def published(connection: sa.Connection, desk: str, bins: Bins) -> list[int]:
    """How many of a desk's items were published in each bin."""
    return bins.tally(connection, _PUBLISHED, desk=desk)


class Rates:
    """Rows have no time of arrival, but are numbered as they come. Each look notes the numbers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._looks: deque[tuple[float, list[int]]] = deque()
        self._turn = threading.Lock()

    def look(self, desk: str, now: float | None = None) -> Pace | None:
        """The pace since the earliest look within the window, if there was one."""
        now = time.monotonic() if now is None else now
        with self._store.reading() as connection:
            then, before = self._note(now, [n or 0 for n in connection.execute(_HIGHEST).one()])
            if (seconds := now - then) < _SHORTEST_SECONDS:
                return None
            a_minute = {}
            for table, number in zip(_TABLES, before, strict=True):
                # With the desk in WHERE, SQLite would read all of the desk's rows.
                own = sa.select(sa.func.count().filter(table.c.desk == desk))
                new = connection.execute(own.where(table.c.number > number)).scalar_one()
                a_minute[table.name] = 60 * new / seconds
        return Pace(round(seconds), a_minute)

    def _note(self, now: float, numbers: list[int]) -> tuple[float, list[int]]:
        with self._turn:
            if not self._looks or now - self._looks[-1][0] >= _SHORTEST_SECONDS:
                self._looks.append((now, numbers))
            while now - self._looks[0][0] > WINDOW_SECONDS:
                self._looks.popleft()
            return self._looks[0]
