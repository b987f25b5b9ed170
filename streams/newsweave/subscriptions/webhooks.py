"""Posts updates to webhooks, in order and signed as Standard Webhooks, until each is taken."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

import httpx2
import orjson
import standardwebhooks

from newsweave.backoff import doubled
from newsweave.errors import ExpiredError, StoreError
from newsweave.monitoring import metrics
from newsweave.polling.schedule import retry_after
from newsweave.store import webhooks as saved
from newsweave.store.database import Store
from newsweave.store.views import Views
from newsweave.store.webhooks import Webhook
from newsweave.subscriptions.following import Following
from newsweave.subscriptions.tail import Entry, Tail, Tails

LOOK_SECONDS = 0.5
"""How often the list of webhooks is read. Another process may have changed it."""
TIME_LIMIT = 20
"""Standard Webhooks advises 15 to 30 s."""
MOST_UPDATES = 100
"""In one message. At one a message, a receiver 50 ms away could take only 20 a second."""
FIRST_WAIT, LONGEST_WAIT = 1, 3600
PASSED_OVER = 10_000
"""A webhook that follows a quiet story saves its place after this many updates about others."""

log = logging.getLogger(__name__)


def status_of(hook: Webhook) -> str:
    return "gone" if hook.retry_at is None else "failing" if hook.failures else "ok"


class Webhooks:
    def __init__(
        self, store: Store, tails: Tails, serves: Callable[[str], Awaitable[bool]] | None = None
    ) -> None:
        """`serves` says whether this process delivers for a desk. By default it does for all."""
        self._serves = serves
        self._store = store
        self._tails = tails
        # Each save waits for the pipeline's transaction, in a thread that others have need of.
        self._saving = asyncio.Lock()

    async def run(self) -> None:
        running: dict[str, asyncio.Task[None]] = {}
        unlimited = httpx2.Limits(max_connections=None)
        async with (
            httpx2.AsyncClient(timeout=None, limits=unlimited) as client,
            asyncio.TaskGroup() as tasks,
        ):
            while True:
                idle = {id_ for id_, task in running.items() if task.done()}
                with suppress(StoreError):
                    every = await asyncio.to_thread(saved.every, self._store)
                    hooks = {
                        hook.id: hook
                        for hook in every
                        if hook.retry_at is not None
                        and (not self._serves or await self._serves(hook.desk))
                    }
                    for id_ in idle | (running.keys() - hooks.keys()):
                        running.pop(id_).cancel()
                    for id_ in hooks.keys() - running.keys():
                        running[id_] = tasks.create_task(self._serve(client, hooks[id_]))
                await asyncio.sleep(LOOK_SECONDS)

    async def _serve(self, client: httpx2.AsyncClient, hook: Webhook) -> None:
        """Deliver until an attempt fails. The next begins again from what the store says."""
        await asyncio.sleep((hook.retry_at or 0) - time.time())
        with suppress(StoreError), self._tails.of(hook.desk) as tail:
            head, following = await asyncio.to_thread(self._start, hook)
            await tail.reach(head)
            while True:
                try:
                    message = await self._next_message(hook, tail, following)
                except ExpiredError as error:
                    log.error("webhook %s is given up: %s", hook.id, error)
                    hook.error, hook.retry_at = str(error), None
                    await self._save(hook)
                    return
                # Saving the message's end first makes a retry the same message with the same id.
                if not await self._save(hook):
                    return
                taken = not message or await _post(client, hook, message)
                if taken:
                    hook.seq, hook.until = hook.until or hook.seq, None
                    hook.failures, hook.error = 0, None
                await self._save(hook)
                if not taken:
                    return

    async def _next_message(self, hook: Webhook, tail: Tail, following: Following) -> list[Entry]:
        message: list[Entry] = []
        seq = hook.seq
        while seq < hook.until if hook.until else not message and seq < hook.seq + PASSED_OVER:
            entries = (await tail.after(seq))[: hook.until - seq if hook.until else MOST_UPDATES]
            message += following.among(entries)
            seq = entries[-1].seq
        hook.until = seq
        return message

    def _start(self, hook: Webhook) -> tuple[int, Following]:
        with self._store.reading() as connection:
            views = Views(connection, hook.desk)
            return views.seq(), Following(views, filter(None, [hook.story]), hook.watchlist)

    async def _save(self, hook: Webhook) -> bool:
        async with self._saving:
            return await asyncio.to_thread(saved.save, self._store, hook)


async def _post(client: httpx2.AsyncClient, hook: Webhook, message: list[Entry]) -> bool:
    """Whether the receiver took it. If not, `hook` says why, and when to try again."""
    updates = [entry.update for entry in message]
    body = orjson.dumps({"type": "updates", "timestamp": updates[-1]["time"], "data": updates})
    id_, now = f"{hook.id}_{hook.until}", datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "Newsweave",
        "webhook-id": id_,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(hook.secret).sign(id_, now, body.decode()),
    }
    status, asked = 0, 0.0
    try:
        # As a stream, so that the reply's body is never read, however long it is.
        async with (
            asyncio.timeout(TIME_LIMIT),
            client.stream("POST", hook.url, content=body, headers=headers) as reply,
        ):
            status, asked = reply.status_code, retry_after(reply.headers, time.time())
        hook.error = f"the receiver answered {status}"
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError) as error:
        hook.error = f"no answer ({type(error).__name__})"

    taken = httpx2.codes.is_success(status)
    metrics.WEBHOOK_DELIVERIES.labels("delivered" if taken else "failed").inc()
    if not taken:
        log.warning("webhook %s: %s", hook.id, hook.error)
        wait = max(doubled(FIRST_WAIT, hook.failures, LONGEST_WAIT), asked)
        hook.failures += 1
        gone = status == httpx2.codes.GONE
        hook.retry_at = None if gone else time.time() + min(wait, LONGEST_WAIT)
    return taken
