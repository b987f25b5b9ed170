"""Updates, and the webhooks that carry them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl

from newsweave.schemas.fields import Day, Time
from newsweave.schemas.stories import Dispute, Latest, Sentence, Written
from newsweave.schemas.topics import Milestone


class Update(BaseModel):
    """One change to a desk's events, stories or followed topics."""

    desk: str
    seq: int = Field(description="Counts from 1 in each desk, with no gaps.")
    type: str = Field(examples=["event.created", "story.merged", "item.removed"])
    time: Time = Field(description="That of the desk's newest item.")
    story: str = Field(description="Empty in an update about a topic.")
    event: str | None
    items_added: list[str] | None = None
    items_removed: list[str] | None = None
    events: list[str] | None = None
    into: str | None = None
    from_story: str | None = None
    headline: str | None = None
    headline_items: list[str] | None = None
    named: bool | None = None
    summary: list[Sentence] | None = None
    latest: Latest | None = None
    written: Written | None = None
    disputes: list[Dispute] | None = None
    watchlists: list[str] | None = None
    expired: bool | None = Field(None, description="True if retention made the change.")
    topic: str | None = None
    entries: list[Milestone] | None = None
    dates_changed: list[Day] | None = None


class WebhookRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: HttpUrl
    story: str | None = Field(None, pattern=r"^\w+$", description="Only this story's updates.")
    watchlist: str | None = Field(None, description="Only the updates of this one's stories.")
    after: int | None = Field(None, ge=0, description="A `seq`. By default, now.")


class Webhook(BaseModel):
    id: str
    url: str
    story: str | None
    watchlist: str | None
    seq: int = Field(description="The last update that was delivered or passed over.")
    status: Literal["ok", "failing", "gone"]
    failures: int
    error: str | None
    retry_at: Time | None


class NewWebhook(Webhook):
    secret: str


class Webhooks(BaseModel):
    results: list[Webhook]
    next: None
