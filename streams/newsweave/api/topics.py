"""The routes for topic timelines, and for following them."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.tokens import needs
from newsweave.schemas.topics import FollowedTimeline, Timeline, Topics
from newsweave.topics import following
from newsweave.topics.formats import FORMATS
from newsweave.topics.request import TimelineRequest, keywords_in

router = APIRouter(prefix="/v1", tags=["topics"], dependencies=[needs("read")])

Format = Annotated[Literal["json", "text", "markdown", "csv"], Query(alias="format")]
OTHER_FORMATS: dict[int | str, dict[str, Any]] = {
    200: {"content": {each.media_type: {} for each in FORMATS.values()}}
}


@router.get("/timeline", response_model=Timeline, responses=OTHER_FORMATS)
async def timeline(
    service: Serving,
    desk: Desk,
    q: Annotated[
        list[str] | None,
        Query(description='Keywords, with "a phrase" in quotes. If it is repeated, each is one.'),
    ] = None,
    query: Annotated[str | None, Query(description="In place of `q`, as in a search.")] = None,
    first: Annotated[str | None, Query(alias="from", description="Such as 2010-01-12.")] = None,
    last: Annotated[str | None, Query(alias="to")] = None,
    dates: int | None = None,
    sentences: int | None = None,
    written: Annotated[bool, Query(description="Use the language model, if any.")] = True,
    format_: Format = "json",
) -> Response:
    """The days that mattered to a topic, with a few cited sentences for each."""
    keywords = keywords_in(q[0]) if q and not q[1:] else [each.strip('"') for each in q or ()]
    shape = {"from": first, "to": last, "dates": dates, "sentences": sentences}
    request = TimelineRequest.of({"keywords": keywords, "query": query, **shape})
    async with service.making_timelines:
        view = await asyncio.to_thread(service.timelines.timeline, desk, request, written=written)
    return formatted(view, format_)


@router.post(
    "/topics",
    status_code=201,
    response_model=FollowedTimeline,
    dependencies=[needs("edit")],
)
async def follow_topic(service: Serving, desk: Desk, request: TimelineRequest) -> Json:
    """Have a timeline kept current. Its changes go out as updates."""
    async with service.making_timelines:
        arguments = service.store, service.timelines, desk, request
        return Json(await asyncio.to_thread(following.follow, *arguments), 201)


@router.get("/topics", response_model=Topics)
def topics(service: Serving, desk: Desk) -> Json:
    """The topics that the desk follows."""
    return Json({"results": following.listed(service.store, desk), "next": None})


@router.get("/topics/{id}", response_model=FollowedTimeline, responses=OTHER_FORMATS)
def topic(service: Serving, desk: Desk, id: str, format_: Format = "json") -> Response:
    """A followed topic's timeline, as it was last brought up to date."""
    return formatted(following.followed(service.store, desk, id), format_)


@router.delete("/topics/{id}", status_code=204, dependencies=[needs("edit")])
def unfollow_topic(service: Serving, desk: Desk, id: str) -> Response:
    following.unfollow(service.store, desk, id)
    return Response(status_code=204)


def formatted(view: dict[str, Any], name: str) -> Response:
    media_type, write = FORMATS[name]
    return Response(write(view), media_type=media_type)
