"""The list of watchlists, and a page for each."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Response

from newsweave.api import paging
from newsweave.api.queries import Growing
from newsweave.api.tokens import needs
from newsweave.errors import InputError
from newsweave.pages import volumes
from newsweave.pages.page import Page, Showing, page_router
from newsweave.pages.volumes import CHART_BARS, DAY, SPARK_BARS
from newsweave.store.views import View
from newsweave.watchlists import reports
from newsweave.watchlists.saved import Watchlists

router = page_router()

LISTS_A_PAGE = 20
STORIES_A_PAGE = 10
ITEMS_A_PAGE = 30


@router.get("/watchlists")
def watchlists_page(page: Showing, after: str = "", query: str = "") -> Response:
    """`query` fills the form for a new one."""
    with page.service.store.reading() as connection:
        saved = Watchlists(connection, page.desk)
        names = [row.name for row in saved.listed() if row.name > after]
        lists = [
            reports.overview(saved, name) | _chart(page, saved, name, None, SPARK_BARS)
            for name in names[:LISTS_A_PAGE]
        ]
    more = names[LISTS_A_PAGE - 1] if len(names) > LISTS_A_PAGE else None
    return page.render("watchlists.html", lists=lists, after=after, more=more, query=query)


@router.get("/watchlists/{name}")
def watchlist_page(
    page: Showing,
    name: str,
    days: Annotated[int | None, Query(ge=1, le=10_000)] = None,
    show: Literal["mentions"] | None = None,
    cursor: paging.Cursor = None,
    part: bool = False,
) -> Response:
    """Counting by outlet reads every item that matches, so the page asks for that `part` later."""
    since = None if days is None else (page.clock // DAY - days + 1) * DAY
    with page.views() as views:
        saved = Watchlists(views.connection, page.desk)
        if show:
            found, after = paging.page(partial(reports.newest, saved, name), ITEMS_A_PAGE, cursor)
        else:
            found, after = paging.page(
                partial(views.ranked, watchlist=name), STORIES_A_PAGE, cursor
            )
        first = None if since is None else datetime.fromtimestamp(since, UTC).date()
        return page.render(
            "watchlist.html",
            list=reports.overview(saved, name),
            days=days,
            chart=_chart(page, saved, name, since, CHART_BARS),
            outlets=reports.by_outlet(saved, name, first) if part else None,
            show=show,
            found=found,
            cited=views.cited([] if show else found),
            cursor=cursor,
            after=after,
        )


@router.get("/watchlists/{name}/proposals", dependencies=[needs("edit")])
async def proposals_page(page: Showing, growing: Growing, name: str) -> Response:
    try:
        growth = await growing.answer([], [], name)
    except InputError:
        # Its query only leaves things out, so there is no term to start from.
        growth = {"results": [], "unseen": [], "rejected": []}
    return await asyncio.to_thread(page.render, "proposals.html", name=name, growth=growth)


def _chart(page: Page, saved: Watchlists, name: str, since: int | None, bars: int) -> View:
    """It ends at the desk's newest item, so that a subject which has gone quiet looks so."""
    if since is None:
        since = min(reports.earliest(saved, name) or page.clock, page.clock)
    count = partial(reports.over_time, saved, name)
    return volumes.drawn("Mentions", since, page.clock, count, bars)
