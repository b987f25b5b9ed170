"""The summarise role: revises the wording of the events that linkers have added to."""

import logging
from collections import defaultdict
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from newsweave.cluster import letters
from newsweave.cluster.agents import patiently
from newsweave.cluster.consuming import Consumer, Fetch
from newsweave.cluster.outlet import Outlet
from newsweave.store.database import Store
from newsweave.timelines.summariser import summarise

ITEMS_AT_ONCE = 512
"""The desk's linker waits while these are written."""

log = logging.getLogger(__name__)

_Name = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class _Joined(BaseModel):
    desk: _Name
    items: list[_Name]


class Summarise:
    def __init__(self, store: Store, outlet: Outlet) -> None:
        self._store = store
        self._outlet = outlet

    async def __call__(self, consumer: Consumer, fetch: Fetch) -> None:
        desks: defaultdict[str, list[tuple[Any, list[str]]]] = defaultdict(list)
        for message in (message for its in fetch.messages.values() for message in its):
            try:
                joined = _Joined.model_validate_json(message.value or b"")
                desks[joined.desk].append((message, joined.items))
            except ValidationError:
                await self._refuse(message, "only linkers may write to this topic")
        for desk, its in desks.items():
            await self._revise(desk, its)
        if fetch.messages:
            offsets = {partition: its[-1].offset + 1 for partition, its in fetch.messages.items()}
            await consumer.settle(fetch, offsets)

    async def _revise(self, desk: str, its: list[tuple[Any, list[str]]]) -> None:
        """An event that cannot be reworded keeps the words that it has."""
        items = [item for _, joined in its for item in joined]
        try:
            for start in range(0, len(items), ITEMS_AT_ONCE):
                await patiently(summarise, self._store, desk, items[start : start + ITEMS_AT_ONCE])
        except Exception as error:
            if half := len(its) // 2:
                await self._revise(desk, its[:half])
                await self._revise(desk, its[half:])
            else:
                log.exception("an event could not be reworded")
                await self._refuse(its[0][0], f"rewording failed ({type(error).__name__})")

    async def _refuse(self, message: Any, reason: str) -> None:
        await self._outlet.send([letters.refused(message, reason, self._outlet.topics)])
