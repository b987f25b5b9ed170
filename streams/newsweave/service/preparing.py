"""What `newsweave ingest` does on a second core: it reads, sorts, and enriches the next batch."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from newsweave.batching import BATCH_RECORDS, BATCH_SIGNALS, batches
from newsweave.enriching import Enricher, Ready
from newsweave.reading.files import read_files_as
from newsweave.reading.ordering import TimeOrder
from newsweave.records import AnyRecord, Item
from newsweave.search.terms import texts
from newsweave.service.forking import ahead
from newsweave.settings import Settings
from newsweave.signals import KINDS, form_named
from newsweave.store.directory import make_directory
from newsweave_models import memos
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.summaries.extractive import is_plain
from newsweave_models.summaries.figures import figures


class Batch(NamedTuple):
    records: list[Any]
    ready: list[tuple[Item, Ready]]
    """By the static encoder. The linker enriches any item that is not here."""


class _Read(NamedTuple):
    size: int
    records: int


class Input:
    """Call `read`, and then take the batches. They are the same however the processes are timed."""

    def __init__(self, kind: str, files: Sequence[Path], settings: Settings) -> None:
        self._size = 0
        self._records = read_files_as(form_named(kind), files, settings.reading, self._count)
        self._directory = settings.data
        self._most = BATCH_SIGNALS if kind in KINDS else BATCH_RECORDS
        self._enrich = None if kind in KINDS else Enricher(Profiler(), Informativeness())
        # One byte that both processes see.
        self._is_wasted = mmap.mmap(-1, 1)

    @contextmanager
    def started(self) -> Iterator[None]:
        make_directory(self._directory)
        with ahead(self._work()) as self._steps:
            yield

    def read(self, on_bytes: Callable[[int], None]) -> int:
        """Wait until all is read, and say how many records there are."""
        records = 0
        for step in iter(self._steps.__next__, None):
            on_bytes(step.size)
            records += step.records
        return records

    def __iter__(self) -> Iterator[Batch]:
        for batch, results in self._steps:
            memos.learn(results)
            yield batch

    def keep_enriching(self, is_used: bool) -> None:
        """It is of no use with another encoder, or while every item is a repeat."""
        self._is_wasted[0] = not is_used

    def _count(self, size: int) -> None:
        self._size += size

    def _work(self) -> Iterator[Any]:
        """In the other process: the progress of reading, then None, then the batches."""
        with TimeOrder[AnyRecord](self._directory) as ordered:
            for some in batches(self._records):
                ordered.extend(some)
                yield _Read(self._size, len(some))
                self._size = 0
            yield None
            for batch in batches(ordered, self._most):
                yield Batch(batch, self._ready(batch)), memos.give_up()

    def _ready(self, batch: list[AnyRecord]) -> list[tuple[Item, Ready]]:
        if not self._enrich or self._is_wasted[0]:
            return []
        found = []
        for one in self._enrich([record for record in batch if isinstance(record, Item)]):
            item = one.item
            terms = texts(item.desk, item.title, item.text)
            found.append((item, Ready(one.substance, one.profile.pack(), one.marks, terms)))
            if one.counts:
                # Summaries will ask, and these remember.
                figures(one.opening)
                for sentence in one.sentences():
                    is_plain(sentence)
        return found
