"""Gives the one pipeline to many producers. Those that wait together share a commit."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from newsweave.embedded import BATCH_RECORDS, batches
from newsweave.monitoring import metrics
from newsweave.pipeline import Pipeline
from newsweave.records import Record


class _Job(NamedTuple):
    records: list[Record]
    done: Future[None]


class Writer:
    def __init__(self, pipeline: Pipeline, desk: str) -> None:
        self._pipeline = pipeline
        self._desk = desk
        self._waiting: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, "pipeline")

    async def submit(self, records: Sequence[Record]) -> None:
        """Return once the records are committed. A long list takes turns with the others."""
        started = time.monotonic()
        for batch in batches(records):
            job = _Job(batch, Future())
            self._waiting.append(job)
            self._thread.submit(self._drain)
            await asyncio.wrap_future(job.done)
            delay = time.monotonic() - started
            for _ in batch:
                metrics.DELAY.observe(delay)

    def close(self) -> None:
        self._thread.shutdown()

    def _drain(self) -> None:
        jobs: list[_Job] = []
        room = BATCH_RECORDS
        while self._waiting and len(self._waiting[0].records) <= room:
            job = self._waiting.popleft()
            if job.done.set_running_or_notify_cancel():
                jobs.append(job)
                room -= len(job.records)
        if len(jobs) > 1:
            # If together they fail, each is tried alone, and only the one at fault is told.
            with suppress(Exception):
                return self._commit(jobs)
        for job in jobs:
            try:
                self._commit([job])
            except Exception as error:
                job.done.set_exception(error)
        return None

    def _commit(self, jobs: list[_Job]) -> None:
        self._pipeline.process([record for job in jobs for record in job.records], self._desk)
        for job in jobs:
            job.done.set_result(None)
