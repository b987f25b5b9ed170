"""Items, events and stories as the linker sees them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from newsweave.records import Item, Role
from newsweave_models.linking.profiles import Profile
from newsweave_models.summaries.sentences import Sentence, sentences

Reason = dict[str, Any]
"""Why a link was made. It holds numbers and ids only, so forgetting an item need not touch it."""

Share = tuple[str, Profile]
"""A group's id, and a profile that has been added into that group's own."""


class Pins(NamedTuple):
    """The event and the story that corrections hold something in. See pins.py."""

    event: str | None
    story: str | None


@dataclass(slots=True, eq=False)
class Node:
    id: str
    profile: Profile
    home: str | None = None
    """An item's event, or an event's story."""
    reason: Reason | None = None
    """None until it is first placed, and empty while the stored reason still holds."""
    shares: list[Share] = field(default_factory=list)
    """What must come out of other profiles before this node is placed again."""
    reviewed: float = 0
    """How many items a group had when its parts were last placed afresh."""
    pins: Pins | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class Member(Node):
    """An item, with the start of its text."""

    title: str
    lead: str
    time: int
    post: bool
    outlet: str
    substance: float
    """How surely it reports something, or 0 if it is uninformative."""
    repost_of: str | None
    reprint_of: str | None = None
    role: Role = "repeat"
    sided: bool = False
    """Whether its stance is left or right."""
    stored_in: str | None = None
    """The event that the store had it in when the batch began."""

    @property
    def counts(self) -> bool:
        """Whether it has a voice in ranks and summaries."""
        return self.substance > 0 and self.reprint_of is None

    @property
    def opening(self) -> str:
        return f"{self.title}\n{self.lead}" if self.lead else self.title

    def sentences(self) -> list[Sentence]:
        said = sentences(
            self.id, self.title, self.lead, self.time, self.outlet, self.post, self.substance
        )
        return [each | {"sided": True} for each in said] if self.sided else said


@dataclass(slots=True, eq=False, kw_only=True)
class Arrival(Member):
    """An item that the store does not have yet."""

    item: Item
    marks: list[int]
    searched: tuple[str, str] | None = None
    """The search terms of its title and text, if they have been worked out already."""


@dataclass(slots=True)
class Change:
    """What regrouping did to one event or story."""

    group: Node
    created: bool = False
    split_from: str | None = None
    absorbed: list[Node] = field(default_factory=list)
    emptied: bool = False
