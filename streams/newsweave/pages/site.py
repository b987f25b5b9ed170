"""Puts the pages together."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from newsweave.api.problems import FAILURES
from newsweave.pages import front, signing, story
from newsweave.pages.failures import show_failure


def add_pages(app: FastAPI) -> None:
    app.include_router(signing.router)
    app.include_router(front.router)
    app.include_router(story.router)
    app.mount("/static", StaticFiles(packages=[("newsweave.pages", "static")]))
    for kind in FAILURES:
        app.add_exception_handler(kind, show_failure)
