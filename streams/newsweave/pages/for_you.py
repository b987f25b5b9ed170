"""A visitor's own feed. Whoever may read has one, and it opens no one else's."""

import asyncio
import re
import secrets
import time
from collections import Counter
from hashlib import sha256
from typing import Annotated

from fastapi import HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from newsweave.api.context import PRINTABLE
from newsweave.pages import wording
from newsweave.pages.page import Page, Showing, page_router
from newsweave.readers import mix
from newsweave.readers.feeds import PAGE
from newsweave.readers.forgetting import forget_visitor
from newsweave.records import Click
from newsweave.store import readers

router = page_router()

COOKIE = "newsweave-reader"
COOKIE_SECONDS = 365 * 24 * 3600
_PATH = "/for-you"
_SECRET = re.compile(r"[0-9a-f]{32}")
_Ids = Annotated[list[Annotated[str, Field(pattern=PRINTABLE)]], Field(max_length=PAGE)]


class _Seen(BaseModel):
    model_config = ConfigDict(extra="forbid")

    clicked: _Ids = []
    shown: _Ids = []


def reader_of(secret: str) -> str:
    """A hash, so that no cookie can be made to stand for a reader whose id is known."""
    return f"{readers.VISITOR}{sha256(secret.encode()).hexdigest()[:32]}"


def _secret(request: Request) -> str | None:
    given = request.cookies.get(COOKIE, "")
    return given if _SECRET.fullmatch(given) else None


@router.get(_PATH)
def for_you_page(
    page: Showing,
    cursor: Annotated[str | None, Query(max_length=8000)] = None,
    part: bool = False,
) -> Response:
    """A process's first feed loads the live items, so the page asks for that `part` later."""
    given = _secret(page.request)
    reader = reader_of(secret := given or secrets.token_hex(16))
    feed = page.service.feeds.page(page.desk, reader, cursor=cursor) if part else None
    with page.service.store.reading() as connection:
        read = mix.history(connection, page.desk, reader)
    reply = page.render(
        "for_you.html",
        feed=feed,
        cursor=cursor,
        known=read is not None,
        read=(read := read or []),
        sides=mix.sides,
        outlets=Counter(map(wording.outlet, read)).most_common(),
        subjects=Counter(item["category"] for item in read if item["category"]).most_common(),
    )
    reply.headers["cache-control"] = "no-store"
    # A refresh that was under way must not bring back a cookie that has just been deleted.
    if part or not given:
        _keep(page, reply, secret)
    return reply


@router.post(f"{_PATH}/clicks", status_code=204)
async def note_clicks(page: Showing, seen: _Seen) -> None:
    """Without the right to publish, they teach the ranker nothing that others' feeds use."""
    if not (secret := _secret(page.request)):
        raise HTTPException(400, "the feed cannot learn unless this site may set a cookie")

    def stored() -> list[str]:
        with page.views() as views:
            return sorted(views.listed(seen.shown + seen.clicked))

    if shown := await asyncio.to_thread(stored):
        clicked = [id_ for id_ in shown if id_ in seen.clicked]
        when, shared = int(time.time()), page.may("publish")
        click = Click(page.desk, reader_of(secret), when, clicked, shown, shared=shared)
        await page.service.signals["clicks"].submit([click])


@router.delete(_PATH, status_code=204)
def forget_me(page: Showing, reply: Response) -> None:
    """On every desk, since the cookie is the same on all."""
    if secret := _secret(page.request):
        for desk in page.desks:
            forget_visitor(page.service.store, desk, reader_of(secret))
    reply.delete_cookie(COOKIE, _PATH)


def _keep(page: Page, reply: Response, secret: str) -> None:
    # Behind a proxy for TLS only the browser knows the scheme, and a GET names it in no Origin.
    addresses = str(page.request.url), page.request.headers.get("referer", "")
    secure = any(each.startswith(f"https://{page.request.url.netloc}/") for each in addresses)
    reply.set_cookie(
        COOKIE, secret, COOKIE_SECONDS, path=_PATH, secure=secure, httponly=True, samesite="lax"
    )
