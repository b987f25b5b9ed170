"""The routes that add and forget items."""

import asyncio
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from fastapi import APIRouter, HTTPException, Request, Response

from newsweave import schemas
from newsweave.api.context import Desk, Json, Serving
from newsweave.api.problems import problem
from newsweave.api.tokens import needs
from newsweave.embedded import BATCH_RECORDS, characters
from newsweave.errors import InputError, NotFoundError
from newsweave.monitoring import metrics
from newsweave.reading.files import read_stream
from newsweave.reading.items import Reading
from newsweave.reading.ordering import TimeOrder
from newsweave.records import Deletion, Record, Reject

MOST_RECORDS = 20_000
MOST_CHARACTERS = 32_000_000
"""A body may be compressed, so its size does not bound these two."""
WAITING_RECORDS = 40_000
"""About twenty seconds of linking, after which most clients would have given up."""
WAITING_BYTES = 128_000_000
SHOWN_REJECTS = 100

router = APIRouter(prefix="/v1", tags=["publishing"])


class Backlog:
    """What has been posted and is not yet durable."""

    def __init__(self) -> None:
        self._records = self._bytes = 0
        self.parsing = asyncio.Semaphore(2)

    @contextmanager
    def share(self) -> Iterator[Callable[[int, int], None]]:
        """Gives a function that takes room for more records and bytes, or refuses the request."""
        held = [0, 0]

        def add(records: int, size: int) -> None:
            self._records += records
            self._bytes += size
            held[:] = held[0] + records, held[1] + size
            metrics.BACKLOG.set(self._records)

        def take(records: int, size: int) -> None:
            if self._records + records > WAITING_RECORDS or self._bytes + size > WAITING_BYTES:
                detail = "the queue is full, and nothing of this request was taken"
                raise HTTPException(429, detail, {"Retry-After": "2"})
            add(records, size)

        try:
            yield take
        finally:
            add(-held[0], -held[1])


_ITEM = schemas.Item.model_json_schema()
_BODY = {"application/json": {"schema": {"anyOf": [_ITEM, {"type": "array", "items": _ITEM}]}}}


@router.post(
    "/items",
    response_model=schemas.Receipt,
    dependencies=[needs("publish")],
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def publish(request: Request, service: Serving, desk: Desk) -> Json:
    """One item or a list, or anything else that `newsweave ingest` reads but a feed.

    The answer comes once all is durable. It is 2xx if some records were rejected, unless all were.
    """
    backlog: Backlog = request.app.state.backlog
    reading = replace(service.settings.reading, desk=desk, encoding="utf-8", feeds=False)
    with backlog.share() as take:
        body = io.BytesIO()
        async for chunk in request.stream():
            take(0, body.write(chunk))
        if not body.tell() or body.getvalue().isspace():
            raise InputError("the body is empty")
        async with backlog.parsing:
            take(0, 0)
            records, ordered = await asyncio.to_thread(_read, body, reading)
        take(len(records), sum(map(characters, records)))
        await service.submit(ordered)

    ids = [record.id for record in records if not isinstance(record, Reject)]
    refused = [record for record in records if isinstance(record, Reject)]
    shown = [{"origin": each.origin, "reason": each.reason} for each in refused[:SHOWN_REJECTS]]
    if refused and not ids:
        return problem(422, f"no record could be read: {refused[0].reason}", rejects=shown)
    return Json({"accepted": len(ids), "ids": ids, "rejected": len(refused), "rejects": shown})


def _read(body: io.BytesIO, reading: Reading) -> tuple[list[Record], list[Record]]:
    """The records as they were sent, and in the order to link them."""
    body.seek(0)
    records: list[Record] = []
    size = 0
    for record in read_stream(body, "request", "POST /v1/items", reading):
        records.append(replace(record, desk=reading.desk) if isinstance(record, Reject) else record)
        size += characters(record)
        if len(records) > MOST_RECORDS or size > MOST_CHARACTERS:
            limits = f"{MOST_RECORDS:,} records and {MOST_CHARACTERS:,} characters"
            raise HTTPException(413, f"a request may hold at most {limits}")
    if len(records) <= BATCH_RECORDS:
        return records, records
    with TimeOrder() as ordered:
        ordered.extend(records)
        return records, list(ordered)


@router.delete("/items/{id:path}", status_code=204, dependencies=[needs("edit")])
async def forget(service: Serving, desk: Desk, id: str) -> Response:
    """Forget an item everywhere. If it is sent again, it is ignored."""

    def heard_of() -> bool:
        with service.views(desk) as views:
            return views.heard_of(id)

    if not service.queues and not await asyncio.to_thread(heard_of):
        raise NotFoundError(f"the desk {desk} has no item with the id {id}")
    await service.submit([Deletion(desk, id)])
    return Response(status_code=204)
