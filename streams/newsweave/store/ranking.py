"""What a desk's ranker reads of its items, and what it has learned, within a transaction."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.search.entries import entries
from newsweave.store import log, statements
from newsweave.store.schema import desks, events, items, rankers, tallies
from newsweave.store.statements import Row, where_in

_DESK = sa.bindparam("desk", type_=sa.Text)
_FIT = items.c.reprint_of.is_(None) & (items.c.role != "uninformative")
_CARDS = sa.select(
    *items.c["id", "version", "published", "event", "role", "reprint_of", "stance"],
    *events.c["story", "sources"],
    _FIT.label("fit"),
).join(events, events.c.id == items.c.event)
_CARDS_BY_ID = _CARDS.where(items.c.desk == _DESK)
_CONTENTS = sa.select(*items.c["id", "profile", "outlet", "category", "subcategory"]).where(
    items.c.desk == _DESK
)
_NEWEST = (
    sa.select(events.c.last)
    .where(events.c.desk == _DESK, events.c.live, events.c.sources > 0)
    .where(events.c.last >= sa.bindparam("since"))
    .order_by(events.c.last.desc())
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_PROGRESS = sa.select(
    sa.select(desks.c.linked).where(desks.c.name == _DESK).scalar_subquery(),
    *(
        sa.select(column).where(rankers.c.desk == _DESK).scalar_subquery()
        for column in rankers.c["serial", "clock"]
    ),
)
_LAST_ENTRY = sa.select(sa.func.max(entries.c.number)).where(entries.c.desk == _DESK)
_STORED_AFTER = (
    sa.select(*items.c["id", "event"])
    .join_from(entries, items, items.c.number == entries.c.item)
    .where(entries.c.desk == _DESK, entries.c.number > sa.bindparam("entry"))
)
_MODEL = sa.select(rankers.c.model).where(rankers.c.desk == _DESK)
_TALLIES = sa.select(*tallies.c["key", "id", "counts"]).where(tallies.c.desk == _DESK)
_TALLIES_AFTER = _TALLIES.where(tallies.c.serial > sa.bindparam("serial"))


class Progress(NamedTuple):
    seq: int
    """The last update that linking wrote."""
    serial: int
    """How many batches of clicks were learned."""
    clock: int
    """The time of the latest click."""


class Changes(NamedTuple):
    reshaped: set[str]
    """The events that must be read again."""
    grown: set[str]
    """Those that have at most gained items."""
    joined: set[str]
    """The items that those gained."""


class Ranking:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._desk = desk

    def _rows(self, query: Row, **parameters: object) -> Sequence[Row]:
        return self._connection.execute(query, {"desk": self._desk, **parameters}).all()

    def _among(self, query: Row, column: Row, values: Iterable[object]) -> list[Row]:
        return where_in(self._connection, query, column, values, desk=self._desk)

    def progress(self) -> Progress:
        return Progress(*(number or 0 for number in self._rows(_PROGRESS)[0]))

    def newest(self, limit: int, since: int = -(1 << 62)) -> list[int]:
        """When the latest events that report something last had an item, latest first."""
        return [last for (last,) in self._rows(_NEWEST, limit=limit, since=since)]

    def last_entry(self) -> int:
        """Each version of an item that is stored later has a higher number in the search index."""
        return self._rows(_LAST_ENTRY)[0][0] or 0

    def changes_after(self, seq: int, entry: int) -> Changes:
        events, reshaped, joined = set[str](), set[str](), dict[str, str]()
        for update in log.of_events_after(self._connection, self._desk, seq):
            events.add(event := update["event"])
            joined |= dict.fromkeys(update.get("items_added", ()), event)
            if update.keys() & {"items_removed", "from_story", "into"}:
                reshaped.add(event)
        # The log does not name an edited item that stays in its event.
        stored = self._rows(_STORED_AFTER, entry=entry)
        reshaped.update(event for id_, event in stored if id_ not in joined)
        return Changes(
            reshaped, events - reshaped, {i for i in joined if joined[i] not in reshaped}
        )

    def cards_since(self, time: int) -> Sequence[Row]:
        recent = (events.c.desk == _DESK) & (events.c.last >= time) & (items.c.published >= time)
        return self._rows(_CARDS.where(recent, _FIT))

    def cards_in(self, ids: Iterable[str]) -> list[Row]:
        """Of some events."""
        return where_in(self._connection, _CARDS, items.c.event, ids)

    def cards(self, ids: Iterable[str]) -> list[Row]:
        return self._among(_CARDS_BY_ID, items.c.id, ids)

    def contents(self, ids: Iterable[str]) -> list[Row]:
        """What only an edit can change."""
        return self._among(_CONTENTS, items.c.id, ids)

    def tallies(self, keys: Iterable[int]) -> list[Row]:
        return self._among(_TALLIES, tallies.c.key, keys)

    def tallies_after(self, serial: int) -> Sequence[Row]:
        return self._rows(_TALLIES_AFTER, serial=serial)

    def model(self) -> bytes:
        return b"".join(packed for (packed,) in self._rows(_MODEL))

    def save(
        self, progress: Progress, model: bytes, counted: Iterable[tuple[int, str, bytes]]
    ) -> None:
        batch = {"desk": self._desk, "serial": progress.serial}
        state = batch | {"clock": progress.clock, "model": model}
        statements.put(self._connection, rankers, [state])
        rows = [batch | {"key": key, "id": id_, "counts": counts} for key, id_, counts in counted]
        statements.put(self._connection, tallies, rows)
