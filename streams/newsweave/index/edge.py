"""Events in a Qdrant Edge shard, searched by vector, desk and time."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import qdrant_edge as edge

from newsweave.errors import OutageError, StoreError
from newsweave.index.holdings import Holding, days_of, spans
from newsweave.index.matrix import Matrix
from newsweave.index.protocol import Window, endings, event_id, on_grid, point_id, points
from newsweave.keys import key
from newsweave.linking.archive import Archive
from newsweave.linking.nodes import Node
from newsweave.linking.rules import LONGEST_GAP
from newsweave_models.arrays import Floats

SEARCHES_A_CHECK = 10_000
SPARE_POINTS = 2_000
"""The shard may have this many more than twice the points that are in use."""
FREE_MEGABYTES = 32
"""Edge maps sparse files, so a full disk would end the process with SIGBUS and no message. A new
shard takes 7 MB at once, and a page of events about 5."""


class EdgeIndex:
    """Search is exact. The time filter keeps it short, and results do not depend on a graph.

    It holds only the days that searches have reached, so its size does not follow the store's.
    The shard finds an item's event. A story's reach is weeks, and is searched in a `Matrix`.
    """

    whole = False

    def __init__(self, directory: Path, dimensions: int, state: str | None) -> None:
        """Open the shard if it was closed with the store at `state`, or else start an empty one."""
        self._directory = directory
        self._closed_at = directory / "closed-at"
        self._dimensions = dimensions
        self._watermarks: dict[str, int] = {}
        self._holdings = defaultdict[str, Holding](Holding)
        self._matrices = defaultdict[str, Matrix](lambda: Matrix(dimensions))
        self._removed = self._unchecked = 0
        self._opened: edge.EdgeShard | None = None
        self._is_inherited = False
        with suppress(StoreError), self._failures():
            seal, watermarks, holdings, counts = orjson.loads(self._closed_at.read_bytes())
            if state and seal == self._seal(state):
                self._opened = edge.EdgeShard.load(str(directory / "shard"))
                self._watermarks, self._is_inherited = watermarks, True
                self._removed, self._unchecked = counts
                for desk, searches, days in holdings:
                    self._holdings[desk] = Holding(searches, dict(days))
        with self._failures():
            self._opened = self._shard
            self._closed_at.unlink(missing_ok=True)

    @property
    def _shard(self) -> edge.EdgeShard:
        """One that was shed is replaced here, so that a full disk fails only the call at hand."""
        if self._opened is None:
            self._opened = self._empty_shard()
        return self._opened

    def close(self, state: str | None) -> None:
        """With no `state`, the next start finds an empty index. So it does if this fails."""
        with suppress(StoreError), self._failures():
            self._shard.flush()
            self._shard.close()
            if state:
                holdings = [
                    (desk, its.searches, list(its.days.items()))
                    for desk, its in self._holdings.items()
                ]
                kept = self._watermarks, holdings, (self._removed, self._unchecked)
                self._closed_at.write_bytes(orjson.dumps([self._seal(state), *kept]))

    def watermark(self, desk: str) -> int | None:
        return self._watermarks.get(desk)

    def clear(self, desk: str) -> None:
        self._holdings.pop(desk, None)
        self._matrices.pop(desk, None)
        if desk in self._watermarks:
            self._removed += self._count(_in_desk(desk))
            self._update(
                edge.UpdateOperation.delete_points_by_filter(edge.Filter(must=[_in_desk(desk)]))
            )
        self._watermarks[desk] = 0

    def put(self, desk: str, events: Sequence[Node]) -> None:
        if events:
            self._matrices[desk].put(events)
            self._upsert(desk, events)

    def remove(self, events: Sequence[str]) -> None:
        if events:
            ids = list(map(point_id, events))
            for matrix in self._matrices.values():
                matrix.remove(ids)
            self._removed += len(events)
            self._update(edge.UpdateOperation.delete_points(list(ids)))

    def mark(self, desk: str, since: int, until: int) -> None:
        if self._watermarks.get(desk, -1) >= since:
            self._watermarks[desk] = until

    def fill(self, archive: Archive, windows: Sequence[Window]) -> None:
        self._unchecked += len(windows)
        if self._unchecked >= SEARCHES_A_CHECK:
            self._shed()
        desk, days = archive.desk, days_of(map(endings, on_grid(windows)))
        if _are_wide(windows):
            holding, put = self._matrices[desk].holding, self._matrices[desk].put
        else:
            holding, put = self._holdings[desk], partial(self._upsert, desk)
        for span in holding.lacking(days):
            for page in archive.events_ending(span):
                put(page)
        holding.note(days, len(windows))

    def search(
        self, desk: str, probes: Floats, windows: Sequence[Window], limit: int
    ) -> list[list[str]]:
        if _are_wide(windows):
            return self._matrices[desk].search(probes, windows, limit)
        hits: list[list[str]] = [[] for _ in windows]
        for (start, end), rows in on_grid(windows).items():
            overlapping = edge.Filter(
                must=[
                    _in_desk(desk),
                    _ending(*endings((start, end))),
                    edge.FieldCondition("first", range=edge.RangeFloat(lte=end)),
                ]
            )
            queries = [
                edge.QueryRequest(
                    limit, query=edge.Query.Nearest(_floats(probes[row])), filter=overlapping
                )
                for row in rows
            ]
            with self._failures():
                found = self._shard.query_batch(edge.QueryBatchRequest(queries))
            for row, nearest in zip(rows, found, strict=True):
                hits[row] = [event_id(point.id) for point in nearest]
        return hits

    def _upsert(self, desk: str, events: Sequence[Node]) -> None:
        every = [edge.Point(id_, _floats(vector), its) for id_, vector, its in points(desk, events)]
        self._update(edge.UpdateOperation.upsert_points(every))

    def _shed(self) -> None:
        for matrix in self._matrices.values():
            matrix.shed()
        # A shard never reuses a point's room, so it starts afresh once most are dead or idle.
        in_use = sum(
            self._count(_in_desk(desk), _ending(*span))
            for desk, holding in self._holdings.items()
            for span in spans(holding.busy())
        )
        if self._count() + self._removed > 2 * in_use + SPARE_POINTS:
            self._holdings.clear()
            shard, self._opened, self._removed = self._shard, None, 0
            with self._failures():
                shard.close()
        self._unchecked = 0

    def _count(self, *conditions: edge.FieldCondition) -> int:
        with self._failures():
            return self._shard.count(edge.CountRequest(filter=edge.Filter(must=list(conditions))))

    def _update(self, operation: edge.UpdateOperation) -> None:
        with self._failures():
            self._shard.update(operation)

    def _empty_shard(self) -> edge.EdgeShard:
        shutil.rmtree(self._directory, ignore_errors=True)
        (self._directory / "shard").mkdir(parents=True)
        vectors = edge.EdgeVectorParams(self._dimensions, edge.Distance.Dot)
        # An index that was not closed is built again, so its log would never be read.
        config = edge.EdgeConfig(vectors, wal_enabled=False)
        shard = edge.EdgeShard.create(str(self._directory / "shard"), config)
        kinds = edge.PayloadSchemaType
        for field, kind in (("desk", kinds.Keyword), ("first", kinds.Float), ("last", kinds.Float)):
            shard.update(edge.UpdateOperation.create_field_index(field, kind))
        return shard

    def _seal(self, state: str) -> str:
        """Changes if any file is lost or written to. Edge would panic, or miss points silently."""
        shard = self._directory / "shard"
        files = {
            path.relative_to(shard): path.stat() for path in shard.rglob("*") if path.is_file()
        }
        listing = sorted((str(name), at.st_size, at.st_mtime_ns) for name, at in files.items())
        return f"{state} {self._dimensions} {key(listing)}"

    @contextmanager
    def _failures(self) -> Iterator[None]:
        failure = f"cannot use the index in {self._directory}"
        if shutil.disk_usage(self._directory.parent).free < FREE_MEGABYTES * 1_000_000:
            raise StoreError(f"{failure}: the disk is full. It needs {FREE_MEGABYTES} MB free.")
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # Edge has no error type, and a panic is no Exception.
            # The shard is not trusted again. The next call starts one that lacks every day.
            kind = OutageError if self._is_inherited else StoreError
            self._opened, self._is_inherited, self._removed = None, False, 0
            self._holdings.clear()
            raise kind(f"{failure}: {error}") from None


def _floats(vector: Floats) -> Any:
    """Edge reads any sequence, and this one three times as fast as an array."""
    return vector.data


def _are_wide(windows: Sequence[Window]) -> bool:
    return windows[0][1] - windows[0][0] >= 2 * LONGEST_GAP["story"]


def _ending(start: float, end: float) -> edge.FieldCondition:
    return edge.FieldCondition("last", range=edge.RangeFloat(gte=start, lte=end))


def _in_desk(desk: str) -> edge.FieldCondition:
    return edge.FieldCondition("desk", match=edge.MatchValue(desk))
