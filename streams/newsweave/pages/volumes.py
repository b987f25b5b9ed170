"""Chooses the stretches of time in which a story's items are counted for a chart."""

from collections.abc import Callable

from newsweave.pages import wording
from newsweave.store.outlines import Bins, Outlines
from newsweave.store.views import View

HOUR, DAY = 3600, 24 * 3600
SPARK_BARS, CHART_BARS = 16, 72
FEWEST_ITEMS = 3

_STEPS = {
    300: "5 minutes",
    900: "15 minutes",
    HOUR // 2: "half hour",
    HOUR: "hour",
    **{hours * HOUR: f"{hours} hours" for hours in (2, 3, 6, 12)},
    DAY: "day",
}


def _bins(first: int, last: int, most: int) -> Bins:
    """The shortest round step that fits. The last bin holds `last`."""
    steps = (*_STEPS, ((last - first) // (most - 1) // DAY + 1) * DAY)
    step = next(step for step in steps if last // step - first // step < most)
    number = max(last // step - first // step + 1, most // 3, SPARK_BARS)
    return Bins((last // step + 1 - number) * step, step, number)


def sparkline(outlines: Outlines, story: View) -> list[int] | None:
    if story["size"] < FEWEST_ITEMS:
        return None
    first, last = wording.seconds(story["first"]), wording.seconds(story["last"])
    step = max((last - first) // SPARK_BARS + 1, HOUR // 4)
    return outlines.volume(story["id"], Bins(last + 1 - SPARK_BARS * step, step, SPARK_BARS))


def chart(outlines: Outlines, story: View) -> View | None:
    """The arguments of the macro `chart`."""
    if story["size"] < FEWEST_ITEMS:
        return None
    first, last = wording.seconds(story["first"]), wording.seconds(story["last"])
    return drawn("Items", first, last, lambda bins: outlines.volume(story["id"], bins))


def drawn(
    what: str, first: int, last: int, count: Callable[[Bins], list[int]], most: int = CHART_BARS
) -> View:
    bins = _bins(first, last, most)
    span = bins.step * bins.number
    name = wording.moment if span < 5 * DAY else wording.day
    return {
        "counts": count(bins),
        "caption": f"{what} per {_STEPS.get(bins.step, f'{bins.step // DAY} days')}",
        "ticks": [name(first if bins.start < 0 else bins.start), name(last)],
    }
