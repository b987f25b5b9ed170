"""The records that enter the pipeline. Times are whole seconds since 1970, UTC."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

_EPOCH = datetime(1970, 1, 1)

Kind = Literal["article", "post"]
Role = Literal["development", "repeat", "uninformative"]


@dataclass(slots=True)
class Item:
    """One article or post, cleaned. Its title and text are plain, and not both empty."""

    desk: str
    id: str
    kind: Kind
    title: str
    text: str
    published: int
    version: str
    """A digest of what the producer said. Arrival time and URL tracking do not change it."""
    dated: bool = True
    """False when `published` is the arrival time."""
    updated: int | None = None
    url: str | None = None
    page: str | None = None
    """The URL in canonical form: equal for two addresses of one page."""
    source: str | None = None
    language: str | None = None
    category: str | None = None
    subcategory: str | None = None
    stance: int | None = None
    repost_of: str | None = None
    """The id of the post that this one retweets."""


@dataclass(slots=True)
class Deletion:
    """A notice that an item must be forgotten."""

    desk: str
    id: str


@dataclass(slots=True)
class Reject:
    """A record that could not be used, with where it came from and why."""

    origin: dict[str, str | int]
    reason: str
    payload: str
    desk: str | None = None
    """Where to list it, if not under the desk of the process that read it."""


@dataclass(slots=True)
class Click:
    """What a reader did with one list of items, or with one item."""

    desk: str
    reader: str
    time: int
    clicked: list[str]
    shown: list[str]
    """Empty if the producer did not say. Otherwise it includes those that were clicked."""
    id: str | None = None
    dated: bool = True
    """False when `time` is the arrival time."""
    shared: bool = True
    """False if it may change this reader's feed and no other. It is then not kept for training."""


@dataclass(slots=True)
class Query:
    """What someone searched for. Who it was is never read."""

    desk: str
    text: str
    time: int
    count: int = 1
    dated: bool = True
    """False when `time` is the arrival time."""


Record = Item | Deletion | Reject
Signal = Click | Query
"""A record of what people do. It has `desk`, `time` and `dated`, and is not linked."""
AnyRecord = Record | Signal


def own_time(record: object) -> int | None:
    """The time that its producer gave it."""
    if isinstance(record, Item):
        return record.published if record.dated else None
    return record.time if isinstance(record, Signal) and record.dated else None


def timestamp(seconds: int) -> str:
    """Write a time as `2014-03-10T08:00:00Z`."""
    return f"{(_EPOCH + timedelta(0, seconds)).isoformat()}Z"
