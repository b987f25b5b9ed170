"""Merges the backlogs of several partitions by their items' own time."""

from collections import deque
from collections.abc import Collection, Hashable
from typing import Generic, TypeVar

PATIENCE_SECONDS = 5
"""A partition that should have more but gives none, as with no leader, holds up others so long."""
AHEAD_RECORDS = 256
AHEAD_BYTES = 2_000_000
"""A partition with this much waiting is not read from."""

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Merger(Generic[K, T]):
    """Each partition keeps its own order."""

    def __init__(self) -> None:
        self._queues: dict[K, deque[tuple[float, int, T]]] = {}
        self._awaited: dict[K, float] = {}

    def add(self, partition: K, time: float, size: int, entry: T) -> None:
        self._queues.setdefault(partition, deque()).append((time, size, entry))
        self._awaited.pop(partition, None)

    def release(self, lagging: Collection[K], now: float) -> list[T]:
        """All that nothing still to come from the `lagging` partitions should precede."""
        queues, released = self._queues, []
        self._awaited = {k: self._awaited.get(k, now) for k in lagging if k not in queues}
        if any(now - since < PATIENCE_SECONDS for since in self._awaited.values()):
            return []
        while queues:
            partition = min(queues, key=lambda each: queues[each][0][0])
            released.append(queues[partition].popleft()[2])
            if not queues[partition]:
                del queues[partition]
                if partition in lagging:
                    break
        return released

    @property
    def heads(self) -> dict[K, T]:
        """The first entry that each partition still has waiting."""
        return {partition: queue[0][2] for partition, queue in self._queues.items()}

    @property
    def full(self) -> set[K]:
        return {
            partition
            for partition, queue in self._queues.items()
            if len(queue) >= AHEAD_RECORDS or sum(size for _, size, _ in queue) >= AHEAD_BYTES
        }
