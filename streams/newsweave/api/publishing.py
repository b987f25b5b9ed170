"""The routes that add and forget items, and how any record is posted."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from newsweave.api.context import Desk, Json, Service, Serving
from newsweave.api.problems import problem
from newsweave.api.tokens import needs
from newsweave.batching import BATCH_RECORDS, R, characters
from newsweave.errors import InputError, NotFoundError
from newsweave.monitoring import metrics
from newsweave.reading.files import read_stream
from newsweave.reading.forms import ITEMS, Form
from newsweave.reading.items import Reading
from newsweave.reading.ordering import TimeOrder
from newsweave.records import Deletion, Reject, Signal
from newsweave.schemas.inputs import Item
from newsweave.schemas.receipts import Receipt
from newsweave.signals import KINDS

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


def body_of(record: type[BaseModel]) -> dict[str, Any]:
    """For OpenAPI: one record, or a list."""
    one = record.model_json_schema()
    content = {"application/json": {"schema": {"anyOf": [one, {"type": "array", "items": one}]}}}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/items",
    response_model=Receipt,
    dependencies=[needs("publish")],
    openapi_extra=body_of(Item),
)
async def publish(request: Request, service: Serving, desk: Desk) -> Json:
    """One item or a list, or anything else that `newsweave ingest` reads but a feed.

    The answer comes once all is durable. It is 2xx if some records were rejected, unless all were.
    """
    records = await _post(ITEMS, request, service, desk, service.submit)
    return _receipt(records, ids=[one.id for one in records if not isinstance(one, Reject)])


async def post_signals(name: str, request: Request, service: Service, desk: str) -> Json:
    async def submit(records: Sequence[Signal | Reject]) -> None:
        await service.signals[name].submit([r for r in records if not isinstance(r, Reject)])
        await service.submit([one for one in records if isinstance(one, Reject)])

    return _receipt(await _post(KINDS[name].form, request, service, desk, submit))


async def _post(
    form: Form[R],
    request: Request,
    service: Service,
    desk: str,
    submit: Callable[[Sequence[R | Reject]], Awaitable[None]],
) -> list[R | Reject]:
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
            records, ordered = await asyncio.to_thread(_read, form, body, reading)
        take(len(records), sum(map(characters, records)))
        await submit(ordered)
    return records


def _receipt(records: Sequence[object], **more: object) -> Json:
    refused = [record for record in records if isinstance(record, Reject)]
    shown = [{"origin": each.origin, "reason": each.reason} for each in refused[:SHOWN_REJECTS]]
    accepted = len(records) - len(refused)
    if refused and not accepted:
        return problem(422, f"no record could be read: {refused[0].reason}", rejects=shown)
    return Json({"accepted": accepted, **more, "rejected": len(refused), "rejects": shown})


def _read(
    form: Form[R], body: io.BytesIO, reading: Reading
) -> tuple[list[R | Reject], list[R | Reject]]:
    """The records as they were sent, and in the order to take them."""
    body.seek(0)
    records: list[R | Reject] = []
    size = 0
    for record in read_stream(form, body, "request", f"POST /v1/{form.name}", reading):
        records.append(replace(record, desk=reading.desk) if isinstance(record, Reject) else record)
        size += characters(record)
        if len(records) > MOST_RECORDS or size > MOST_CHARACTERS:
            limits = f"{MOST_RECORDS:,} records and {MOST_CHARACTERS:,} characters"
            raise HTTPException(413, f"a request may hold at most {limits}")
    if len(records) <= BATCH_RECORDS:
        return records, records
    with TimeOrder[R | Reject]() as ordered:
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
