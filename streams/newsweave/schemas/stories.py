"""Items, events and stories, as they are read and found."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from newsweave.records import Kind, Role
from newsweave.schemas.fields import Next, Seq, Time

Reason = Annotated[dict[str, Any] | None, Field(description="The evidence for the link.")]


class StoredItem(BaseModel):
    id: str
    desk: str
    kind: Kind
    title: str
    text: str
    published: Time
    updated: Time | None
    url: str | None
    source: str | None
    language: str | None
    category: str | None
    subcategory: str | None
    stance: int | None
    stance_from: Literal["item", "outlet"] | None
    event: str
    story: str
    role: Role
    reprint: bool
    reprint_of: str | None
    repost_of: str | None
    reason: Reason
    watchlists: list[str]


class ListedItem(StoredItem):
    truncated: bool = Field(description="Whether the title or the text is only its start.")


class Sentence(BaseModel):
    text: str
    items: list[str] = Field(description="The items that say it. A quoted one is from the first.")


class Latest(Sentence):
    time: Time


class Figure(BaseModel):
    value: float
    text: str = Field(examples=["at least 12"])
    items: list[str] = Field(description="The items that give it.")
    sources: list[str | None] = Field(description="The source of each of those items.")


class Dispute(BaseModel):
    """Figures that current reports give for one thing."""

    about: Literal["dead", "injured", "magnitude", "price", "crowd"]
    of: str | None = Field(description="Who is counted, if not everyone, or a price's currency.")
    figures: list[Figure] = Field(description="Lowest first.")


Written = Annotated[
    list[Literal["headline", "summary", "latest"]],
    Field(description="The parts that a language model wrote. The others are the items' words."),
]


class _Group(BaseModel):
    id: str
    desk: str
    first: Time
    last: Time
    size: int = Field(description="How many items it has.")
    sources: int = Field(description="How many independent sources report it.")
    headline: str
    headline_items: list[str]
    named: bool = Field(False, description="Present if an editor gave the headline.")
    summary: list[Sentence]
    latest: Latest | None
    written: Written
    disputes: list[Dispute]


class Event(_Group):
    story: str
    reason: Reason


class SideHeadline(BaseModel):
    text: str
    item: str
    source: str | None
    url: str | None


class Side(BaseModel):
    sources: int = Field(description="How many independent sources. Reprints add none.")
    headline: SideHeadline | None


class Coverage(BaseModel):
    left: Side
    center: Side
    right: Side
    unknown: Side
    blind_spot: Literal["left", "right"] | None = Field(
        description="The side that has no report on this story, and is active elsewhere."
    )


class Story(_Group):
    title: str
    coverage: Coverage
    watchlists: list[str] = Field(description="Those that any of its items match.")


class Citation(BaseModel):
    source: str | None
    url: str | None
    published: Time


class FrontPage(BaseModel):
    results: list[Story]
    next: Next
    seq: Seq


class StoryPage(Story):
    events: list[Event] = Field(description="Oldest first.")
    next: Next
    cited: dict[str, Citation]
    seq: Seq


class EventPage(Event):
    items: list[ListedItem] = Field(description="Oldest first.")
    next: Next
    cited: dict[str, Citation]


class FoundItem(ListedItem):
    score: float


class FoundEvent(Event):
    score: float
    matches: list[FoundItem]


class FoundStory(Story):
    score: float
    matches: list[FoundItem]


class SearchResults(BaseModel):
    results: list[FoundItem | FoundEvent | FoundStory]
    next: Next
