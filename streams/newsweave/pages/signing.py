"""Signing in with a token, and out again."""

import re
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from newsweave.api.context import Desk, Serving
from newsweave.api.tokens import COOKIE, rights_of, start_session
from newsweave.pages.page import Page

# Browsers read `//host` and `/\host` as another site, and drop tabs and line ends first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter(include_in_schema=False)


def sign_in_form(page: Page, to: str, status: int, refusal: str = "") -> Response:
    return page.render("sign_in.html", status, to=to, refusal=refusal)


@router.get("/sign-in")
async def ask_for_token(request: Request, service: Serving, desk: Desk) -> Response:
    page = Page(request, service, desk)
    if not service.settings.tokens:
        return RedirectResponse(page.link("/"), 303)
    return sign_in_form(page, page.link("/"), 200)


@router.post("/sign-in")
async def sign_in(request: Request, service: Serving, desk: Desk) -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    token, to = form.get("token", "").strip(), form.get("to", "")
    to = to if _OWN_PATH.fullmatch(to) else "/"
    held = rights_of(service.settings, token)
    if held.isdisjoint(("read", "edit")):
        refusal = "That token may not read." if held else "That is not a token of this server."
        return sign_in_form(Page(request, service, desk), to, 403, refusal)
    reply = RedirectResponse(to, 303)
    start_session(request, reply, token)
    return reply


@router.post("/sign-out")
async def sign_out(request: Request, service: Serving, desk: Desk) -> Response:
    reply = RedirectResponse(Page(request, service, desk).link("/sign-in"), 303)
    reply.delete_cookie(COOKIE)
    return reply
