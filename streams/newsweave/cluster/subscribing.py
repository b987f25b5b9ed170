"""How commands read from Kafka."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import orjson
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from newsweave.cluster import letters
from newsweave.cluster.topics import Topics, connection, create_missing, explained
from newsweave.errors import RecordError
from newsweave.settings import Settings


def updates(
    settings: Settings, after: int, from_now: bool, to_end: bool, watchlist: str | None = None
) -> Iterator[list[bytes]]:
    """Pages of one desk's updates, without repeats and without all else on the topic."""
    topic = Topics(settings.topic_prefix).updates
    for page in pages(settings, topic, from_now=from_now, to_end=to_end):
        fresh = []
        for value, update in _of_desk(page, settings.desk):
            with suppress(LookupError, TypeError):
                if update["seq"] > after:
                    after = update["seq"]
                    if watchlist is None or watchlist in update.get("watchlists", ()):
                        fresh.append(value)
        yield fresh


def recommendations(settings: Settings, from_now: bool, to_end: bool) -> Iterator[list[bytes]]:
    """Pages of one desk's."""
    topic = Topics(settings.topic_prefix).recommendations
    for page in pages(settings, topic, from_now=from_now, to_end=to_end):
        yield [value for value, _ in _of_desk(page, settings.desk)]


def _of_desk(page: list[Any], desk: str) -> Iterator[tuple[bytes, Any]]:
    for message in page:
        with suppress(ValueError, LookupError, TypeError):
            if (record := orjson.loads(message.value))["desk"] == desk:
                yield message.value, record


def dead_letters(settings: Settings, from_now: bool, to_end: bool) -> Iterator[list[bytes]]:
    """Pages of those that `redrive` can read, each on one line."""
    topic = Topics(settings.topic_prefix).dead_letters
    for page in pages(settings, topic, from_now=from_now, to_end=to_end):
        lines = []
        for message in page:
            with suppress(RecordError):
                letters.read(message.value)
                lines.append(b"".join(message.value.splitlines()))
        yield lines


def pages(
    settings: Settings,
    topic: str,
    *,
    group: str | None = None,
    from_now: bool = False,
    to_end: bool,
) -> Iterator[list[Any]]:
    """A topic's messages. With a `group`, a page is committed when the next is asked for.

    With `to_end` it stops at what the topic held when it began, and otherwise never.
    """
    create_missing(settings, [topic])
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
