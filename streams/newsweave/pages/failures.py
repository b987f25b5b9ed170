"""A browser that asked for a page is told of a failure with a page."""

import orjson
from fastapi import Request, Response

from newsweave.api.problems import answer
from newsweave.api.tokens import session_rights
from newsweave.pages.page import Page
from newsweave.pages.signing import sign_in_form


async def show_failure(request: Request, error: Exception) -> Response:
    return for_its_asker(request, await answer(request, error))


def for_its_asker(request: Request, problem: Response) -> Response:
    """It reads nothing from the store, which may be what has failed."""
    wants_page = "text/html" in request.headers.get("accept", "")
    if not wants_page or request.scope["path"].startswith("/v1/"):
        return problem
    service = request.app.state.service
    page = Page(request, service, request.query_params.get("desk") or service.settings.desk)
    if problem.status_code == 401:
        asked = request.url.remove_query_params("token")
        shown = sign_in_form(page, f"{asked.path}?{asked.query}".rstrip("?"), 401)
    else:
        request.state.rights = session_rights(request, service.settings)
        details = orjson.loads(problem.body)
        shown = page.render("failure.html", problem.status_code, problem=details)
    for name, value in problem.headers.items():
        shown.headers.setdefault(name, value)
    return shown
