"""Measures how far each role is behind. Any worker reports all, so a role with none still shows."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any

from kafka import TopicPartition, errors
from kafka.admin import OffsetSpec

from newsweave.cluster.topics import Topics, admin
from newsweave.errors import BrokerError
from newsweave.monitoring import metrics
from newsweave.settings import Settings

EVERY_SECONDS = 5

log = logging.getLogger(__name__)


def watch(settings: Settings, topics: Topics) -> None:
    """In a thread that does not keep the process from ending."""

    def keep_measuring() -> None:
        while True:
            try:
                with admin(settings) as client:
                    while True:
                        # A new cluster has no coordinator until its first consumer asks.
                        with suppress(errors.CoordinatorNotAvailableError):
                            for (role, topic), lag in measure(client, topics).items():
                                metrics.LAG.labels(role, topic).set(lag)
                        metrics.KAFKA_UP.labels(settings.topic_prefix).set(1)
                        time.sleep(EVERY_SECONDS)
            except (BrokerError, OSError) as error:
                log.warning("%s", error)
                metrics.KAFKA_UP.labels(settings.topic_prefix).set(0)
                time.sleep(EVERY_SECONDS)

    threading.Thread(target=keep_measuring, name="lag", daemon=True).start()


def measure(client: Any, topics: Topics) -> dict[tuple[str, str], int]:
    """The messages that each role has yet to commit, by role and topic."""
    roles = {topic: role for role, read in topics.read_by.items() for topic in read}
    committed: dict[Any, Any] = {}
    for group in map(topics.group, topics.read_by):
        committed |= client.list_group_offsets(group)[group]
    partitions = [
        TopicPartition(topic["name"], partition["partition_index"])
        for topic in client.describe_topics(list(roles))
        for partition in topic["partitions"]
    ]
    starts, ends = (
        client.list_partition_offsets(dict.fromkeys(partitions, spec))
        for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    lags = {(role, topic): 0 for topic, role in roles.items()}
    for each in partitions:
        done = max(starts[each].offset, committed[each].offset if each in committed else 0)
        lags[roles[each.topic], each.topic] += max(0, ends[each].offset - done)
    return lags
