"""The records that producers send."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from newsweave.records import Kind


class Item(BaseModel):
    """An article or a post. It needs a title or a text. Other common names for fields work too."""

    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [{"required": ["title"]}, {"required": ["text"]}],
            "examples": [{"id": "a1", "title": "Quake hits Bohol", "source": "Example Wire"}],
        }
    )

    id: str | int | None = Field(None, description="By default from the URL, or the content.")
    title: str | None = None
    text: str | None = None
    kind: Kind | None = None
    url: str | None = None
    source: str | None = None
    published: str | int | None = Field(None, description="By default, the time of arrival.")
    updated: str | int | None = None
    language: str | None = None
    category: str | None = None
    subcategory: str | None = None
    stance: int | None = Field(None, ge=-2, le=2, description="-2 (left) to 2 (right).")
    repost_of: str | int | None = None
    desk: str | None = None


class Deletion(BaseModel):
    """A notice that an item must be forgotten."""

    action: Literal["delete"]
    id: str | int
    desk: str | None = None


class Click(BaseModel):
    """What a reader did with one item, or with a list that they were shown."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"reader": "r1", "clicked": ["a1"], "shown": ["a1", "a2"]}]}
    )

    reader: str | int
    time: str | int | None = Field(None, description="By default, the time of arrival.")
    clicked: list[str | int] = Field(max_length=1000, description="It may be empty, with `shown`.")
    shown: list[str | int] | None = Field(None, max_length=1000)
    id: str | int | None = None
    desk: str | None = None


class SearchQuery(BaseModel):
    """What someone searched for. Any other field is dropped."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "cheap flights to peru"}]})

    text: str = Field(max_length=500)
    time: str | int | None = Field(None, description="Without it, a repeat is not counted again.")
    count: int | None = Field(None, ge=0, description="1 by default.")
    desk: str | None = None
