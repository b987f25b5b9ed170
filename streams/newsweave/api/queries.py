"""The routes that take queries and grow watchlists from them."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from newsweave.api.context import Desk, Json, Service, Serving
from newsweave.api.publishing import body_of, post_signals
from newsweave.api.tokens import TokenFirst, needs
from newsweave.errors import RecordError, StoreError
from newsweave.queries import saved, steering
from newsweave.queries.parsing import parse_query
from newsweave.reading.items import Reading
from newsweave.schemas.inputs import SearchQuery
from newsweave.schemas.receipts import SignalReceipt
from newsweave.store.views import View
from newsweave.watchlists.saved import Watchlists

router = APIRouter(prefix="/v1", tags=["queries"], route_class=TokenFirst)

# Proposals are made of what readers typed, so a token that may only read does not get them.
_EDIT = [needs("edit")]


class Proposal(BaseModel):
    term: str
    score: float
    patterns: list[str] = Field(description="`#` stands for the term, and `…` for any words.")


class Proposals(BaseModel):
    results: list[Proposal]
    next: None
    unseen: list[str] = Field(description="The seeds that no query has.")
    rejected: list[str]


class Decisions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    accept: list[str] = []
    reject: list[str] = []


class Choices(BaseModel):
    seeds: list[str]
    rejected: list[str]


class _Growing:
    def __init__(
        self,
        service: Serving,
        desk: Desk,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        scoring: Literal["likeness", "tchai", "espresso", "basilisk"] = "likeness",
    ) -> None:
        self._service, self._desk, self._limit, self._scoring = service, desk, limit, scoring

    async def answer(self, seeds: list[str], rejected: list[str], watchlist: str | None) -> View:
        async with self._service.growing:
            return await asyncio.to_thread(self._grow, seeds, rejected, watchlist)

    def _grow(self, seeds: list[str], rejected: list[str], watchlist: str | None) -> View:
        from newsweave.queries.proposing import propose

        with self._service.store.reading() as connection:
            if watchlist is not None:
                seeds, rejected = steering.choices(Watchlists(connection, self._desk), watchlist)
            queries = saved.counted(connection, self._desk)
        growth = propose(queries, seeds, rejected, self._limit, self._scoring)
        more = {"next": None, "unseen": growth.unseen, "rejected": rejected}
        return {"results": growth.proposals} | more


Growing = Annotated[_Growing, Depends()]


@router.post(
    "/queries",
    response_model=SignalReceipt,
    dependencies=[needs("publish")],
    openapi_extra=body_of(SearchQuery),
)
async def post_queries(request: Request, service: Serving, desk: Desk) -> Json:
    """One query, a list or a log. Only their text, day and count are kept."""
    return await post_signals("queries", request, service, desk)


@router.delete("/queries", status_code=204, dependencies=_EDIT)
def forget_queries(
    service: Serving,
    desk: Desk,
    containing: Annotated[str | None, Query(pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")] = None,
) -> Response:
    """Forget the desk's queries: all of them, or those with some text in them."""
    saved.forget(service.store, desk, containing)
    return Response(status_code=204)


@router.get("/proposals", response_model=Proposals, dependencies=_EDIT)
async def proposals(
    growing: Growing,
    seed: Annotated[list[str], Query(description="A term to start from. Give about five.")],
    reject: Annotated[list[str] | None, Query(description="One that does not belong.")] = None,
) -> Json:
    """More terms like the seeds, best first, from the desk's queries."""
    return Json(await growing.answer(seed, reject or [], None))


@router.get("/watchlists/{name}/proposals", response_model=Proposals, dependencies=_EDIT)
async def watchlist_proposals(growing: Growing, name: str) -> Json:
    """More terms like a watchlist's own, and unlike those that were rejected."""
    return Json(await growing.answer([], [], name))


@router.post("/watchlists/{name}/proposals", response_model=Choices, dependencies=_EDIT)
def decide_terms(service: Serving, desk: Desk, name: str, decisions: Decisions) -> Json:
    """Accepted terms join the watchlist. Both kinds steer its next proposals."""
    with service.store.writing() as connection:
        lists = Watchlists(connection, desk)
        return Json(steering.decide(lists, name, decisions.accept, decisions.reject)._asdict())


async def remember_search(service: Service, desk: str, text: str) -> None:
    """After the answer has gone. If the store is far behind or away, the search is not kept."""
    if not service.settings.keep_searches or service.keeping_searches.locked():
        return
    now = int(time.time())
    async with service.keeping_searches:
        with suppress(RecordError, StoreError):
            query = parse_query({"text": text, "time": now}, Reading(desk), now)
            await service.signals["queries"].submit([query])
