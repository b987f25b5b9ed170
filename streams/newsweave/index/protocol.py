"""What Qdrant Edge and a Qdrant server both offer, and how both lay events out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Protocol

from newsweave.linking.neighbours import Index, probes
from newsweave.linking.nodes import Node
from newsweave.linking.rules import LONGEST_EVENT
from newsweave_models.arrays import Floats

Window = tuple[float, float]

_STEPS_A_WINDOW = 8
"""Windows are widened to a grid. Searches with one filter then share one pass over the points."""


class EventIndex(Index, Protocol):
    """Any failure is a StoreError."""

    whole: bool
    """Whether it must be given every event. If not, it takes in `fill` those that it lacks."""

    def watermark(self, desk: str) -> int | None:
        """The `seq` of the desk's log that its events here reflect, if that is known."""

    def clear(self, desk: str) -> None:
        """Leave the desk with no events, as it was at `seq` 0."""

    def put(self, desk: str, events: Sequence[Node]) -> None: ...

    def remove(self, events: Sequence[str]) -> None: ...

    def mark(self, desk: str, since: int, until: int) -> None:
        """Note that the changes after `since` and up to `until` have just been written.

        It does nothing if the desk lacks earlier ones. It lowers a watermark that is ahead, since
        a late writer has then put old vectors over newer ones.
        """


def points(desk: str, events: Sequence[Node]) -> Iterator[tuple[int, Floats, dict[str, Any]]]:
    """The id, vector and payload of each."""
    vectors = probes([event.profile for event in events])
    for event, vector in zip(events, vectors, strict=True):
        tally = event.profile.tally
        payload = {"desk": desk, "first": tally.first, "last": tally.last}
        yield point_id(event.id), vector, payload


def point_id(event: str) -> int:
    return int(event[1:], 16)


@lru_cache(1 << 14)
def event_id(point: object) -> str:
    return f"e{point:015x}"


def endings(window: Window) -> Window:
    """When the events that overlap a window can have had their last item."""
    return window[0], window[1] + LONGEST_EVENT


def on_grid(windows: Sequence[Window]) -> dict[Window, list[int]]:
    """Widened windows, each with the places of those that it stands for."""
    step = min(end - start for start, end in windows) / _STEPS_A_WINDOW
    rows: defaultdict[Window, list[int]] = defaultdict(list)
    for row, (start, end) in enumerate(windows):
        rows[start // step * step, (end // step + 1) * step].append(row)
    return rows
