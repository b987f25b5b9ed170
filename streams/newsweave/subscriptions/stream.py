"""The update log as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from newsweave.errors import ExpiredError, StoreError
from newsweave.monitoring import metrics
from newsweave.subscriptions.following import Following
from newsweave.subscriptions.tail import Tails

QUIET_SECONDS = 15
"""Proxies close a connection that has been silent for 30 to 60 s."""
WAKE_SECONDS = 1
"""An idle stream notices this soon that the server is stopping."""


async def events(
    tails: Tails, desk: str, head: int, after: int | None, following: Following, stop: asyncio.Event
) -> AsyncIterator[bytes]:
    """`head` is where the log ended when the subscriber came, and where it starts by default."""
    loop = asyncio.get_running_loop()
    seq = head if after is None else after
    with tails.of(desk) as tail, metrics.SUBSCRIBERS.track_inprogress():
        # An id with no data is no event, but a client that is cut off resumes from it.
        yield b"id: %d\n\n" % seq if after is None else b": open\n\n"
        told, spoke = seq, loop.time()
        while not stop.is_set():
            try:
                async with asyncio.timeout(WAKE_SECONDS):
                    await tail.reach(max(head, seq + 1))
            except TimeoutError:
                entries = []
            else:
                # With a time limit, many who catch up at once would each lose their turn to read.
                try:
                    entries = await tail.after(seq)
                except (ExpiredError, StoreError):
                    # The client connects again, and is then told why.
                    return
            seq = entries[-1].seq if entries else seq
            if wanted := following.among(entries):
                yield b"".join(b"id: %d\ndata: %b\n\n" % entry[:2] for entry in wanted)
                told, spoke = wanted[-1].seq, loop.time()
            elif loop.time() - spoke > QUIET_SECONDS:
                yield b": quiet\n\n" if told == seq else b"id: %d\n\n" % seq
                told, spoke = seq, loop.time()
