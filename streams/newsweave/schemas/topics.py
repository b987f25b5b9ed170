"""Topic timelines."""

from typing import Literal

from pydantic import BaseModel, Field

from newsweave.schemas.fields import Day, Seq
from newsweave.schemas.stories import Citation, Sentence


class TimelineSentence(Sentence):
    written: bool = Field(description="Whether a language model wrote it.")


class Milestone(BaseModel):
    date: Day
    precision: Literal["day", "month"] = Field(description="A month has the date of its first day.")
    sentences: list[TimelineSentence]


class _Timeline(BaseModel):
    topic: str
    matches: int = Field(description="How many items have the words.")
    entries: list[Milestone] = Field(description="Oldest first.")
    cited: dict[str, Citation]


class Timeline(_Timeline):
    read: int = Field(description="How many items it was made from.")


class Topic(BaseModel):
    id: str
    topic: str
    keywords: list[str]
    query: str | None
    first: Day | None = Field(alias="from")
    last: Day | None = Field(alias="to")
    dates: int | None
    sentences: int | None


class Topics(BaseModel):
    results: list[Topic]
    next: None


class FollowedTimeline(Topic, _Timeline):
    seq: Seq
