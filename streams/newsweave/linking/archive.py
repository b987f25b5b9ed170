"""What the linker needs to know of the store."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Protocol

from newsweave.keys import group_id
from newsweave.linking.bonds import Bond
from newsweave.linking.nodes import Member, Node
from newsweave_models.linking.scorer import Level


class Archive(Protocol):
    """One desk's stored groups. Ids that no longer stand for a group are left out."""

    desk: str
    seq: int

    def groups(self, level: Level, ids: Iterable[str]) -> dict[str, Node]: ...

    def items(self, ids: Iterable[str]) -> dict[str, Member]: ...

    def events_ending(self, span: tuple[int, int] | None) -> Iterator[list[Node]]:
        """Pages of those whose last item is from one time and before another, or else of all."""

    def events_due(self) -> list[str]: ...

    def events_before(self, time: int, limit: int) -> list[str]: ...

    def time_back(self, time: int, events: int) -> float:
        """How far back from a time one must go to pass this many events, ended ones included."""

    def latest_items(self, events: Iterable[str], limit: int) -> list[Member]: ...

    def latest_events(
        self, stories: Iterable[str], limit: int, since: float = -math.inf
    ) -> list[str]: ...

    def bonds(self, level: Level, groups: Collection[str]) -> list[Bond]: ...

    def bonds_from(self, level: Level, groups: Collection[str]) -> list[Bond]: ...

    def attach_pins(self, loose: Iterable[Member], homes: Mapping[str, Node]) -> None: ...


def namer(level: Level, archive: Archive) -> Callable[[Node], str]:
    # One part can start a second group after a split, so the desk's progress goes in too.
    return lambda first: group_id(level, archive.desk, archive.seq, first.id)
