"""Logs go to standard error: as text on a terminal, and elsewhere as one JSON object a line."""

import logging
import sys

from pythonjsonlogger.orjson import OrjsonFormatter


def configure(level: str, format_: str | None) -> None:
    handler = logging.StreamHandler()
    if (format_ or ("text" if sys.stderr.isatty() else "json")) == "json":
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(
            OrjsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time")
        )
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%X"))
    # Libraries log whole addresses as information, and an address may hold a secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("newsweave").setLevel(level.upper())
    logging.captureWarnings(True)
