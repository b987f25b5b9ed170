"""Gives one pipeline or learner to many producers. Those that wait together share a commit."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, NamedTuple

from prometheus_client import Histogram

from newsweave.batching import BATCH_RECORDS, R, batches


class _Job(NamedTuple, Generic[R]):
    records: list[R]
    done: Future[None]


class Writer(Generic[R]):
    def __init__(
        self, process: Callable[[list[R]], object], delays: Histogram | None = None
    ) -> None:
        self._process = process
        self._delays = delays
        self._waiting: deque[_Job[R]] = deque()
        self._thread = ThreadPoolExecutor(1, "writer")

    async def submit(self, records: Sequence[R]) -> None:
        """Return once the records are committed. A long list takes turns with the others."""
        started = time.monotonic()
        for batch in batches(records):
            job = _Job(batch, Future())
            self._waiting.append(job)
            self._thread.submit(self._drain)
            await asyncio.wrap_future(job.done)
            if self._delays:
                delay = time.monotonic() - started
                for _ in batch:
                    self._delays.observe(delay)

    def close(self) -> None:
        self._thread.shutdown()

    def _drain(self) -> None:
        jobs: list[_Job[R]] = []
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

    def _commit(self, jobs: list[_Job[R]]) -> None:
        self._process([record for job in jobs for record in job.records])
        for job in jobs:
            job.done.set_result(None)
