"""Ends a worker that was told to stop, whatever it is waiting for."""

import asyncio
import logging
import os
import threading
from typing import NoReturn

from newsweave.lifecycle import Part

SECONDS = 9
"""Docker kills after 10. A call to a server that does not answer can take far longer."""

log = logging.getLogger(__name__)


class Deadline:
    """To end in this way is a crash, which loses nothing."""

    def __init__(self) -> None:
        self._failure: Exception | None = None

    async def run(self, stop: asyncio.Event) -> None:
        await stop.wait()
        timer = threading.Timer(SECONDS, self._end)
        timer.daemon = True
        timer.start()

    def watching(self, part: Part) -> Part:
        """Its failure decides the exit status."""

        async def watched(stop: asyncio.Event) -> None:
            try:
                await part(stop)
            except Exception as error:
                self._failure = self._failure or error
                raise

        return watched

    def _end(self) -> NoReturn:
        if self._failure:
            log.error("stopped by a failure: %s", self._failure, exc_info=self._failure)
        else:
            log.warning("stopped without waiting any longer. What is unfinished will come again.")
        os._exit(1 if self._failure else 0)
