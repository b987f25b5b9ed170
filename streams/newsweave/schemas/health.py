"""The state of the service and of the feeds that it polls."""

from typing import Literal

from pydantic import BaseModel

from newsweave.schemas.fields import Time


class Feed(BaseModel):
    id: str
    url: str
    title: str | None
    status: Literal["ok", "failing", "waiting"]
    last_poll: Time | None
    last_success: Time | None
    last_status: int | None
    last_error: str | None
    last_error_at: Time | None
    failures: int
    entries: int
    full_text: bool
    full_texts: int
    last_page_error: str | None
    next_poll: Time | None


class Feeds(BaseModel):
    results: list[Feed]
    next: None


class Status(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
