"""Polls each feed on its own schedule, and keeps its health in the store."""

import asyncio
import logging
import random
import time
import traceback
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict
from hashlib import blake2b
from typing import Any

from httpx2 import URL, Headers, codes

from newsweave.errors import InputError, StoreError
from newsweave.polling import schedule
from newsweave.polling.delivery import Delivery, Submit, SubmitError
from newsweave.polling.feed import Feed, bare, shown
from newsweave.polling.lists import FEED, is_opml
from newsweave.polling.pages import Pages
from newsweave.polling.reach import FetchError
from newsweave.polling.state import Health, State, mark
from newsweave.polling.web import Answer, Web
from newsweave.reading.feeds import Provenance, read_feed
from newsweave.reading.items import Reading
from newsweave.reading.parsers import Parsers
from newsweave.store import feeds as saved
from newsweave.store.database import Store

# Waits are stretched by up to this share, so that feeds which start together drift apart.
JITTER = 0.1

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

log = logging.getLogger(__name__)


def health(store: Store, desk: str) -> list[dict[str, Any]]:
    """The health of each feed in the latest list. It blocks."""
    every = (Health(**part) for part in saved.load_part(store, desk, "health"))
    return [one.report() for one in every if one.listed]


class Poller:
    def __init__(
        self,
        feeds: Sequence[Feed],
        store: Store,
        reading: Reading,
        submit: Submit,
        interval: float,
        *,
        web: Web | None = None,
        parsers: Parsers | None = None,
    ) -> None:
        """`submit` returns once the records are durable. A poller runs once."""
        self._feeds = {f"{feed.shown}#{feed.key}": feed for feed in feeds}
        self._store = store
        self._reading = reading
        self._interval = interval
        self._owned = AsyncExitStack()
        self._web = web or Web()
        self._owned.push_async_callback(self._web.aclose)
        self._parsers = parsers or Parsers()
        if not parsers:
            self._owned.callback(self._parsers.close)
        # While the pipeline writes, each save waits in a thread that others have need of.
        self._saving = asyncio.Lock()
        self._delivery = Delivery(store, reading.desk, submit, Pages(self._web, self._parsers))

    async def run(self) -> None:
        """Poll until cancelled."""
        async with self._owned:
            states = await asyncio.to_thread(self._resume)
            async with asyncio.TaskGroup() as tasks:
                for name, feed in self._feeds.items():
                    tasks.create_task(self._follow(name, feed, states[name]))
                await asyncio.Event().wait()

    def _resume(self) -> dict[str, State]:
        desk, now = self._reading.desk, time.time()
        states = {name: State.of(state) for name, state in saved.load(self._store, desk).items()}
        for name, state in states.items():
            state.health.listed = name in self._feeds
        for name, feed in self._feeds.items():
            state = states.setdefault(name, State(Health(feed.key, feed.shown)))
            health = state.health
            health.title, health.full_text = feed.title or health.title, feed.full_text
            health.next_poll = now
            # After a 401, the restart is likely to have brought a new password.
            if health.last_poll and health.last_status != codes.UNAUTHORIZED:
                wait = schedule.wait(self._interval, health.failures, state.asked)
                health.next_poll = max(now, min(health.last_poll, now) + wait)
        saved.save(self._store, desk, {name: asdict(state) for name, state in states.items()})
        return states

    async def _follow(self, name: str, feed: Feed, state: State) -> None:
        while True:
            await asyncio.sleep((state.health.next_poll or 0) - time.time())
            await self._attempt(feed, state)
            try:
                async with self._saving:
                    states = {name: asdict(state)}
                    await asyncio.to_thread(saved.save, self._store, self._reading.desk, states)
            except StoreError as error:
                log.warning("cannot save the state of %s: %s", feed.shown, error)

    async def _attempt(self, feed: Feed, state: State) -> None:
        """One poll, whose outcome goes to the feed's health and schedule and no further."""
        health, problem, back_off = state.health, None, True
        state.asked, health.last_status = 0, None
        try:
            await self._poll(feed, state)
        except FetchError as error:
            problem, health.last_status, state.asked = str(error), error.status, error.retry_after
        except InputError as error:
            problem = str(error)
        except (SubmitError, StoreError) as error:
            # The feed moves on meanwhile, so waiting longer would lose entries.
            problem, back_off = str(error), False
        except Exception as error:
            # Its message may quote the address, so only its kind and place are told.
            problem = f"unexpected {type(error).__name__}"
            log.error("%s at\n%s", problem, "".join(traceback.format_tb(error.__traceback__)))

        health.last_poll = now = time.time()
        if problem:
            health.failures += 1
            health.last_error, health.last_error_at = problem, now
        else:
            if health.failures:
                log.info("feed %s works again", feed.shown)
            health.failures, health.last_success = 0, now
        wait = schedule.wait(self._interval, health.failures if back_off else 0, state.asked)
        health.next_poll = now + wait * random.uniform(1, 1 + JITTER)
        if problem:
            log.warning("feed %s failed, and waits %.0f s: %s", feed.shown, wait, problem)

    async def _poll(self, feed: Feed, state: State) -> None:
        answer = await self._web.get(
            URL(feed.url), FEED, inside=not feed.public_only, headers=state.validators
        )
        state.health.last_status = answer.status
        if answer.status != codes.NOT_MODIFIED:
            body = mark(blake2b(answer.body).digest())
            if body != state.body:
                await self._take(feed, state, answer)
            # Only now: were these kept sooner, a failure would hide the entries behind a 304.
            state.body, state.validators = body, _validators(answer.headers)
        elif not state.validators:
            raise FetchError("HTTP 304 to a request that was not conditional", answer.status)
        state.asked = schedule.fresh_for(answer.headers, state.ttl)

    async def _take(self, feed: Feed, state: State, answer: Answer) -> None:
        # A relative link must not carry the feed's credentials into an item.
        about = Provenance(
            feed.key, feed.shown, shown(bare(answer.url)), feed.title, answer.charset
        )
        now = int(time.time())
        contents = await self._parsers.run(read_feed, answer.body, about, self._reading, now)
        if contents.damage and not contents.records:
            raise InputError(_what_it_is(answer) or contents.damage)
        new = await self._delivery.deliver(feed, state, answer, contents.records)
        state.ttl = contents.ttl
        state.health.title, state.health.entries = contents.title, len(contents.records)
        if new:
            log.info("feed %s: %d of %d entries are new", feed.shown, new, len(contents.records))
        if contents.damage:
            raise InputError(contents.damage)


def _validators(headers: Headers) -> dict[str, str]:
    found = {condition: headers.get(name, "") for name, condition in _CONDITIONS.items()}
    # The client refuses to send any other character, and then no poll would succeed again.
    return {name: value for name, value in found.items() if value and value.isascii()}


def _what_it_is(answer: Answer) -> str | None:
    if is_opml(answer.body):
        return "this is a list of feeds, which is read only at the start; save it and name the file"
    if "html" in answer.headers.get("content-type", ""):
        return "this is a web page, not a feed"
    return None
