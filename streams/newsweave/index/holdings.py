"""Which stretches of time an index has the events of, and which of those are still searched."""

from collections.abc import Iterable
from dataclasses import dataclass, field

DAY = 86_400
IN_USE = 10_000
"""A day is in use until its desk has made this many searches that did not reach it."""

Span = tuple[int, int]
"""From one time, and up to another that it leaves out."""


@dataclass(slots=True)
class Holding:
    """Of one desk. An event belongs to the day of its last item."""

    searches: int = 0
    days: dict[int, int] = field(default_factory=dict)
    """The days that are held whole, each with what `searches` was when one last reached it."""

    def lacking(self, days: Iterable[int]) -> list[Span]:
        return spans(day for day in days if day not in self.days)

    def note(self, days: Iterable[int], searches: int) -> None:
        self.searches += searches
        self.days.update(dict.fromkeys(days, self.searches))

    def busy(self) -> dict[int, int]:
        """Those of `days` that are in use."""
        return {day: at for day, at in self.days.items() if self.searches - at < IN_USE}


def days_of(times: Iterable[tuple[float, float]]) -> set[int]:
    return {day for start, end in times for day in range(int(start // DAY), int(end // DAY) + 1)}


def spans(days: Iterable[int]) -> list[Span]:
    every = set(days)
    firsts = sorted(day for day in every if day - 1 not in every)
    lasts = sorted(day for day in every if day + 1 not in every)
    return [(first * DAY, (last + 1) * DAY) for first, last in zip(firsts, lasts, strict=True)]
