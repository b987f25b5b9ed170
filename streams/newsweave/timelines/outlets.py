"""Counts the independent sources of events and stories, and ranks stories by them."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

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


def with_outlets(packed: bytes, outlets: Iterable[str]) -> bytes:
    """Add to an event's set of outlets, which is kept as sorted 32-bit hashes."""
    hashes = {zlib.crc32(outlet.encode()) for outlet in outlets}
    hashes.update(np.frombuffer(packed, "<u4").tolist())
    return np.array(sorted(hashes)[:MOST_SOURCES], "<u4").tobytes()


def standing(events: Sequence[tuple[int, bytes]]) -> tuple[int, float | None]:
    """A story's count of sources and its rank, from each event's time and outlets.

    Every rank decays at one rate, so the order needs no updating as time passes.
    """
    latest: dict[int, int] = {}
    for time, packed in sorted(events):
        latest.update(dict.fromkeys(np.frombuffer(packed, "<u4").tolist(), time))
    if not latest:
        return 0, None
    recent = np.logaddexp2.reduce(np.array(list(latest.values())) / HALF_LIFE)
    return len(latest), float(recent + STATURE * np.log2(len(latest)))
