"""Starts a process's long-running parts, and stops them all on a signal or the first failure."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from typing import Any

SWITCH_SECONDS = 0.0002
"""A thread that reads the store gives up the interpreter for every row, and at Python's default
waits 5 ms to get it back from the pipeline."""

Part = Callable[[asyncio.Event], Coroutine[Any, Any, None]]
"""It is given the event that says when to stop, and returns once it has finished its work."""

at_stop = ExitStack()
"""Closed once all parts have stopped. It ends the calls that their threads may still wait on."""


def until_stopped(work: Callable[[], Coroutine[Any, Any, None]]) -> Part:
    """For work that can be cancelled at any moment without loss."""

    async def part(stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as group:
            task = group.create_task(work())
            await stop.wait()
            task.cancel()

    return part


def supervise(parts: Sequence[Part]) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    asyncio.run(_supervise(parts))


async def _supervise(parts: Sequence[Part]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: int, _: object) -> None:
        # A second signal ends the process at once, which loses nothing either.
        signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, on_signal)
    with at_stop:
        await together(parts, stop)


async def together(parts: Sequence[Part], stop: asyncio.Event) -> None:
    """The first failure stops the rest, and is raised once they have finished."""
    tasks = [asyncio.create_task(part(stop)) for part in parts]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    stop.set()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        while isinstance(outcome, BaseExceptionGroup):
            outcome = outcome.exceptions[0]
        if isinstance(outcome, BaseException):
            raise outcome
