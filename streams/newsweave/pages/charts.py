"""The geometry of the small charts. The policy allows no inline style, so they are SVG."""

from collections.abc import Sequence

from newsweave.store.coverage import SIDES
from newsweave.store.views import View


def bars(counts: Sequence[float]) -> str:
    """A path with a bar for each count, in a box that is 10 wide for each, and 100 high."""
    most = max(counts, default=0)
    heights = ((at, max(4, round(100 * count / most))) for at, count in enumerate(counts) if count)
    return "".join(f"M{10 * at + 1} 100v-{height}h8v{height}z" for at, height in heights)


def shares(coverage: View) -> list[tuple[str, int, float, float]]:
    """Each side with sources, their number, and its start and width in percent.

    Unrated sources are left out: among hundreds of them, the sides would be too thin to compare.
    """
    counts = {side: coverage[side]["sources"] for side in SIDES if coverage[side]["sources"]}
    total, start, parts = sum(counts.values()), 0.0, []
    for side, count in counts.items():
        parts.append((side, count, round(start, 2), round(100 * count / total, 2)))
        start += 100 * count / total
    return parts
