"""What every page works with, and how it is rendered."""

import time
from contextlib import AbstractContextManager
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from newsweave.api.context import Desk, Service, Serving
from newsweave.api.tokens import Right, needs, rights_of, session_rights, start_session
from newsweave.pages import wording
from newsweave.pages.rendering import TEMPLATES, segment
from newsweave.store.views import Views

CURRENT_SECONDS = 2 * 24 * 3600
"""A desk whose newest item is older is a replay or at rest, and its pages give dates, not ages."""

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    # Outlets are told nothing. Under `no-referrer`, a form's own `Origin` would be "null".
    "referrer-policy": "same-origin",
    "x-dns-prefetch-control": "off",
    "cross-origin-opener-policy": "same-origin",
}


class Page:
    def __init__(self, request: Request, service: Service, desk: str) -> None:
        self.request = request
        self.service = service
        self.desk = desk
        self.desks: list[str] = []
        self.seq = 0
        self.clock = 0
        """The time of the desk's newest item, or 0 if it has none."""

    def views(self) -> AbstractContextManager[Views]:
        return self.service.views(self.desk)

    @property
    def rights(self) -> set[str]:
        """Empty where the server has no tokens."""
        return set(getattr(self.request.state, "rights", ()))

    def may(self, right: Right) -> bool:
        return not self.service.settings.tokens or not self.rights.isdisjoint((right, "edit"))

    @property
    def current(self) -> bool:
        return time.time() - self.clock < CURRENT_SECONDS

    def link(self, path: str, *ids: str, **parameters: object) -> str:
        """An address on this desk. Ids are added to the path, and None is left out."""
        parameters = {"desk": self.desk} | parameters
        if parameters["desk"] == self.service.settings.desk:
            del parameters["desk"]
        given = {name: value for name, value in parameters.items() if value is not None}
        whole = "/".join([path, *map(segment, ids)])
        return f"{whole}?{urlencode(given, doseq=True)}" if given else whole

    def age(self, when: int | str) -> str:
        if self.current:
            return wording.age(when, time.time())
        return wording.moment_near(when, self.clock)

    def render(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        html = TEMPLATES.get_template(template).render(values, page=self)
        reply = HTMLResponse(html.encode(errors="replace"), status, _HEADERS)
        settings, token = self.service.settings, self.request.query_params.get("token", "")
        if settings.tokens:
            # Or the Back button would show it after signing out.
            reply.headers["cache-control"] = "no-store"
        # A screen on a wall has no keyboard, and the page's links carry no token.
        if rights_of(settings, token) == {"read"} and not session_rights(self.request, settings):
            start_session(self.request, reply, token)
        return reply


def _page(request: Request, service: Serving, desk: Desk) -> Page:
    page = Page(request, service, desk)
    # Read before anything else on the page, so that no later update is missed.
    with page.views() as views:
        page.seq, page.clock, page.desks = views.seq(), views.clock(), views.desks()
    return page


Showing = Annotated[Page, Depends(_page)]


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, dependencies=[needs("read")])
