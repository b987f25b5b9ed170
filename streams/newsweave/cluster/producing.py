"""How commands write to Kafka."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer, errors

from newsweave.cluster.messages import Message
from newsweave.cluster.topics import LARGEST_MESSAGE, connection, explained
from newsweave.settings import Settings

BATCH_BYTES = 100_000
UNSENT_BYTES = 8_000_000
"""kafka-python puts no bound on what waits to be sent."""

TooLarge = Callable[[Message], Message | None]
"""Is told of a message that its topic has no room for, and may give one to send in its place."""


def send(settings: Settings, messages: Iterable[Message], too_large: TooLarge) -> None:
    """Return once all are durable."""
    with explained(settings):
        producer = KafkaProducer(
            **connection(settings),
            batch_size=BATCH_BYTES,
            linger_ms=20,
            # An idempotent producer fails for good at the first message that is too large.
            # Repeats do no harm, and with one request at a time a retry keeps its place.
            enable_idempotence=False,
            acks="all",
            max_in_flight_requests_per_connection=1,
            max_request_size=LARGEST_MESSAGE,
            metrics_enabled=False,
        )
        try:
            window = _Window(producer, too_large)
            for message in messages:
                window.add(message)
                window.settle(UNSENT_BYTES)
            window.settle(0)
        finally:
            producer.close(timeout=0)


class _Window:
    """The messages that Kafka has yet to acknowledge."""

    def __init__(self, producer: Any, too_large: TooLarge) -> None:
        self._producer = producer
        self._too_large = too_large
        self._waiting: deque[tuple[Any, Message, int]] = deque()
        self._size = 0

    def add(self, message: Message) -> None:
        if len(message.value) > BATCH_BYTES:
            self._send_alone(message)
        else:
            self._waiting.append((self._send(message), message, size := len(message.value) + 1000))
            self._size += size

    def settle(self, room: int) -> None:
        """Look at all answers so far, so that a slow pipe does not go on after a failure."""
        while self._waiting and (self._size > room or self._waiting[0][0].is_done):
            sent, message, size = self._waiting.popleft()
            self._size -= size
            try:
                sent.get()
            except errors.MessageSizeTooLargeError:
                self._send_alone(message)

    def _send_alone(self, message: Message | None) -> None:
        """Kafka refuses whole batches, so a small message must not share one with a large one."""
        while message:
            with suppress(errors.MessageSizeTooLargeError):
                self._producer.flush()
                self._send(message).get()
                return
            message = self._too_large(message)

    def _send(self, message: Message) -> Any:
        return self._producer.send(message.topic, message.value, message.key, message.headers)
