"""The front page."""

from fastapi import Response

from newsweave.pages.page import Showing, page_router

router = page_router()


@router.get("/")
def front_page(page: Showing) -> Response:
    with page.views() as views:
        return page.render("front.html", stories=views.front_page(20))
