"""How one kind of record is read, whichever way it arrives."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import Any, Generic, TypeVar

from newsweave.errors import RecordError
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.raw import Raw
from newsweave.reading.tables import ITEM_COLUMNS, Columns
from newsweave.reading.times import AmbiguousDateError, DateOrder
from newsweave.records import Reject

R = TypeVar("R", covariant=True)
Origin = dict[str, str | int]
_WAITING_BYTES = 1 << 20


@dataclass(frozen=True)
class Form(Generic[R]):
    name: str
    parse: Callable[[object, Reading, int, set[DateOrder] | None], R]
    """As `parse_record`."""
    columns: Columns
    whose: Callable[[object], Origin] = lambda _: {}
    """What a bad record still says of whom it is about."""
    keepable: Callable[[object], str] | None = None
    """What may be kept of a bad record, where that is not all of it."""
    together: Callable[[Iterator[Any]], Iterator[Any]] = iter
    """Sees the records of one file or body in turn."""

    def read(self, raws: Iterable[Raw], reading: Reading, origin: Origin) -> Iterator[R | Reject]:
        """Records whose date is ambiguous wait until the rest have had their say."""
        orders: set[DateOrder] = set()
        waiting, count = None, 0
        try:
            for raw in raws:
                try:
                    yield self.parse(raw.value, reading, int(time.time()), orders)
                except AmbiguousDateError:
                    waiting = waiting or SpooledTemporaryFile(_WAITING_BYTES)  # noqa: SIM115
                    pickle.dump(raw, waiting)
                    count += 1
                except RecordError as error:
                    yield self.rejected(raw, origin, error)
            if waiting is None:
                return
            if len(orders) == 1:
                reading = replace(reading, date_order=orders.pop())
            waiting.seek(0)
            for _ in range(count):
                raw = pickle.load(waiting)
                try:
                    yield self.parse(raw.value, reading, int(time.time()), None)
                except RecordError as error:
                    yield self.rejected(raw, origin, error)
        finally:
            if waiting:
                waiting.close()

    def marks(self, value: object) -> Origin:
        """For the origin of a reject, by which it is sent again, or forgotten with its owner."""
        return {} if self is ITEMS else {"as": self.name} | self.whose(value)

    def rejected(self, raw: Raw, origin: Origin, reason: object) -> Reject:
        if self.keepable:
            raw = raw._replace(text=self.keepable(raw.value), id="")
        reject = raw.rejected(origin, reason)
        reject.origin |= self.marks(raw.value)
        return reject


ITEMS = Form("items", parse_record, ITEM_COLUMNS)
