"""Swagger UI at /docs, from this server alone."""

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Newsweave API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
"""
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"

_router = APIRouter(include_in_schema=False)


@_router.get("/docs")
async def _page() -> Response:
    return HTMLResponse(_PAGE, headers={"content-security-policy": _POLICY})


@_router.get("/docs/start.js")
async def _start() -> Response:
    script = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null});'
    return Response(script, media_type="text/javascript")


def add_manual(app: FastAPI) -> None:
    app.include_router(_router)
    app.mount("/docs/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
