"""How the service is doing."""

import time
from functools import partial

from fastapi import Response

from newsweave.api import rates
from newsweave.pages import volumes, wording
from newsweave.pages.page import Showing, page_router
from newsweave.pages.volumes import DAY
from newsweave.polling.poller import health
from newsweave.store import spending

router = page_router()

FEEDS_SHOWN = 100
REJECTS_SHOWN = 20
_WORST_FIRST = ("failing", "waiting", "ok")


@router.get("/status")
def status_page(page: Showing) -> Response:
    service, settings = page.service, page.service.settings
    feeds = health(service.store, page.desk)
    feeds.sort(key=lambda feed: _WORST_FIRST.index(feed["status"]))
    pace = service.rates.look(page.desk)
    with page.views() as views:
        spent = spending.last_hour(views.connection, int(time.time() // 60))
        count = partial(rates.published, views.connection, page.desk)
        chart = volumes.drawn("Items published", page.clock - DAY, page.clock, count, 48)
        # A reject can hold any part of any record.
        rejects = views.rejects(REJECTS_SHOWN, None, descending=True) if page.may("edit") else None
    budget = zip(("Calls", "Tokens"), spent, settings.llm_budget, strict=True)
    return page.render(
        "status.html",
        age=partial(wording.age, now=time.time()),
        pace=pace,
        chart=chart,
        feeds=feeds,
        feeds_shown=FEEDS_SHOWN,
        rejects=rejects,
        # In a cluster, other workers may have a model where this one has none.
        budget=list(budget) if settings.llm or any(spent) else None,
    )
