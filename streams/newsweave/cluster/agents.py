"""Runs one stage as a Faust agent, in a consumer group of its own."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import faust

from newsweave.cluster.consuming import FAUST_LOG, Consumer, Fetch
from newsweave.cluster.topics import Topics, connection
from newsweave.errors import BrokerError
from newsweave.service.waiting import until_done
from newsweave.settings import Settings

DRAIN_SECONDS = 6
LEAVE_SECONDS = 2
"""Together these are within the worker's deadline."""

Stage = Callable[[Consumer, Fetch], Awaitable[None]]
P = ParamSpec("P")
T = TypeVar("T")


class _App(faust.App):
    logger = FAUST_LOG
    connection: dict[str, Any]

    def _new_consumer(self) -> Any:
        self.transport.Consumer = Consumer  # type: ignore[misc]
        return super()._new_consumer()

    def _create_directories(self) -> None:
        """They are for tables. All state is in the store."""


class Agent:
    def __init__(self, settings: Settings, topics: Topics, role: str, stage: Stage) -> None:
        self._stage = stage
        self._busy = asyncio.Lock()
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._stopping = False
        self._app = app = _App(
            topics.group(role),
            broker=[f"aiokafka://{address}" for address in settings.kafka],
            datadir=tempfile.gettempdir(),
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_recovery_delay=0,
            stream_wait_empty=False,
        )
        app.boot_strategy.enable_kafka_producer = False
        app.connection = connection(settings)
        source = app.topic(*topics.read_by[role], value_serializer="raw", acks=False)
        app.agent(source, name=role)(self._work)

    @property
    def joined(self) -> bool:
        return bool(self._app.consumer_generation_id)

    async def _work(self, stream: Any) -> None:
        consumer = cast(Consumer, self._app.consumer)
        async for _ in stream:
            async with self._busy:
                if self._stopping or not (fetch := consumer.take()):
                    continue
                consumer.busy = True
                try:
                    while fetch:
                        await self._stage(consumer, fetch)
                        fetch = None if self._stopping else consumer.take()
                except Exception as error:
                    # Faust would restart the agent, which would go on after the failed messages.
                    self._stopping = True
                    self._failure.set_exception(error)
                consumer.busy = False

    async def run(self, stop: asyncio.Event) -> None:
        serving, stopped = asyncio.create_task(self._serve()), asyncio.create_task(stop.wait())
        ends: list[asyncio.Future[Any]] = [serving, stopped, self._failure]
        done, _ = await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        self._stopping = True
        serving.cancel()
        stopped.cancel()
        # What is cut short here has not been committed, and comes again.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._busy.acquire(), DRAIN_SECONDS)
        await asyncio.wait([asyncio.create_task(self._app.stop())], timeout=LEAVE_SECONDS)
        for end in done:
            end.result()

    async def _serve(self) -> None:
        starting = asyncio.create_task(self._app.start())
        while not self._app.crashed and not (starting.done() and starting.exception()):
            await asyncio.sleep(0.2)
        cause = self._app.crash_reason or starting.exception()
        raise BrokerError(f"the consumer of the group {self._app.conf.id} failed: {cause!r}")


async def patiently(work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Do some work on the store in a thread, and again until the store is there for it."""
    return await until_done(lambda: asyncio.to_thread(work, *arguments, **options))
