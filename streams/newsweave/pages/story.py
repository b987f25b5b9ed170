"""A story, and one of its events."""

from fastapi import Response

from newsweave.pages.page import Showing, page_router

router = page_router()


@router.get("/stories/{id}")
def story_page(page: Showing, id: str) -> Response:
    with page.views() as views:
        story = views.story(id)
        events = views.newest_events(story["id"], 30)
        return page.render("story.html", story=story, events=events)
