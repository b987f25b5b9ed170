"""Puts the pages together."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from newsweave.api.problems import FAILURES
from newsweave.pages import (
    choices,
    for_you,
    front,
    search,
    signing,
    status,
    story,
    timeline,
    watchlists,
)
from newsweave.pages.failures import show_failure


def add_pages(app: FastAPI) -> None:
    for pages in signing, front, story, search, timeline, watchlists, for_you, status:
        app.include_router(pages.router)
    app.include_router(choices.router)
    app.mount("/static", StaticFiles(packages=[("newsweave.pages", "static")]))
    for kind in FAILURES:
        app.add_exception_handler(kind, show_failure)
