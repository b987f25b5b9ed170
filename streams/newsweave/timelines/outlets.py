"""Counts the independent sources of events and stories, and ranks stories by them."""

import math
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

MOST_SOURCES = 1000
"""An event stops counting here. The rank is logarithmic, so more would hardly move it."""
HALF_LIFE = 12 * 3600
"""A source counts half as much for each such time since it last reported on the story."""
STATURE = 0.5
"""The power of a story's total of sources in its rank. It keeps a stray post, however fresh, below
a big story on a quiet day."""

UNCONFIRMED = 365 * 24 * 3600 / HALF_LIFE
"""What one account's posts lose in rank until anyone else reports the same: a year of age."""

BYTES_EACH = 4

Reports = NDArray[np.void]
"""Outlets in order, each with the time at which it last reported on a story."""
_REPORT = np.dtype([("outlet", "<u4"), ("time", "<i8")])
NO_REPORTS: Reports = np.zeros(0, _REPORT)


def with_outlets(packed: bytes, outlets: Iterable[str]) -> bytes:
    """Add to an event's set of outlets, which is kept as sorted 32-bit hashes."""
    hashes = {zlib.crc32(outlet.encode()) for outlet in outlets}
    hashes.update(np.frombuffer(packed, "<u4").tolist())
    return np.array(sorted(hashes)[:MOST_SOURCES], "<u4").tobytes()


def unpack_reports(packed: bytes) -> Reports:
    return np.frombuffer(packed, _REPORT)


def with_reports(reports: Reports, events: Sequence[tuple[int, bytes]]) -> Reports:
    """Add those of some events, given each one's time and outlets."""
    if not (packed := b"".join(its for _, its in events)):
        return reports
    added = np.repeat([time for time, _ in events], [len(its) // BYTES_EACH for _, its in events])
    every = np.concatenate([reports["outlet"], np.frombuffer(packed, "<u4")])
    order = every.argsort(kind="stable")
    every, times = every[order], np.concatenate([reports["time"], added])[order]
    starts = np.concatenate([[True], every[1:] != every[:-1]]).nonzero()[0]
    latest = np.empty(len(starts), _REPORT)
    latest["outlet"], latest["time"] = every[starts], np.maximum.reduceat(times, starts)
    return latest


def standing(reports: Reports) -> tuple[int, float | None]:
    """A story's count of sources and its rank.

    Every rank decays at one rate, so the order needs no updating as time passes.
    """
    if not len(reports):
        return 0, None
    times = reports["time"] / HALF_LIFE
    newest = float(times.max())
    recent = newest + math.log2(np.exp2(times - newest).sum())
    return len(reports), recent + STATURE * math.log2(len(reports))
