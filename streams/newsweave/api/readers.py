"""The routes that take clicks, serve feeds and forget readers."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.paging import Limit
from newsweave.api.publishing import body_of, post_signals
from newsweave.api.tokens import needs
from newsweave.readers.feeds import PAGE
from newsweave.readers.forgetting import forget_reader
from newsweave.reading.clicks import reader_named
from newsweave.schemas.inputs import Click
from newsweave.schemas.readers import ReaderFeed
from newsweave.schemas.receipts import SignalReceipt

router = APIRouter(prefix="/v1", tags=["readers"])


@router.post(
    "/clicks",
    response_model=SignalReceipt,
    dependencies=[needs("publish")],
    openapi_extra=body_of(Click),
)
async def post_clicks(request: Request, service: Serving, desk: Desk) -> Json:
    """One click or a list. The answer comes once they are durable, and feeds reflect them."""
    return await post_signals("clicks", request, service, desk)


@router.get("/readers/{id:path}/feed", response_model=ReaderFeed, dependencies=[needs("feed")])
def reader_feed(
    service: Serving,
    desk: Desk,
    id: str,
    limit: Limit = PAGE,
    cursor: Annotated[str | None, Query(max_length=8000, description="The last `next`.")] = None,
) -> Json:
    """Items for a reader, best first. It changes nothing, and a new reader has one too."""
    return Json(service.feeds.page(desk, reader_named(id), limit, cursor))


@router.delete("/readers/{id:path}", status_code=204, dependencies=[needs("edit")])
def delete_reader(service: Serving, desk: Desk, id: str) -> Response:
    """Forget all that is held on a reader. Their clicks until now are ignored if sent again."""
    forget_reader(service.store, desk, reader_named(id))
    return Response(status_code=204)
