"""Logs go to standard error: as text on a terminal, and elsewhere as one JSON object a line."""

import logging
import sys

from pythonjsonlogger.orjson import OrjsonFormatter

REPEAT_SECONDS = 30


class _KafkaRepeats(logging.Filter):
    """While a broker is away, its clients log every retry, which is dozens of lines a second."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] not in ("aiokafka", "kafka"):
            return True
        place = record.pathname, record.lineno
        if 0 <= record.created - self._said.get(place, 0) < REPEAT_SECONDS:
            return False
        self._said[place] = record.created
        return True


def configure(level: str, format_: str | None) -> None:
    handler = logging.StreamHandler()
    if (format_ or ("text" if sys.stderr.isatty() else "json")) == "json":
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(
            OrjsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time")
        )
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%X"))
    if level != "debug":
        handler.addFilter(_KafkaRepeats())
    # Libraries log whole addresses as information, and an address may hold a secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("newsweave").setLevel(level.upper())
    logging.captureWarnings(True)
