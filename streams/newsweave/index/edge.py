"""Events in a Qdrant Edge shard, searched by vector, desk and time."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import qdrant_edge as edge

from newsweave.keys import key
from newsweave.linking.neighbours import probes
from newsweave.linking.nodes import Node
from newsweave_models.arrays import Floats

_STEPS_A_WINDOW = 8
"""Windows are widened to a grid. Searches with one filter then share one pass over the points."""


class EdgeIndex:
    """Search is exact. The time filter keeps it short, and results do not depend on a graph."""

    def __init__(self, directory: Path, dimensions: int, state: str | None) -> None:
        """Open the shard if it was closed with the store at `state`, or else start an empty one."""
        self._mark = directory / "closed-at"
        self._dimensions = dimensions
        shard = None
        with suppress(Exception):  # Edge has no error type of its own.
            if state and self._mark.read_text() == self._seal(state):
                shard = edge.EdgeShard.load(str(directory / "shard"))
        self.is_new = shard is None
        if shard is None:
            shutil.rmtree(directory, ignore_errors=True)
            (directory / "shard").mkdir(parents=True)
            vectors = edge.EdgeVectorParams(dimensions, edge.Distance.Dot)
            shard = edge.EdgeShard.create(str(directory / "shard"), edge.EdgeConfig(vectors))
            kinds = edge.PayloadSchemaType
            for field, kind in (
                ("desk", kinds.Keyword),
                ("first", kinds.Float),
                ("last", kinds.Float),
            ):
                shard.update(edge.UpdateOperation.create_field_index(field, kind))
        self._shard = shard
        self._mark.unlink(missing_ok=True)

    def close(self, state: str | None) -> None:
        """With no `state` the index is known to be behind, and the next start rebuilds it."""
        self._shard.flush()
        self._shard.close()
        if state:
            self._mark.write_text(self._seal(state))

    def _seal(self, state: str) -> str:
        """Changes if any file is lost or written to. Edge would panic, or miss points silently."""
        shard = self._mark.with_name("shard")
        files = {
            path.relative_to(shard): path.stat() for path in shard.rglob("*") if path.is_file()
        }
        listing = sorted((str(name), at.st_size, at.st_mtime_ns) for name, at in files.items())
        return f"{state} {self._dimensions} {key(listing)}"

    def put(self, desk: str, events: Sequence[Node]) -> None:
        if not events:
            return
        vectors = probes([event.profile for event in events]).tolist()
        points = [
            edge.Point(
                _point(event.id),
                vector,
                {
                    "desk": desk,
                    "first": event.profile.tally.first,
                    "last": event.profile.tally.last,
                },
            )
            for event, vector in zip(events, vectors, strict=True)
        ]
        self._shard.update(edge.UpdateOperation.upsert_points(points))

    def remove(self, events: Iterable[str]) -> None:
        self._shard.update(edge.UpdateOperation.delete_points([_point(id_) for id_ in events]))

    def search(
        self, desk: str, probes: Floats, windows: Sequence[tuple[float, float]], limit: int
    ) -> list[list[str]]:
        step = min(end - start for start, end in windows) / _STEPS_A_WINDOW
        rows: defaultdict[tuple[float, float], list[int]] = defaultdict(list)
        for row, (start, end) in enumerate(windows):
            rows[start // step * step, (end // step + 1) * step].append(row)
        hits: list[list[str]] = [[] for _ in windows]
        for (start, end), shared in rows.items():
            overlapping = edge.Filter(
                must=[
                    edge.FieldCondition("desk", match=edge.MatchValue(desk)),
                    edge.FieldCondition("last", range=edge.RangeFloat(gte=start)),
                    edge.FieldCondition("first", range=edge.RangeFloat(lte=end)),
                ]
            )
            queries = [
                edge.QueryRequest(limit, query=edge.Query.Nearest(probe), filter=overlapping)
                for probe in probes[shared].tolist()
            ]
            found = self._shard.query_batch(edge.QueryBatchRequest(queries))
            for row, points in zip(shared, found, strict=True):
                hits[row] = [f"e{point.id:015x}" for point in points]
        return hits


def _point(event: str) -> int:
    return int(event[1:], 16)
