"""Who may read, publish and edit. With no token set, the server is on loopback, and all may."""

import time
from collections.abc import Callable, Coroutine
from hmac import compare_digest, digest
from typing import Annotated, Any, Literal

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from newsweave.api.context import Serving
from newsweave.settings import Settings

Right = Literal["read", "publish", "feed", "edit"]

COOKIE = "newsweave-session"
SESSION_SECONDS = 30 * 24 * 3600

_read_bearer = HTTPBearer(auto_error=False)
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_read_bearer)]


def personal_token(feed_token: str, desk: str, reader: str) -> str:
    """Opens one reader's feed, so it can be handed to that reader's browser."""
    return digest(feed_token.encode(), f"{desk}\n{reader}".encode(errors="replace"), "sha256").hex()


def rights_of(settings: Settings, given: str) -> set[str]:
    return {its for token, its in settings.tokens if _same(token, given)}


def session(token: str, expires: object) -> str:
    """Stands for a token in a browser. Any replica can check it, and it ends with its token."""
    # A reader's own token is a digest under the same kind of key, but always of two lines.
    return f"{expires}.{digest(token.encode(), f'session {expires}'.encode(), 'sha256').hex()}"


def start_session(request: Request, reply: Response, token: str) -> None:
    reply.set_cookie(
        COOKIE,
        session(token, int(time.time()) + SESSION_SECONDS),
        max_age=SESSION_SECONDS,
        httponly=True,
        # A link in a mail or a chat must open its story, and no GET changes the news.
        samesite="lax",
        # Behind a proxy for TLS, the server may not know the scheme, but a form's origin has it.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
    )


def session_rights(request: Request, settings: Settings) -> set[str]:
    given = request.cookies.get(COOKIE, "")
    expires = given.partition(".")[0]
    if not (expires.isdecimal() and len(expires) < 12 and int(expires) > time.time()):
        return set()
    # A browser adds the cookie by itself, so it counts only on the server's own pages. Other
    # origins, even allowed ones, bring a token. A browser names the origin of every write.
    if (origin := request.headers.get("origin")) is None:
        own = request.method == "GET"
    else:
        own = origin.partition("://")[2] == request.headers.get("host", "").lower()
    return {its for token, its in settings.tokens if own and _same(session(token, expires), given)}


def _same(secret: str, given: str) -> bool:
    return compare_digest(secret.encode(), given.encode(errors="replace"))


def needs(right: Right) -> Any:
    async def check(request: Request, service: Serving, bearer: _Bearer) -> None:
        tokens = service.settings.tokens
        if not tokens:
            return
        # A feed reader and a browser's EventSource cannot send a header.
        given = bearer.credentials if bearer else request.query_params.get("token", "")
        held = rights_of(service.settings, given)
        if not given:
            held = session_rights(request, service.settings)
        if right == "feed" and not held and bearer:
            desk = request.query_params.get("desk") or service.settings.desk
            keys = [token for token, its in tokens if its == "feed"]
            personal = (personal_token(key, desk, request.path_params["id"]) for key in keys)
            held = {"feed" for token in personal if _same(token, given)}
        if not held:
            detail = "send a token as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if given and not bearer and held != {"read"}:
            raise HTTPException(403, "only a read token is taken in an address, where logs keep it")
        if held.isdisjoint((right, "edit")):
            act = "open a reader's feed" if right == "feed" else right
            raise HTTPException(403, f"this token may not {act}")
        request.state.rights = held

    return Depends(check)


class TokenFirst(APIRoute):
    """For routes that take a large JSON body, which FastAPI would parse before any dependency.

    Their `dependencies` must all come from `needs`.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            for check in filter(None, (each.dependency for each in self.dependencies)):
                await check(request, request.app.state.service, await _read_bearer(request))
            return await handle(request)

        return checked
