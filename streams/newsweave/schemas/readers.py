"""Readers' feeds, and the ratings that balance them."""

from typing import Literal

from pydantic import BaseModel, Field

from newsweave.schemas.fields import Next, Time
from newsweave.schemas.receipts import Refusal
from newsweave.schemas.stories import ListedItem

BalancedBy = Literal["stance", "outlet", "off"]


class Rating(BaseModel):
    """An outlet's stance. It needs a name, a domain or both."""

    name: str | None = None
    domain: str | None = None
    stance: int | None = Field(ge=-2, le=2, description="-2 (left) to 2 (right), or unknown.")


class Ratings(BaseModel):
    results: list[Rating]
    next: None


class RatingsReceipt(BaseModel):
    accepted: int
    rejected: int
    rejects: list[Refusal] = Field(description="The first hundred.")
    disputed: list[str] = Field(description="Names and domains that are rated on both sides.")


class FeedEntry(ListedItem):
    reason: str = Field(description="Why it is in the feed.")  # type: ignore[assignment]


class ReaderFeed(BaseModel):
    results: list[FeedEntry]
    balanced_by: BalancedBy
    next: Next


class Recommendation(BaseModel):
    """A reader's feed, made after their latest click."""

    desk: str
    reader: str
    time: Time
    results: list[FeedEntry]
    balanced_by: BalancedBy
