"""Where a desk's old news ends.

Days are counted, and only those with news. Measured back from the newest item or the wall clock,
one undated item in a replay, or a month's outage, would make everything old.
"""

from collections.abc import Mapping
from itertools import accumulate

import sqlalchemy as sa

from newsweave.store.schema import events

DAY = 86_400
STRAY_SHARE = 0.1
"""A day with less than this share of a typical day's events may have only wrong dates."""

_DAY = events.c.last // sa.literal_column(str(DAY), sa.Integer)
_BY_DAY = sa.select(_DAY, sa.func.count()).where(events.c.desk == sa.bindparam("desk"))


def find(connection: sa.Connection, desk: str, days: int) -> int | None:
    rows = connection.execute(_BY_DAY.group_by(_DAY), {"desk": desk})
    first = first_kept({int(day): count for day, count in rows}, days)
    return None if first is None else first * DAY


def first_kept(events_by_day: Mapping[int, int], days: int) -> int | None:
    """The newest day is not over, so it comes on top of `days`. None if there are too few."""
    sizes = sorted(events_by_day.values())
    half = sum(sizes) / 2
    # The day of the median event: however many stray days there are, they have few events.
    reached = zip(sizes, accumulate(sizes), strict=True)
    typical = next((size for size, so_far in reached if so_far >= half), 0)
    counted = sorted(day for day, size in events_by_day.items() if size >= STRAY_SHARE * typical)
    return counted[-days - 1] if len(counted) > days else None
