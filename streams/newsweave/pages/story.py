"""A story with its timeline, one of its events, and one item."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import RedirectResponse

from newsweave.api import paging
from newsweave.errors import NotFoundError
from newsweave.pages import volumes
from newsweave.pages.page import Showing, page_router
from newsweave.store.lists import Place
from newsweave.store.outlines import Outlines
from newsweave.store.statements import Row
from newsweave.store.views import View, Views

EVENTS = 30
KEY_EVENTS = 15
NEWEST_KEPT = 2
"""A new event has had no time to gather sources, so this many with two are always key."""
STRAY = 0.05
"""An event with less than this share of the biggest's sources is not taken for the beginning."""
ITEMS = 25
OUTLETS = 12
OUTLETS_AMONG = 5000
"""Originals. Each is a row to read, so this bounds the time that a huge story takes."""

router = page_router()


@router.get("/stories/{id}")
def story_page(
    page: Showing,
    id: str,
    show: Literal["key", "oldest", "newest"] = "key",
    skip: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    with page.views() as views:
        story, outlines = views.story(id), Outlines(views.connection, page.desk)
        if story["id"] != id:
            return RedirectResponse(page.link("/stories", story["id"]))
        every = outlines.events_of(id)
        key = _key_events(every)
        shown, after = key, None
        if show != "key":
            shown = list(every if show == "oldest" else reversed(every))[skip : skip + EVENTS]
            after = skip + EVENTS if skip + EVENTS < len(every) else None
        found = views.events([event.id for event in shown])
        return page.render(
            "story.html",
            story=story,
            events=[found[event.id] for event in shown],
            total=len(every),
            complete=len(key) == len(every),
            cited=views.cited([story, *found.values()]),
            chart=volumes.chart(outlines, story),
            outlets=[row._asdict() for row in outlines.outlets(id, OUTLETS, OUTLETS_AMONG)],
            among=OUTLETS_AMONG,
            show=show,
            skip=skip,
            after=after,
        )


def _key_events(every: Sequence[Row]) -> list[Row]:
    """The first, the newest few and the most widely reported, oldest first."""
    telling = [event for event in every if event.sources] or list(every)
    confirmed = [event for event in telling if event.sources > 1]
    least = STRAY * max(event.sources for event in telling)
    first = next(event for event in telling if event.sources >= least)
    ends = {event.id for event in (first, telling[-1], *confirmed[-NEWEST_KEPT:])}
    best = sorted(telling, key=lambda event: (event.id not in ends, -event.sources))[:KEY_EVENTS]
    return sorted(best, key=lambda event: (event.first, event.id))


@router.get("/events/{id}")
def event_page(page: Showing, id: str, cursor: paging.Cursor = None) -> Response:
    with page.views() as views:
        event, outlines = views.event(id), Outlines(views.connection, page.desk)
        if event["id"] != id:
            return RedirectResponse(page.link("/events", event["id"]))
        items, after = _items(views, partial(outlines.originals, id), cursor)
        return page.render(
            "event.html",
            event=event,
            story=views.story(event["story"]),
            cited=views.cited([event]),
            items=items,
            reprints=outlines.count_reprints(id),
            cursor=cursor,
            after=after,
        )


@router.get("/items/{id:path}")
def item_page(page: Showing, id: str, cursor: paging.Cursor = None) -> Response:
    id = id.strip()
    with page.views() as views:
        if not (item := views.items([id]).get(id)):
            raise NotFoundError(f"the desk {page.desk} has no item with the id {id}")
        copies = partial(Outlines(views.connection, page.desk).reprints, item["event"], id)
        reprints, after = _items(views, copies, cursor)
        return page.render(
            "item.html",
            item=item,
            event=views.event(item["event"]),
            story=views.story(item["story"]),
            reprints=reprints,
            cursor=cursor,
            after=after,
        )


def _items(
    views: Views, read: Callable[[int, Place | None], list[tuple[Place, Row]]], cursor: str | None
) -> tuple[list[View], str | None]:
    rows, after = paging.page(read, ITEMS, cursor)
    found = views.listed([row.id for row in rows])
    return [found[row.id] for row in rows], after
