"""How workers write to Kafka."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Self

from aiokafka import AIOKafkaProducer, errors
from aiokafka.partitioner import murmur2

from newsweave.cluster.letters import shortened
from newsweave.cluster.messages import Message
from newsweave.cluster.topics import LARGEST_MESSAGE, Topics, connection
from newsweave.errors import BrokerError, RecordError
from newsweave.settings import Settings

BATCH_BYTES = 900_000
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)
_hash = lru_cache(4096)(murmur2)


class Outlet:
    """A partition gets one batch at a time, whole or not at all. So a retry may repeat messages,
    but none arrives ahead of one that was sent before it."""

    def __init__(self, settings: Settings, topics: Topics) -> None:
        self.topics = topics
        self._producer = AIOKafkaProducer(
            **connection(settings),
            acks="all",
            max_batch_size=BATCH_BYTES,
            max_request_size=LARGEST_MESSAGE,
            request_timeout_ms=10_000,
        )

    async def __aenter__(self) -> Self:
        await _persistently(self._producer.start)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._producer.stop()

    async def partition(self, topic: str, key: bytes | None) -> int:
        """As Kafka's own clients choose."""
        count = len(await _persistently(self._producer.partitions_for, topic))
        return int(_hash(key or b"") & 0x7FFFFFFF) % count

    async def send(self, messages: Iterable[Message]) -> None:
        """Return once all are durable, however long Kafka is away.

        Raises RecordError for a message that is too large for its topic.
        """
        queues: defaultdict[tuple[str, int], list[Message]] = defaultdict(list)
        partitions: dict[tuple[str, bytes | None], int] = {}
        for message in messages:
            if (keyed := message[:2]) not in partitions:
                partitions[keyed] = await self.partition(*keyed)
            queues[message.topic, partitions[keyed]].append(message)
        await asyncio.gather(*(self._send(*place, queue) for place, queue in queues.items()))

    async def _send(self, topic: str, partition: int, queue: Sequence[Message]) -> None:
        while queue:
            try:
                sent = await _persistently(self._send_batch, topic, partition, queue)
            except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
                await self._send_smaller(topic, partition, queue)
                return
            queue = queue[sent:]

    async def _send_batch(self, topic: str, partition: int, queue: Sequence[Message]) -> int:
        batch = self._producer.create_batch()
        for one in queue:
            if not batch.append(timestamp=None, key=one.key, value=one.value, headers=one.headers):
                break
        count: int = batch.record_count()
        await (await self._producer.send_batch(batch, topic, partition=partition))
        return count

    async def _send_smaller(self, topic: str, partition: int, queue: Sequence[Message]) -> None:
        if middle := len(queue) // 2:
            await self._send(topic, partition, queue[:middle])
            await self._send(topic, partition, queue[middle:])
        elif topic == self.topics.dead_letters and shortened(queue[0]) != queue[0]:
            await self._send(topic, partition, [shortened(queue[0])])
        else:
            size = len(queue[0].value)
            raise RecordError(f"{size:,} bytes is more than max.message.bytes of the topic {topic}")


async def _persistently(call: Any, *arguments: object) -> Any:
    while True:
        try:
            return await call(*arguments)
        except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
            raise
        except errors.KafkaError as error:
            if not error.retriable and not isinstance(error, errors.KafkaTimeoutError):
                raise BrokerError(f"cannot write to Kafka: {error}") from error
            log.warning("waiting for Kafka: %s", error)
            await asyncio.sleep(RETRY_SECONDS)
