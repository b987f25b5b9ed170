"""Puts the routes together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from newsweave.api import (
    browsing,
    editing,
    health,
    outlets,
    publishing,
    queries,
    readers,
    subscribing,
    topics,
    watchlists,
    webhooks,
)
from newsweave.api.context import Service
from newsweave.api.guard import Guard
from newsweave.api.manual import add_manual
from newsweave.api.problems import DOCUMENTED, answer_failures
from newsweave.pages.failures import for_its_asker
from newsweave.pages.site import add_pages


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Newsweave",
        version=version("newsweave"),
        summary="Turns a stream of articles and posts into events, stories and cited timelines.",
        responses=DOCUMENTED,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.backlog = service, publishing.Backlog()
    answer_failures(app)
    app.include_router(health.probes)
    if not service.probes_only:
        # A story's feed must come before the story, whose id would take in the `.atom`.
        for routes in subscribing, browsing, publishing, readers, topics, outlets, webhooks, health:
            app.include_router(routes.router)
        app.include_router(watchlists.router)
        app.include_router(queries.router)
        app.include_router(editing.router)
        add_manual(app)
        add_pages(app)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=service.settings.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["ETag", "Retry-After"],
    )
    app.add_middleware(Guard, service.settings, for_its_asker)
    return app
