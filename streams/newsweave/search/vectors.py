"""One desk's sketches in memory, kept current from the store.

They are a hint. The entry of an item that was edited or deleted stays here for a while, and is
dropped from the results when the store no longer has its key.
"""

import threading
from binascii import a2b_hex
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from newsweave.search import sketches
from newsweave.search.entries import Question, entries
from newsweave.store.statements import on_sqlite
from newsweave_models.arrays import Floats, Ints

_ROWS_A_READ = 10_000
_ROWS_A_ROUND = 2_000
"""Items are compared exactly this many at a time, in the order of how many signs agree."""
_WORTH_ANOTHER_ROUND = 20
"""After a round with fewer finds than this, the rest hold almost none."""
_GROWTH = 1.5


class _Columns(NamedTuple):
    """Arrays with room to spare. Rows below `size` never change, so a search needs no lock."""

    size: int
    keys: Ints
    sketches: NDArray[Any]
    # Labels and signs have an item a column, since a search reads them whole.
    labels: Ints
    signs: NDArray[np.uint64]


def _signs(meaning: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(meaning > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T


class Vectors:
    def __init__(self, desk: str, dimensions: int) -> None:
        self._desk = desk
        self._layout = sketches.layout(dimensions)
        self._lock = threading.Lock()
        self._number = 0
        none = np.zeros(0, self._layout)
        self._columns = _Columns(
            0, np.zeros(0, np.int64), none, none["labels"].T, _signs(none["meaning"])
        )

    def catch_up(self, connection: sa.Connection) -> None:
        sketch = entries.c.sketch
        digits = sa.func.hex(sketch) if on_sqlite(connection) else sa.func.encode(sketch, "hex")
        query = sa.select(*entries.c["number", "key"], digits.label("digits"))
        query = query.where(entries.c.desk == self._desk, entries.c.number > sa.bindparam("after"))
        page = query.order_by(entries.c.number).limit(_ROWS_A_READ).subquery().c
        # As one row, for the reason that `at_once` gives. Both lists are made in the same pass.
        whole = sa.select(
            sa.func.max(page.number),
            sa.func.aggregate_strings(sa.cast(page.key, sa.Text), " "),
            sa.func.aggregate_strings(page.digits, ""),
        )
        with self._lock:
            before = self._columns.size
            while (row := connection.execute(whole, {"after": self._number}).one())[0]:
                keys = np.array(row[1].split(), np.int64)
                # What was read in this very call has not been removed.
                if before and len(self._columns.keys) < self._columns.size + len(keys):
                    self._drop_removed(connection)
                self._append(keys, np.frombuffer(a2b_hex(row[2]), self._layout))
                self._number = row[0]
                if len(keys) < _ROWS_A_READ:
                    break

    def _drop_removed(self, connection: sa.Connection) -> None:
        """When the arrays are full, so that under retention they stop growing."""
        size, keys, *_ = self._columns
        own = sa.select(entries.c.key).where(entries.c.desk == self._desk)
        stored = np.fromiter(connection.scalars(own.execution_options(yield_per=10_000)), np.int64)
        kept = np.isin(keys[:size], stored).nonzero()[0]
        if len(kept) < size:
            arrays: list[Any] = [old[..., kept] for old in self._columns[1:]]
            self._columns = _Columns(len(kept), *arrays)

    def _append(self, keys: Ints, new: NDArray[Any]) -> None:
        start, *arrays = self._columns
        end = start + len(new)
        if end > len(self._columns.keys):
            roomy = [np.zeros((*old.shape[:-1], int(end * _GROWTH)), old.dtype) for old in arrays]
            for array, old in zip(roomy, arrays, strict=True):
                array[..., :start] = old[..., :start]
            arrays = roomy
        added = (keys, new, new["labels"].T, _signs(new["meaning"]))
        for array, values in zip(arrays, added, strict=True):
            array[..., start:end] = values
        self._columns = _Columns(end, *arrays)

    def near(self, question: Question, meaning: Floats, least: float) -> dict[int, float]:
        """The key and cosine of each item that passes the filters and reaches `least`."""
        size, keys, stored, labels, signs = self._columns
        allowed = (keys[:size] >= question.lowest) & (keys[:size] <= question.highest)
        for label in question.labels:
            allowed &= (labels[:, :size] == sketches.label_key(label)).any(axis=0)
        differing = np.bitwise_count(signs[:, :size] ^ _signs(meaning[None])).sum(0, np.uint16)
        order = differing.argsort(kind="stable")
        order = order[allowed[order]]

        found: dict[int, float] = {}
        for start in range(0, len(order), _ROWS_A_ROUND):
            at = order[start : start + _ROWS_A_ROUND]
            some = stored.take(at)
            cosines = (some["meaning"].astype(np.float32) @ meaning) * some["scale"]
            close = cosines >= least
            found.update(zip(keys[at[close]].tolist(), cosines[close].tolist(), strict=True))
            if close.sum() < _WORTH_ANOTHER_ROUND:
                break
        return found
