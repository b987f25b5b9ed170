"""All that is held on a reader: which items they clicked, and which they passed over."""

from dataclasses import dataclass, field

import numpy as np

from newsweave_models.arrays import Ints

KEY, TIME, COUNT = range(3)

HISTORY = 50
"""How many of the latest clicks describe a reader's interests."""
HABITS = 200
"""How many say which subjects and stories they follow."""
_KEPT_SECONDS = 14 * 86_400
"""Beyond those, a click is kept this long: until its item is long out of feeds."""
_MOST_PASSED = 300


def unpacked(marks: bytes = b"") -> Ints:
    return np.frombuffer(marks, np.int64).reshape(3, -1)


@dataclass(slots=True)
class Reader:
    """Each array has a column an item, oldest first: its key, the last time, and how often."""

    clicked: Ints = field(default_factory=unpacked)
    passed: Ints = field(default_factory=unpacked)

    @property
    def last_seen(self) -> int:
        both = self.clicked, self.passed
        return max((int(marks[TIME, -1]) for marks in both if marks.size), default=0)

    def note(self, time: int, clicked: Ints, passed: Ints) -> None:
        if len(clicked):
            self.clicked = marks = _marked(self.clicked, clicked, time)
            if (spare := marks.shape[1] - HABITS) > 0:
                self.clicked = marks[
                    :, min(spare, marks[TIME].searchsorted(time - _KEPT_SECONDS)) :
                ]
        if len(passed):
            self.passed = _marked(self.passed, passed, time)[:, -_MOST_PASSED:]


def _marked(marks: Ints, keys: Ints, time: int) -> Ints:
    new = np.empty((3, len(keys)), np.int64)
    new[KEY], new[TIME], new[COUNT] = keys, time, 1
    late = marks.size and marks[TIME, -1] > time
    same = keys[:, None] == marks[KEY]
    if np.count_nonzero(same):
        fresh, old = np.divmod(same.ravel().nonzero()[0], marks.shape[1])
        new[COUNT][fresh] += marks[COUNT][old]
        if late:
            new[TIME][fresh] = np.maximum(marks[TIME][old], time)
        marks = marks.compress(~same.any(axis=0), axis=1)
    marks = np.concatenate([marks, new], axis=1)
    return marks.take(marks[TIME].argsort(kind="stable"), 1) if late else marks
