"""Who may read, publish and edit. With no token set, the server is on loopback, and all may."""

from hmac import compare_digest
from typing import Annotated, Any, Literal

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from newsweave.api.context import Serving

Right = Literal["read", "publish", "edit"]

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def needs(right: Right) -> Any:
    async def check(request: Request, service: Serving, bearer: _Bearer) -> None:
        tokens = service.settings.tokens
        if not tokens:
            return
        # A feed reader and a browser's EventSource cannot send a header.
        given = bearer.credentials if bearer else request.query_params.get("token", "")
        held = {its for token, its in tokens if compare_digest(token.encode(), given.encode())}
        if not held:
            detail = "send a token as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if not bearer and held != {"read"}:
            raise HTTPException(403, "only a read token is taken in an address, where logs keep it")
        if held.isdisjoint((right, "edit")):
            raise HTTPException(403, f"this token may not {right}")

    return Depends(check)
