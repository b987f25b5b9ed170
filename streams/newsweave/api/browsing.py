"""The routes that read stories, events and items."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query

from newsweave.api.context import PRINTABLE, Desk, Json, Serving, Watchlist
from newsweave.api.paging import Cursor, Limit, page
from newsweave.api.queries import remember_search
from newsweave.api.tokens import needs
from newsweave.errors import NotFoundError
from newsweave.schemas.receipts import Rejects
from newsweave.schemas.stories import EventPage, FrontPage, SearchResults, StoredItem, StoryPage
from newsweave.search.request import SearchRequest

router = APIRouter(prefix="/v1", tags=["reading"], dependencies=[needs("read")])


@router.get("/stories", response_model=FrontPage)
def stories(
    service: Serving,
    desk: Desk,
    limit: Limit = 20,
    cursor: Cursor = None,
    watchlist: Watchlist = None,
) -> Json:
    """The front page: stories by independent sources and recency."""
    with service.views(desk) as views:
        results, after = page(partial(views.ranked, watchlist=watchlist), limit, cursor)
        return Json({"results": results, "next": after, "seq": views.seq()})


@router.get("/stories/{id}", response_model=StoryPage)
def story(service: Serving, desk: Desk, id: str, limit: Limit = 100, cursor: Cursor = None) -> Json:
    """A story and its timeline. An id that was merged away gives the story that it is part of."""
    with service.views(desk) as views:
        found = views.story(id)
        events, after = page(partial(views.events_in, found["id"]), limit, cursor)
        cited = views.cited([found, *events])
        return Json(found | {"events": events, "next": after, "cited": cited, "seq": views.seq()})


@router.get("/events/{id}", response_model=EventPage)
def event(service: Serving, desk: Desk, id: str, limit: Limit = 100, cursor: Cursor = None) -> Json:
    """An event and its items. An id that was merged away gives the event that it is part of."""
    with service.views(desk) as views:
        found = views.event(id)
        items, after = page(partial(views.items_in, found["id"]), limit, cursor)
        return Json(found | {"items": items, "next": after, "cited": views.cited([found])})


@router.get("/items/{id:path}", response_model=StoredItem)
def item(service: Serving, desk: Desk, id: str) -> Json:
    """An item with its whole text."""
    with service.views(desk) as views:
        if found := views.items([id]).get(id):
            return Json(found)
    raise NotFoundError(f"the desk {desk} has no item with the id {id}")


class _Search(SearchRequest):
    desk: Annotated[str | None, Query(max_length=200, pattern=PRINTABLE)] = None


@router.get("/search", response_model=SearchResults)
def search(service: Serving, request: Annotated[_Search, Query()], later: BackgroundTasks) -> Json:
    """Items, events or stories, by words or by meaning."""
    desk = request.desk or service.settings.desk
    results, after = service.searcher.search(desk, request)
    if not request.cursor:
        later.add_task(remember_search, service, desk, request.q)
    return Json({"results": results, "next": after})


@router.get("/rejects", response_model=Rejects, dependencies=[needs("edit")])
def rejects(service: Serving, desk: Desk, limit: Limit = 100, cursor: Cursor = None) -> Json:
    """Records that could not be used, oldest first, each with the start of its text."""
    with service.views(desk) as views:
        results, after = page(views.rejects, limit, cursor)
        return Json({"results": results, "next": after})
