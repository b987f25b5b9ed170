"""Makes the logs of the Kafka clients of use: fewer lines, and the cause that only they have."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager

QUIET_SECONDS = 10


def thin_out() -> None:
    """While a broker is away, the clients say so hundreds of times a second."""
    last: dict[tuple[str, int], float] = {}

    def is_due(record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] not in ("aiokafka", "kafka"):
            return True
        line = record.pathname, record.lineno
        if due := record.created - last.get(line, -math.inf) >= QUIET_SECONDS:
            last[line] = record.created
        return due

    for handler in logging.getLogger().handlers:
        handler.addFilter(is_due)


@contextmanager
def connection_failures() -> Iterator[list[Exception]]:
    """kafka-python logs why each attempt to connect failed, and then raises only a timeout."""
    failures: list[Exception] = []

    def note(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Bootstrap connection"):
            failures.extend(each for each in record.args or () if isinstance(each, Exception))
        return True

    logger = logging.getLogger("kafka.net.manager")
    logger.addFilter(note)
    try:
        yield failures
    finally:
        logger.removeFilter(note)
