"""Chooses the stretches of time in which a story's items are counted for a chart."""

from newsweave.pages import wording
from newsweave.store.outlines import Bins, Outlines
from newsweave.store.views import View

HOUR, DAY = 3600, 24 * 3600
SPARK_BARS, CHART_BARS = 16, 72
SPARK_SECONDS = 8 * DAY
"""A sparkline shows no more than this of a story's end."""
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
    first = max(first, last - SPARK_SECONDS + DAY // 2)
    return outlines.volume(story["id"], _bins(first, last, SPARK_BARS))


def chart(outlines: Outlines, story: View) -> View | None:
    """The arguments of the macro `chart`."""
    if story["size"] < FEWEST_ITEMS:
        return None
    bins = _bins(wording.seconds(story["first"]), wording.seconds(story["last"]), CHART_BARS)
    span = bins.step * bins.number
    name = wording.moment if span < 5 * DAY else wording.day
    return {
        "counts": outlines.volume(story["id"], bins),
        "caption": f"Items per {_STEPS.get(bins.step, f'{bins.step // DAY} days')}",
        "ticks": [name(story["first"] if bins.start < 0 else bins.start), name(story["last"])],
    }
