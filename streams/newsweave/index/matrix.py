"""One desk's events in one array, for the searches that reach over weeks."""

from collections.abc import Sequence

import numpy as np

from newsweave.index.holdings import DAY, Holding
from newsweave.index.protocol import Window, endings, event_id, on_grid, point_id
from newsweave.linking.neighbours import probes
from newsweave.linking.nodes import Node
from newsweave_models.arrays import Floats

_SCORES_AT_ONCE = 2_000_000
_GROWTH = 1.5


class Matrix:
    """Edge scores one probe at a time. A product of matrices is four times as quick."""

    def __init__(self, dimensions: int) -> None:
        self.holding = Holding()
        self._row_of: dict[int, int] = {}
        self._free: list[int] = []
        self._points = np.zeros(0, np.int64)
        self._vectors = np.zeros((0, dimensions), np.float32)
        # The times of a free row are NaN, which is in no window.
        self._times = np.zeros((0, 2))

    def put(self, events: Sequence[Node]) -> None:
        points = [point_id(event.id) for event in events]
        new = [point for point in dict.fromkeys(points) if point not in self._row_of]
        if len(new) > len(self._free):
            self._grow(len(new))
        self._row_of |= {point: self._free.pop() for point in new}
        rows = [self._row_of[point] for point in points]
        self._points[rows] = points
        self._vectors[rows] = probes([event.profile for event in events])
        self._times[rows] = [event.profile.tally[:2] for event in events]

    def remove(self, points: Sequence[int]) -> None:
        rows = [self._row_of.pop(point) for point in points if point in self._row_of]
        self._times[rows] = np.nan
        self._free += rows

    def shed(self) -> None:
        """Let go of the days that are no longer searched."""
        self.holding.days = self.holding.busy()
        days = self._times[:, 1] // DAY
        idle = ~np.isnan(days) & ~np.isin(days, list(self.holding.days))
        self.remove(self._points[idle].tolist())

    def search(self, vectors: Floats, windows: Sequence[Window], limit: int) -> list[list[str]]:
        first, last = self._times.T
        within = np.empty((len(grid := on_grid(windows)), len(first)), np.bool_)
        group_of = np.empty(len(windows), np.int64)
        for group, (window, probing) in enumerate(grid.items()):
            earliest, latest = endings(window)
            within[group] = (last >= earliest) & (last <= latest) & (first <= window[1])
            group_of[probing] = group
        if not len(rows := np.flatnonzero(within.any(axis=0))):
            return [[] for _ in windows]
        # In a fixed order, rounding and ties do not depend on when each event was loaded.
        rows = rows[self._points[rows].argsort()]
        points, near, outside = self._points[rows], self._vectors[rows], ~within[:, rows]

        hits, most, step = [], min(limit, len(rows)), _SCORES_AT_ONCE // len(rows) + 1
        for start in range(0, len(windows), step):
            distance = -vectors[start : start + step] @ near.T
            np.copyto(distance, np.inf, where=outside[group_of[start : start + step]])
            best = distance.argpartition(most - 1, axis=1)[:, :most]
            scored = np.take_along_axis(distance, best, 1).tolist(), points[best].tolist()
            hits += [
                [event_id(point) for far, point in sorted(zip(*its, strict=True)) if far < np.inf]
                for its in zip(*scored, strict=True)
            ]
        return hits

    def _grow(self, least: int) -> None:
        size = len(self._points)
        more = int((size + least) * _GROWTH) - size
        self._points = np.pad(self._points, (0, more))
        self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
        self._times = np.pad(self._times, ((0, more), (0, 0)), constant_values=np.nan)
        self._free += range(size + more - 1, size - 1, -1)
