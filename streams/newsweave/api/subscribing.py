"""The routes for following the news: server-sent events and Atom feeds."""

import asyncio
import zlib
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from newsweave.api import connections
from newsweave.api.context import PRINTABLE, Desk, Serving, Watchlist
from newsweave.api.tokens import needs
from newsweave.subscriptions import atom, stream
from newsweave.subscriptions.following import Following

router = APIRouter(prefix="/v1", tags=["subscribing"], dependencies=[needs("read")])

_UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "`If-None-Match` matched."}}


class _Events(StreamingResponse):
    media_type = "text/event-stream"


class _Atom(Response):
    media_type = "application/atom+xml"


@router.get("/updates", response_class=_Events)
async def updates(
    service: Serving,
    desk: Desk,
    story: Annotated[
        list[Annotated[str, Field(pattern=PRINTABLE)]],
        Query(default_factory=list, max_length=100, description="Only these stories' updates."),
    ],
    after: Annotated[int | None, Query(ge=0, description="A `seq`. By default, now.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, description="Overrules `after`.")] = None,
    watchlist: Watchlist = None,
) -> _Events:
    """The desk's updates as server-sent events. Each has its `seq` for an id."""

    asked = after if last_event_id is None else last_event_id

    def start() -> tuple[int, Following]:
        with service.views(desk) as views:
            if asked is not None:
                views.require_updates_after(asked)
            if watchlist is not None:
                views.watchlist(watchlist)
            return views.seq(), Following(views, story, watchlist)

    head, following = await asyncio.to_thread(start)
    if asked is not None and asked > head:
        raise HTTPException(409, f"the log of the desk {desk} ends at {head}, before {asked}")
    if service.tails.subscribers >= (most := connections.most_subscribers()):
        detail = f"this server has its limit of {most:,} subscribers"
        raise HTTPException(503, detail, {"Retry-After": "30"})
    events = stream.events(service.tails, desk, head, asked, following, service.stop)
    return _Events(events, headers={"x-accel-buffering": "no"})


@router.get("/stories.atom", response_class=_Atom, responses=_UNCHANGED)
def front_page_feed(
    request: Request, service: Serving, desk: Desk, watchlist: Watchlist = None
) -> Response:
    """The front page, or a watchlist's latest stories, an entry a story."""
    with service.views(desk) as views:
        if watchlist is not None:
            return _feed(request, partial(atom.watchlist, views, watchlist))
        return _feed(request, partial(atom.front_page, views))


@router.get("/stories/{id}.atom", response_class=_Atom, responses=_UNCHANGED)
def story_feed(request: Request, service: Serving, desk: Desk, id: str) -> Response:
    """A story's timeline, an entry an event."""
    with service.views(desk) as views:
        return _feed(request, partial(atom.story, views, id))


def _feed(request: Request, write: Callable[[atom.Address], bytes]) -> Response:
    # A feed gets passed around, so its links do not carry the token.
    url = request.url.remove_query_params("token")
    body = write(lambda path: str(url.replace(path=path)))
    headers = {"etag": f'"{zlib.crc32(body):08x}-{len(body)}"'}
    if headers["etag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return _Atom(body, headers=headers)
