"""Tries some work again until the store and the index are there for it. A repeat does no harm."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import ParamSpec, TypeVar

from newsweave.errors import OutageError, PoolError, StoreError

RETRY_SECONDS = 0.5
OUTAGE_SECONDS = 180
"""Longer than a database takes to restart or fail over, and shorter than a job may hang."""

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


def outlast(work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """For a command. It waits only for a server that has gone, and not for ever."""
    ends = None
    while True:
        try:
            return work(*arguments, **options)
        except StoreError as error:
            if ends is None and isinstance(error, OutageError):
                ends = time.monotonic() + OUTAGE_SECONDS
                log.warning("trying again for up to %d s: %s", OUTAGE_SECONDS, error)
            # A server that is coming back fails in other ways too.
            if ends is None or time.monotonic() > ends:
                raise
        time.sleep(RETRY_SECONDS)


async def until_done(work: Callable[[], Awaitable[T]]) -> T:
    """For a service, which waits for as long as it takes."""
    said = None
    while True:
        try:
            return await work()
        except StoreError as error:
            if said != (said := str(error)):
                awaited = "pool" if isinstance(error, PoolError) else "store"
                log.warning("waiting for the %s: %s", awaited, error)
            await asyncio.sleep(RETRY_SECONDS)
