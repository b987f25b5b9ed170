"""Faust's consumer, changed so that it cannot lose a message and does not pay for each one.

As shipped, Faust drops fetched messages during a rebalance and acknowledges some of them, and
spends two asyncio tasks on every message. Here one event stands for one whole fetch. The fetch is
kept until the agent has taken it, and offsets are committed only when the agent says so.
"""

import asyncio
import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, errors
from aiokafka.consumer import fetcher
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.record.memory_records import MemoryRecords
from faust.transport.drivers import aiokafka as driver

from newsweave.cluster.bombs import defused

SESSION_SECONDS = 7
"""A worker that is silent this long is replaced. Brokers allow no less than 6 by default."""
FETCH_RECORDS = 1024
FETCH_BYTES = 500_000
GATHER_SECONDS = 0.04
"""The least time between two fetches with no backlog. A batch costs much the same at any small
size, so taking each message as it came would leave the linker no time."""
TICK_SECONDS = 0.25
"""An agent gets an empty fetch this often, and so acts on rebalances and on being stopped."""
BROKER_WAIT_SECONDS = 0.1
"""While a request waits for quiet partitions, no other goes to that broker for the busy ones."""

log = logging.getLogger(__name__)
FAUST_LOG = logging.getLogger("faust")
"""A subclass would report each start and stop under the name of its own module."""

# All that aiokafka fetches passes through this name, and it has no hook for the purpose.
fetcher.MemoryRecords = lambda fetched: MemoryRecords(defused(fetched))


@dataclass(slots=True)
class Fetch:
    assignment: frozenset[TopicPartition]
    """Each rebalance makes a new object, and starts again from the committed offsets."""
    messages: Mapping[TopicPartition, list[ConsumerRecord]]
    lagging: set[TopicPartition]
    """The partitions that have more, or may have."""
    positions: dict[TopicPartition, int]
    """Where the next fetch begins. That is past any markers of transactions, and aborted ones."""

    @property
    def full(self) -> bool:
        sizes = [len(message.value or b"") for its in self.messages.values() for message in its]
        return len(sizes) >= FETCH_RECORDS or sum(sizes) >= FETCH_BYTES

    def after(self, earlier: "Fetch") -> "Fetch":
        """The two as one. What came under another assignment will be fetched again."""
        if earlier.assignment is not self.assignment:
            return self
        joined = {tp: earlier.messages.get(tp, []) + its for tp, its in self.messages.items()}
        return replace(self, messages={**earlier.messages, **joined})


class Consumer(driver.Consumer):
    logger = FAUST_LOG
    _thread: "_Thread"
    busy = False
    """While the agent works it needs no notice, since it looks for the next fetch itself."""
    withheld: Collection[TopicPartition] = ()
    """Partitions not to read from for now."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._fetch: Fetch | None = None
        self._taken = asyncio.Event()
        self._rests_until = 0.0

    def take(self) -> Fetch | None:
        """None if the event was a second notice of a fetch."""
        fetch, self._fetch = self._fetch, None
        self._taken.set()
        return fetch

    def is_current(self, fetch: Fetch) -> bool:
        return self._thread.client.assignment() is fetch.assignment

    async def settle(self, fetch: Fetch, offsets: Mapping[TopicPartition, int]) -> bool:
        """Commit the next offsets to read. If that fails, messages are only read again."""
        return bool(await self._thread.call_thread(self._thread.settle, fetch.assignment, offsets))

    async def perform_seek(self) -> None:
        """aiokafka already starts each assignment from the committed offsets."""

    def verify_event_path(self, now: float, tp: TopicPartition) -> None:
        """Faust would warn that it has seen no acknowledgement."""

    def _new_consumer_thread(self) -> "_Thread":
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def _getmany(self, active_partitions: Any, timeout: float) -> Any:
        # No more is fetched than one ahead of the agent, so a slow stage holds back its reading.
        # That one is topped up while the agent works, or it would be stale by the time of its turn.
        if self._fetch and (self._fetch.full or not self.busy):
            self._taken.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._taken.wait(), TICK_SECONDS)
        if not self._fetch or (self.busy and not self._fetch.full):
            await asyncio.sleep(self._rests_until - self.loop.time())
            fetch = await self._thread.call_thread(self._thread.fetch, self.withheld)
            self._rests_until = 0 if fetch.lagging else self.loop.time() + GATHER_SECONDS
            self._fetch = fetch.after(self._fetch) if self._fetch else fetch
        if not active_partitions or self.busy:
            return {}
        tp = next(iter(active_partitions))
        # Faust passes over an offset lower than one that it has seen.
        return {tp: [ConsumerRecord(*tp, 1 << 62, 0, 0, None, b"fetched", None, 0, 0, ())]}

    def highwater(self, tp: TopicPartition) -> int:
        """Faust asks for its statistics, and aiokafka fails if a rebalance has just taken `tp`."""
        return 0


class _Thread(driver.AIOKafkaConsumerThread):
    logger = FAUST_LOG
    app: Any
    client: Any

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        self.client = AIOKafkaConsumer(
            **self.app.connection,
            group_id=self.app.conf.id,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=int(BROKER_WAIT_SECONDS * 1000),
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=500,
            request_timeout_ms=15_000,
            metadata_max_age_ms=30_000,
        )
        return self.client

    async def on_thread_stop(self) -> None:
        try:
            await super().on_thread_stop()
        except asyncio.CancelledError:
            # aiokafka lets out its own cancelling of a fetch that was waiting to try again.
            await self.client._client.close()

    async def fetch(self, withheld: Collection[TopicPartition]) -> Fetch:
        client, messages = self.client, {}
        wanted = client.assignment().difference(withheld) if withheld else ()
        if withheld and not wanted:
            await asyncio.sleep(BROKER_WAIT_SECONDS)
        else:
            wait = BROKER_WAIT_SECONDS if withheld else TICK_SECONDS
            messages = await client.getmany(
                *wanted, timeout_ms=wait * 1000, max_records=FETCH_RECORDS
            )
        # Nothing has run since the messages were handed over, so this is their assignment.
        assignment = client.assignment()
        fetch = Fetch(assignment, messages, set(assignment), {})
        for tp in assignment:
            # The public `position` would wait while a partition has no leader.
            state = client._subscription.subscription.assignment.state_value(tp)
            if state.has_valid_position:
                fetch.positions[tp] = state.position
                if state.lso is not None and state.position >= state.lso:
                    fetch.lagging.remove(tp)
        return fetch

    async def settle(self, assignment: object, offsets: Mapping[TopicPartition, int]) -> bool:
        if self.client.assignment() is not assignment:
            return False
        try:
            await asyncio.wait_for(self.client.commit(dict(offsets)), SESSION_SECONDS)
        except (errors.KafkaError, TimeoutError) as error:
            log.info("offsets were not committed, so some messages may come again: %r", error)
            return False
        return True
