"""The routes for watchlists and their targets."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.paging import Cursor, Limit, page
from newsweave.api.tokens import TokenFirst, needs
from newsweave.api.topics import OTHER_FORMATS, Format, formatted
from newsweave.schemas.fields import Next, Time
from newsweave.schemas.stories import ListedItem
from newsweave.schemas.topics import Timeline
from newsweave.store.database import Transaction
from newsweave.watchlists import reports, targets
from newsweave.watchlists.definition import Definition
from newsweave.watchlists.saved import Watchlists
from newsweave.watchlists.services import Service
from newsweave.watchlists.timelines import WatchlistTimelines

router = APIRouter(
    prefix="/v1/watchlists",
    tags=["watchlists"],
    dependencies=[needs("read")],
    route_class=TokenFirst,
)

_EDIT = [needs("edit")]
_First = Annotated[str | None, Query(alias="from", description="Such as 2010-01-12.")]
_Last = Annotated[str | None, Query(alias="to", description="The last day to list.")]


class WatchlistRequest(BaseModel):
    """An item matches if it matches the query, or has any of the terms."""

    model_config = ConfigDict(extra="forbid")

    name: str
    query: str | None = Field(None, description="As in a search.")
    terms: list[str] = []


class TermChanges(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: list[str] = []
    remove: list[str] = []


class Watchlist(BaseModel):
    name: str
    query: str | None
    terms: list[str]
    items: int
    stories: int
    tagging: bool = Field(description="Whether some stored items have yet to be tagged.")


class WatchlistList(BaseModel):
    results: list[Watchlist]
    next: None


class Matches(BaseModel):
    results: list[ListedItem]
    next: Next


class Target(targets.Wishes):
    id: str
    service: str
    status: Literal["ok", "failing"]
    failures: int
    error: str | None
    retry_at: Time | None


class Targets(BaseModel):
    results: list[Target]
    next: None


class _Csv(Response):
    media_type = "text/csv"


@contextmanager
def _saved(transaction: Transaction, desk: str) -> Iterator[Watchlists]:
    with transaction as connection:
        yield Watchlists(connection, desk)


@router.post("", status_code=201, response_model=Watchlist, dependencies=_EDIT)
def add_watchlist(
    service: Serving, desk: Desk, wanted: WatchlistRequest, replace: bool = False
) -> Json:
    """New items are tagged from now on, and the stored ones in the background."""
    definition = Definition.checked(wanted.query, wanted.terms)
    with _saved(service.store.writing(), desk) as saved:
        saved.put(wanted.name, definition, replace=replace)
        return Json(reports.overview(saved, wanted.name), 201)


@router.get("", response_model=WatchlistList)
def watchlists(service: Serving, desk: Desk) -> Json:
    with _saved(service.store.reading(), desk) as saved:
        return Json({"results": reports.overviews(saved), "next": None})


@router.get("/{name}", response_model=Watchlist)
def watchlist(service: Serving, desk: Desk, name: str) -> Json:
    with _saved(service.store.reading(), desk) as saved:
        return Json(reports.overview(saved, name))


@router.delete("/{name}", status_code=204, dependencies=_EDIT)
def remove_watchlist(service: Serving, desk: Desk, name: str) -> Response:
    """Its tags and targets go too."""
    with _saved(service.store.writing(), desk) as saved:
        saved.remove(name)
    return Response(status_code=204)


@router.post("/{name}/terms", response_model=Watchlist, dependencies=_EDIT)
def change_terms(service: Serving, desk: Desk, name: str, changes: TermChanges) -> Json:
    with _saved(service.store.writing(), desk) as saved:
        saved.change_terms(name, changes.add, changes.remove)
        return Json(reports.overview(saved, name))


@router.get("/{name}/items", response_model=Matches)
def watchlist_items(
    service: Serving, desk: Desk, name: str, limit: Limit = 100, cursor: Cursor = None
) -> Json:
    """The items that match, newest first."""
    with _saved(service.store.reading(), desk) as saved:
        results, after = page(partial(reports.newest, saved, name), limit, cursor)
    return Json({"results": results, "next": after})


@router.get("/{name}/mentions", response_class=_Csv)
def mentions(
    service: Serving, desk: Desk, name: str, first: _First = None, last: _Last = None
) -> Response:
    """How many items match, for each day and outlet."""
    days = reports.asked({"from": first, "to": last})
    with _saved(service.store.reading(), desk) as saved:
        return _Csv(reports.mentions(saved, name, days, service.settings.timezone))


@router.get("/{name}/timeline", response_model=Timeline, responses=OTHER_FORMATS)
async def watchlist_timeline(
    service: Serving,
    desk: Desk,
    name: str,
    first: _First = None,
    last: _Last = None,
    dates: int | None = None,
    sentences: int | None = None,
    written: Annotated[bool, Query(description="Use the language model, if any.")] = True,
    format_: Format = "json",
) -> Response:
    """The topic timeline of the items that match."""
    asked = reports.asked({"from": first, "to": last, "dates": dates, "sentences": sentences})

    def make() -> dict[str, Any]:
        timelines = WatchlistTimelines(
            service.settings, service.store, service.timelines.chat, name
        )
        return timelines.timeline(desk, asked, written=written)

    async with service.making_timelines:
        return formatted(await asyncio.to_thread(make), format_)


@router.post("/{name}/targets", status_code=201, response_model=Target, dependencies=_EDIT)
def add_target(service: Serving, desk: Desk, name: str, wanted: targets.TargetRequest) -> Json:
    """Have alerts and the daily digest sent somewhere."""
    settings, url = service.settings, wanted.url.get_secret_value()
    checked = Service(url, trusted=False, mail_servers=settings.mail_servers)
    with _saved(service.store.writing(), desk) as saved:
        return Json(targets.shown(targets.add(saved, name, checked, wanted, settings)), 201)


@router.get("/{name}/targets", response_model=Targets, dependencies=_EDIT)
def watchlist_targets(service: Serving, desk: Desk, name: str) -> Json:
    """How deliveries stand."""
    with _saved(service.store.reading(), desk) as saved:
        return Json({"results": targets.listed(saved, name), "next": None})


@router.delete("/{name}/targets/{id}", status_code=204, dependencies=_EDIT)
def remove_target(service: Serving, desk: Desk, name: str, id: str) -> Response:
    with _saved(service.store.writing(), desk) as saved:
        targets.remove(saved, name, id)
    return Response(status_code=204)
