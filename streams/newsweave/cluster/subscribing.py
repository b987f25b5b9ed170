"""How commands read from Kafka."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import orjson
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from newsweave.cluster.topics import connection, explained
from newsweave.settings import Settings


class Fresh:
    """Tells one desk's updates from repeats of them, and from all else on the topic."""

    def __init__(self, desk: str, seq: int) -> None:
        self._desk = desk
        self._seq = seq

    def __call__(self, value: bytes) -> bool:
        with suppress(ValueError, LookupError, TypeError):
            update = orjson.loads(value)
            if update["desk"] == self._desk and update["seq"] > self._seq:
                self._seq = update["seq"]
                return True
        return False


def pages(
    settings: Settings, topic: str, *, group: str | None, from_now: bool, to_end: bool
) -> Iterator[list[Any]]:
    """A topic's messages. With a `group`, a page is committed when the next is asked for.

    With `to_end` it stops at what the topic held when it began, and otherwise never.
    """
    options = {"group_id": group, "enable_auto_commit": False, "isolation_level": "read_committed"}
    options |= {"auto_offset_reset": "latest" if from_now else "earliest"}
    with explained(settings), closing(KafkaConsumer(**connection(settings), **options)) as consumer:
        numbers = consumer.partitions_for_topic(topic) or ()
        consumer.assign(partitions := [TopicPartition(topic, number) for number in numbers])
        ends = consumer.end_offsets(partitions) if to_end else {}
        while not to_end or any(consumer.position(each) < ends[each] for each in partitions):
            polled = consumer.poll(timeout_ms=500, max_records=2000).items()
            page = {
                each: wanted
                for each, its in polled
                if (wanted := [m for m in its if not to_end or m.offset < ends[each]])
            }
            if page:
                yield [message for its in page.values() for message in its]
                if group:
                    done = {k: OffsetAndMetadata(v[-1].offset + 1, "", -1) for k, v in page.items()}
                    consumer.commit(done)
