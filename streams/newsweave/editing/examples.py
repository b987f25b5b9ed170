"""Records each correction as verdicts on typical items: hard pairs whose answer is known.

Models are probed with them. They weigh nothing with the linker, which pins bind.
"""

from collections.abc import Collection, Sequence

import numpy as np
import sqlalchemy as sa

from newsweave.editing.rearranging import events_of
from newsweave.linking.nodes import Member, Node
from newsweave.store.groups import Groups
from newsweave.store.verdicts import EDITOR, Verdict, Verdicts
from newsweave_models.linking.scorer import Level

SAMPLED = 50
"""An event's typical item is one of this many of its latest."""


class Examples:
    def __init__(self, connection: sa.Connection, groups: Groups) -> None:
        self._connection = connection
        self._groups = groups
        self._noted: list[Verdict] = []

    def note(self, level: Level, one: str, other: str, same: bool) -> None:
        self._noted.append(Verdict(level, one, other, EDITOR, same, 0))

    def of_items(
        self, going: Sequence[Member], staying: Sequence[Member], target: Node | None
    ) -> None:
        """Before they move."""
        self._of("event", going, staying, self._sample([target] if target else []))

    def of_events(
        self, going: Sequence[Node], staying: Sequence[Node], target: Node | None
    ) -> None:
        """Before they move."""
        hosts = list(events_of(self._groups, [target.id]).values()) if target else []
        self._of("story", *map(self._sample, (going, staying, hosts)))

    def discard(self) -> None:
        self._noted = []

    def keep(self, stories: Collection[str]) -> None:
        """After the move, which changed these stories."""
        Verdicts(self._connection, self._groups.desk).add(self._noted)
        Verdicts(self._connection, self._groups.desk).drop_overruled(stories)
        self.discard()

    def _of(
        self,
        level: Level,
        going: Sequence[Member],
        left: Sequence[Member],
        joined: Sequence[Member],
    ) -> None:
        for others, same in (left, False), (joined, True):
            if others:
                self.note(level, _typical(going), _typical(others), same)

    def _sample(self, events: Sequence[Node]) -> list[Member]:
        largest = sorted(events, key=lambda event: event.profile.tally.items)[-1:]
        return self._groups.latest_items([event.id for event in largest], SAMPLED)


def _typical(members: Sequence[Member]) -> str:
    meanings = np.array([one.profile.meaning for one in members])
    substance = np.array([one.substance for one in members])
    return members[int((meanings @ meanings.sum(axis=0) * substance).argmax())].id
