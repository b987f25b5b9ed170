"""Editors' corrections, and where things are after one."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from newsweave.schemas.fields import Seq

MOST_PARTS = 50_000

Id = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Ids = Annotated[list[Id], Field(min_length=1, max_length=MOST_PARTS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Merge(_Request):
    into: Id = Field(description="The one that keeps its id.")


class Move(_Request):
    into: Id | None = Field(description="Null starts one of its own.")


class StorySplit(_Request):
    events: Ids = Field(description="Those that leave, for one new story.")


class EventSplit(_Request):
    items: Ids = Field(description="Those that leave, for one new event. Reprints follow.")


class Naming(_Request):
    headline: str | None = Field(description="Plain text. Null takes the name away.")


class Corrected(BaseModel):
    """Where what was merged, split off, moved or named is now."""

    story: str
    event: str | None = Field(description="Null if a story was corrected, or an event moved.")
    headline: str = Field(description="That of the event, or else of the story.")
    left: str | None = Field(description="The event or story that it left, if that goes on.")
    seq: Seq
