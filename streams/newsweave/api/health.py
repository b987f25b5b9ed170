"""The routes that say how the service is."""

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.tokens import needs
from newsweave.polling.poller import health
from newsweave.schemas.health import Feeds, Status

probes = APIRouter(tags=["health"])
router = APIRouter(tags=["health"])


@probes.get("/healthz", response_model=Status)
async def alive() -> Json:
    """The process answers. If one of its parts fails for good, it exits."""
    return Json({"status": "ok"})


@probes.get("/readyz", response_model=Status)
def ready(service: Serving) -> Json:
    """The store answers, and the files named at the start are in it."""
    if service.loading:
        raise HTTPException(503, "still starting", {"Retry-After": "1"})
    with service.views(service.settings.desk) as views:
        views.seq()
    return Json({"status": "ok"})


class _Metrics(Response):
    media_type = CONTENT_TYPE_PLAIN_0_0_4


@probes.get("/metrics", response_class=_Metrics, dependencies=[needs("read")])
def prometheus(service: Serving) -> _Metrics:
    """Prometheus metrics."""
    service.census.take()
    return _Metrics(generate_latest())


@router.get("/v1/feeds", response_model=Feeds, dependencies=[needs("read")])
def feeds(service: Serving, desk: Desk) -> Json:
    """The health of each feed that is polled."""
    return Json({"results": health(service.store, desk), "next": None})
