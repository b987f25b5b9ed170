"""The front page: the top stories, what is breaking, and blind spots."""

from functools import partial

from fastapi import Response

from newsweave.api import paging
from newsweave.api.context import Watchlist
from newsweave.pages import volumes
from newsweave.pages.page import Showing, page_router
from newsweave.store.outlines import Outlines
from newsweave.store.views import View, Views

STORIES = 21
"""A lead story, and ten rows of two."""
BREAKING_HOURS = 6
CONFIRMED = 2
"""Sources. What one alone says is not called breaking."""
BLIND_AMONG = 100
"""Blind spots are looked for among this many top stories."""
BESIDE = 5

router = page_router()


@router.get("/")
def front_page(
    page: Showing, cursor: paging.Cursor = None, watchlist: Watchlist = None
) -> Response:
    with page.views() as views:
        outlines = Outlines(views.connection, page.desk)
        stories, after = paging.page(partial(views.ranked, watchlist=watchlist), STORIES, cursor)
        whole = not cursor and watchlist is None
        return page.render(
            "front.html",
            stories=stories,
            sparks={story["id"]: volumes.sparkline(outlines, story) for story in stories},
            cited=views.cited(stories),
            news=_news(views, outlines, page.clock) if whole else None,
            blind_spots=_blind_spots(views, outlines) if whole else None,
            watchlist=watchlist,
            cursor=cursor,
            after=after,
        )


def _news(views: Views, outlines: Outlines, clock: int) -> View:
    """The biggest events that have just begun, one a story. On a quiet desk, the newest."""
    recent = outlines.recent_events(CONFIRMED)
    fresh = [event for event in recent if event.first >= clock - BREAKING_HOURS * volumes.HOUR]
    best = sorted(fresh or recent, key=lambda e: (-e.sources if fresh else 0, -e.first, e.id))
    chosen: dict[str, str] = {}
    for event in best:
        chosen.setdefault(event.story, event.id)
    found = views.events(list(chosen.values())[:BESIDE]).values()
    newest_first = sorted(found, key=lambda event: (event["first"], event["id"]), reverse=True)
    return {"events": newest_first, "breaking": bool(fresh), "hours": BREAKING_HOURS}


def _blind_spots(views: Views, outlines: Outlines) -> list[View] | None:
    """The most one-sided first. None on a desk with no rated outlet."""
    if not outlines.has_sides():
        return None
    found = views.stories(outlines.one_sided(BLIND_AMONG, 4 * BESIDE)).values()
    blind = [story for story in found if story["coverage"]["blind_spot"]]
    return sorted(blind, key=_lopsided)[:BESIDE]


def _lopsided(story: View) -> tuple[int, int, str]:
    left, right = (story["coverage"][side]["sources"] for side in ("left", "right"))
    return -abs(left - right), -story["sources"], story["id"]
