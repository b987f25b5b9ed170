"""Takes from kafka-python's log the cause that its errors leave out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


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
