"""Work that follows the stream at its own pace, and keeps its place in the store."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial

from newsweave.errors import NewsweaveError, StoreError
from newsweave.inference.opening import open_chat
from newsweave.keeping.retention import Retention
from newsweave.oracle.consulting import Oracle
from newsweave.oracle.exhaustive import Exhaustive
from newsweave.pipeline import Pipeline
from newsweave.service.waiting import outlast
from newsweave.settings import Settings
from newsweave.stance.saved import restamp
from newsweave.store import facts
from newsweave.store.database import Store
from newsweave.timelines.backlog import read_backlog
from newsweave.timelines.writer import Writer
from newsweave.topics.following import Follower
from newsweave.topics.making import Timelines
from newsweave.watchlists.alerting import weigh
from newsweave.watchlists.backfill import backfill
from newsweave.watchlists.delivering import Courier
from newsweave_models.language.chat import Chat

Chore = Callable[[str], bool]
"""Does a short step for a desk, and says whether another is worth taking at once."""
Serves = Callable[[str], Awaitable[bool]]

IDLE_SECONDS = 1
AFTER_FAULT_SECONDS = 30
WARN_SECONDS = 300
SHARE_WHEN_BUSY = 0.02
"""Of the time, for each chore."""

log = logging.getLogger(__name__)


@contextmanager
def open_chores(
    settings: Settings, store: Store, pipeline: Pipeline, chat: Chat | None = None
) -> Iterator[list[Chore]]:
    """In the order that `ingest` finishes them: links settle before anything is written of them."""
    with ExitStack() as stack:
        chores: list[Chore] = [partial(restamp, store), partial(read_backlog, store)]
        chat = chat or stack.enter_context(open_chat(settings, store))
        if chat and settings.oracle == "doubts":
            chores.append(Oracle(store, pipeline, chat, settings.oracle_calls))
        elif chat and settings.oracle == "every-candidate":
            chores.append(Exhaustive(store, pipeline, chat))
        if chat and settings.summary_calls:
            chores.append(Writer(store, chat, settings.summary_calls))
        chores.append(Follower(store, Timelines(settings, store, chat)))
        chores += [partial(backfill, store), partial(weigh, store, settings.alert_hours)]
        chores.append(Courier(settings, store))
        if settings.retention_days:
            chores.append(Retention(store, settings.retention_days, bool(settings.kafka)))
        yield chores


def finish(chores: Sequence[Chore], desks: Iterable[str]) -> None:
    for desk in sorted(desks):
        for chore in chores:
            while chore(desk):
                pass


def forgiving(chore: Chore) -> Chore:
    """For `ingest`: its items are stored by now, and the other chores are still worth doing."""

    def step(desk: str) -> bool:
        try:
            return outlast(chore, desk)
        except Exception as error:
            cause = str(error) if isinstance(error, NewsweaveError) else repr(error)
            log.warning("some work on the desk %r is left for the next run: %s", desk, cause)
            return False

    return step


async def keep_doing(
    chores: Sequence[Chore], store: Store, pipeline: Pipeline, serves: Serves | None = None
) -> None:
    """Each has a thread, so that one which waits on a server holds up no other."""
    threads = ThreadPoolExecutor(max(1, len(chores)), "chore")
    try:
        async with asyncio.TaskGroup() as tasks:
            for chore in chores:
                # Retention's work grows with the stream, so a fixed share would leave it behind.
                paced = chore if isinstance(chore, Retention) else _Yielding(chore, pipeline)
                tasks.create_task(_repeat(paced, threads, store, serves))
    finally:
        threads.shutdown(wait=False)


class _Yielding:
    """Keeps a chore from taking the interpreter and the desk's lock from a busy pipeline."""

    def __init__(self, chore: Chore, pipeline: Pipeline) -> None:
        self._chore = chore
        self._pipeline = pipeline
        self._rests_until: dict[str, float] = {}

    def __call__(self, desk: str) -> bool:
        if self._pipeline.is_busy() and time.monotonic() < self._rests_until.get(desk, 0):
            return False
        started = time.thread_time()
        more = self._chore(desk)
        rest = (time.thread_time() - started) / SHARE_WHEN_BUSY
        self._rests_until[desk] = time.monotonic() + rest
        return more


@lru_cache(16)
def _warn_once(cause: str, _period: float) -> None:
    """Every chore meets the same outage, each second."""
    log.warning("background work is waiting: %s", cause)


async def _repeat(
    chore: Chore, threads: ThreadPoolExecutor, store: Store, serves: Serves | None
) -> None:
    run = asyncio.get_running_loop().run_in_executor
    # When each desk may be tried again. One that always fails must not shut out the rest.
    failed: dict[str, float] = {}
    while True:
        rest, desk = IDLE_SECONDS, None
        try:
            for desk in await run(threads, facts.desks, store):
                due = time.monotonic() >= failed.get(desk, 0)
                if due and (not serves or await serves(desk)) and await run(threads, chore, desk):
                    rest = 0
        except StoreError as error:
            _warn_once(str(error), time.monotonic() // WARN_SECONDS)
        except Exception:
            log.exception("a background step failed, and will be tried again")
            if desk is None:
                rest = AFTER_FAULT_SECONDS
            else:
                failed[desk] = time.monotonic() + AFTER_FAULT_SECONDS
        await asyncio.sleep(rest)
