"""From queries and seeds to proposed terms."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from newsweave.errors import InputError
from newsweave.queries.parsing import QUERIES
from newsweave.reading.files import read_files_as
from newsweave.reading.items import Reading
from newsweave.records import Reject
from newsweave_models.encoders.static import word_vectors
from newsweave_models.lexicon.growing import Growth, grow
from newsweave_models.lexicon.log import Log
from newsweave_models.lexicon.spelling import spelled


def read_logs(
    paths: Sequence[Path], reading: Reading, on_reject: Callable[[Reject], None]
) -> Counter[str]:
    # Times are not used, so a date that could be read two ways need not cost its row.
    reading = replace(reading, date_order=reading.date_order or "day-first", feeds=False)
    counts: Counter[str] = Counter()
    for one in read_files_as(replace(QUERIES, together=iter), paths, reading, lambda _: None):
        if isinstance(one, Reject):
            on_reject(one)
        else:
            counts[one.text] = counts.get(one.text, 0) + one.count
    return counts


def propose(
    queries: Mapping[str, int],
    seeds: Sequence[str],
    rejected: Sequence[str],
    top: int,
    scoring: str,
) -> Growth:
    if not any(map(spelled, seeds)):
        raise InputError("give a few terms to start from; five is a good number")
    return grow(
        Log(queries),
        seeds,
        rejected,
        top=top,
        scoring=scoring,
        vectors=lambda terms: word_vectors().of(terms),
    )
