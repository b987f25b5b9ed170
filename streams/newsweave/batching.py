"""Cuts a stream of records into the batches that share a commit."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from newsweave.records import AnyRecord, Click, Item, Reject

R = TypeVar("R", bound=AnyRecord)

BATCH_RECORDS = 512
BATCH_SIGNALS = 16_384
"""The more clicks share a commit, the fewer times each item and reader is written."""
BATCH_CHARACTERS = 16_000_000


def characters(record: AnyRecord) -> int:
    if isinstance(record, Item):
        return len(record.title) + len(record.text)
    if isinstance(record, Click):
        return sum(map(len, record.shown or record.clicked))
    return len(record.payload) if isinstance(record, Reject) else 0


def batches(records: Iterable[R], most: int = BATCH_RECORDS) -> Iterator[list[R]]:
    """Cut by the input alone, so that a run which is started again cuts in the same places."""
    batch: list[R] = []
    size = 0
    for record in records:
        batch.append(record)
        size += characters(record)
        if len(batch) == most or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
