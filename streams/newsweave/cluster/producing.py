"""How commands write to Kafka."""

from collections.abc import Iterable
from typing import Any

from kafka import KafkaProducer, errors

from newsweave.cluster.messages import Message, shortened
from newsweave.cluster.topics import LARGEST_MESSAGE, connection, explained
from newsweave.settings import Settings

UNSENT_BYTES = 8_000_000
"""kafka-python puts no bound on what waits to be sent."""


def send(settings: Settings, messages: Iterable[Message], dead_letters: str) -> list[Message]:
    """Return once all are durable, but for those too large for their topic, which are returned."""
    with explained(settings):
        producer = KafkaProducer(
            **connection(settings),
            batch_size=100_000,
            linger_ms=20,
            max_request_size=LARGEST_MESSAGE,
            metrics_enabled=False,
        )
        try:
            return _send(producer, messages, dead_letters)
        finally:
            producer.close(timeout=0)


def _send(producer: Any, messages: Iterable[Message], dead_letters: str) -> list[Message]:
    waiting: list[tuple[Any, Message]] = []
    refused, size = [], 0

    def settle() -> None:
        producer.flush()
        for future, message in waiting:
            try:
                future.get()
            except errors.MessageSizeTooLargeError:
                if message.topic == dead_letters:
                    producer.send(dead_letters, shortened(message).value).get()
                else:
                    refused.append(message)
        waiting.clear()

    for message in messages:
        waiting.append((producer.send(message.topic, message.value, message.key), message))
        if (size := size + len(message.value) + 1000) > UNSENT_BYTES:
            settle()
            size = 0
    settle()
    return refused
