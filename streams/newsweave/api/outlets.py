"""The routes that manage outlet ratings, for a store whose writer is the running service."""

import asyncio
import io
from dataclasses import replace as changed

from fastapi import APIRouter, Request, Response

from newsweave.api.context import Desk, Json, Serving
from newsweave.api.publishing import SHOWN_REJECTS
from newsweave.api.tokens import needs
from newsweave.reading.files import stream_rows
from newsweave.schemas.readers import Rating, Ratings, RatingsReceipt
from newsweave.stance import files, saved

router = APIRouter(prefix="/v1/outlets", tags=["stance"], dependencies=[needs("edit")])

_BODY = {
    "text/csv": {"schema": {"type": "string"}},
    "application/json": {"schema": {"type": "array", "items": Rating.model_json_schema()}},
}


@router.post(
    "",
    response_model=RatingsReceipt,
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def rate_outlets(
    request: Request, service: Serving, desk: Desk, replace: bool = False
) -> Json:
    """As `newsweave outlets import`. The answer comes once the stored items have their stances."""
    body = io.BytesIO(await request.body())
    reading = changed(service.settings.reading, encoding="utf-8", feeds=False)
    rows = stream_rows(body, "POST /v1/outlets", reading, files.COLUMNS)
    table = await asyncio.to_thread(files.read_ratings, rows)
    disputed = await asyncio.to_thread(saved.save, service.store, desk, table.ratings, replace)
    shown = [{"origin": place, "reason": why} for place, why in table.rejects[:SHOWN_REJECTS]]
    counts = {"accepted": len(table.ratings), "rejected": len(table.rejects)}
    return Json(counts | {"rejects": shown, "disputed": disputed})


@router.get("", response_model=Ratings)
def outlets(service: Serving, desk: Desk) -> Json:
    """The desk's ratings."""
    with service.store.reading() as connection:
        ratings = saved.listed(connection, desk)
    return Json({"results": [rating._asdict() for rating in ratings], "next": None})


@router.delete("", status_code=204)
def clear_outlets(service: Serving, desk: Desk) -> Response:
    """Drop all of the desk's ratings. Items keep only their own stance."""
    saved.save(service.store, desk, [], replace=True)
    return Response(status_code=204)
