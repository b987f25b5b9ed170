"""Topic timelines: of any query, of a watchlist, and those that are followed."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import Query, Response

from newsweave.errors import InputError
from newsweave.pages.page import Page, Showing, page_router
from newsweave.store.views import View
from newsweave.topics import following
from newsweave.topics.formats import remark
from newsweave.topics.request import TimelineRequest, keywords_in
from newsweave.watchlists import reports
from newsweave.watchlists.timelines import WatchlistTimelines

router = page_router()

_OPERATOR = re.compile(r"\b(AND|OR|NOT)\b|[()]|(^|\s)-[^\W\d]")


@router.get("/timeline")
async def timeline_page(
    page: Showing,
    q: str = "",
    match: str = "any",
    watchlist: str | None = None,
    first: Annotated[str, Query(alias="from")] = "",
    last: Annotated[str, Query(alias="to")] = "",
    dates: str = "",
    part: bool = False,
) -> Response:
    """Making a timeline can take a second, so the page comes first and asks for that `part`."""
    shape = {"from": first or None, "to": last or None, "dates": dates or None}
    exact = match == "all" or bool(_OPERATOR.search(q))
    form = {"q": q.strip() or None, "match": "all" if exact else None, "watchlist": watchlist}
    request = refusal = made = None
    try:
        if watchlist is not None:
            request = reports.asked(shape)
        elif q.strip():
            asked = TimelineRequest.of(shape | {"query": q} if exact else shape | _any_of(q))
            asked.subject()
            request = asked
    except InputError as error:
        refusal = str(error)
    if request and part:
        async with page.service.making_timelines:
            made = await asyncio.to_thread(_make, page, request, watchlist)
    form |= shape
    return await asyncio.to_thread(_render, page, made, form=form, request=request, refusal=refusal)


@router.get("/topics/{id}")
def followed_page(page: Showing, id: str) -> Response:
    return _render(page, following.followed(page.service.store, page.desk, id), "topic.html")


def _any_of(text: str) -> View:
    # What has no keyword at all is refused for having no words.
    return {"keywords": keywords_in(text) or [text]}


def _make(page: Page, request: TimelineRequest, watchlist: str | None) -> View:
    service, timelines = page.service, page.service.timelines
    if watchlist is not None:
        timelines = WatchlistTimelines(service.settings, service.store, timelines.chat, watchlist)
    return timelines.timeline(page.desk, request)


def _render(
    page: Page, timeline: View | None, template: str = "timeline.html", **values: Any
) -> Response:
    request = values.get("request")
    return page.render(
        template,
        400 if values.get("refusal") else 200,
        timeline=timeline,
        remark=timeline and remark(timeline),
        topics=following.listed(page.service.store, page.desk),
        topic_id=request and following.id_of(page.desk, request),
        **values,
    )
