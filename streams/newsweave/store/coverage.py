"""How each side covers a story. It is counted when asked for, from an index of rated reports."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from newsweave.store.schema import HEADLINE, SIDED, events, items
from newsweave.store.statements import Row, where_in

SIDES = {"left": (-2, -1), "center": (0,), "right": (1, 2)}
ACTIVE_SECONDS = 7 * 24 * 3600
"""A side is active if it reported on anything during the story, or this long before or after."""
LONGEST_HEADLINE = 300
FEWEST_RATED = 2
"""A story that one source has is a scoop, and nobody's blind spot."""

_STORIES_A_QUERY = 200
_SIDE_OF = {stance: side for side, stances in SIDES.items() for stance in stances}
_BETWEEN = "\x1f"
_EVENTS = sa.select(events.c.id).where(events.c.story.in_(sa.bindparam("stories", expanding=True)))
# Grouped in the order of the index. Counting distinct outlets in SQL would sort every row.
_GROUPS = (
    sa.select(
        *items.c["event", "stance", "kind"],
        sa.func.min(items.c.number).label("number"),
        sa.func.aggregate_strings(items.c.outlet, _BETWEEN).label("outlets"),
    )
    .where(items.c.event.in_(_EVENTS), SIDED)
    .group_by(*items.c["event", "stance", "kind"])
    .subquery()
)
_REPORTS = sa.select(_GROUPS, *events.c["story", "sources"]).join_from(
    _GROUPS, events, events.c.id == _GROUPS.c.event
)
_HEADLINES = sa.select(
    *items.c["number", "id", "source", "url"],
    sa.func.substr(HEADLINE, 1, LONGEST_HEADLINE).label("text"),
)
_ACTIVE = sa.select(
    sa.exists().where(
        items.c.desk == sa.bindparam("desk"),
        items.c.stance.in_(sa.bindparam("stances", expanding=True)),
        items.c.published.between(sa.bindparam("since"), sa.bindparam("until")),
        SIDED,
    )
)


def coverage(connection: sa.Connection, stories: Sequence[Row]) -> list[dict[str, Any]]:
    """For each row of the stories table: its sources and headline by side, and its blind spot."""
    starts = range(0, len(stories), _STORIES_A_QUERY)
    pages = (stories[start : start + _STORIES_A_QUERY] for start in starts)
    return [view for page in pages for view in _coverage(connection, page)]


def _coverage(connection: sa.Connection, stories: Sequence[Row]) -> list[dict[str, Any]]:
    reports = connection.execute(_REPORTS, {"stories": [story.id for story in stories]}).all()
    headlines = _headlines(connection, reports)
    outlets: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for row in reports:
        outlets[row.story, _SIDE_OF[row.stance]].update(row.outlets.split(_BETWEEN))
    views = []
    for story in stories:
        sources = {side: len(outlets[story.id, side]) for side in SIDES}
        rated = len({outlet for side in SIDES for outlet in outlets[story.id, side]})
        view: dict[str, Any] = {
            side: {"sources": number, "headline": headlines.get((story.id, side))}
            for side, number in sources.items()
        }
        view["unknown"] = {"sources": max(0, story.sources - rated), "headline": None}
        view["blind_spot"] = None
        if rated >= FEWEST_RATED and bool(sources["left"]) != bool(sources["right"]):
            missing = "right" if sources["left"] else "left"
            view["blind_spot"] = missing if _is_active(connection, story, missing) else None
        views.append(view)
    return views


def _headlines(connection: sa.Connection, reports: Sequence[Row]) -> dict[tuple[str, str], Any]:
    """A side's first article on the biggest event that it reports, so that the sides compare."""
    worst_first = sorted(reports, key=lambda row: (row.kind == "article", row.sources, -row.number))
    chosen = {(row.story, _SIDE_OF[row.stance]): row.number for row in worst_first}
    found = {
        number: {"text": text, "item": id_, "source": source, "url": url}
        for number, id_, source, url, text in where_in(
            connection, _HEADLINES, items.c.number, chosen.values()
        )
    }
    return {place: found[number] for place, number in chosen.items()}


def _is_active(connection: sa.Connection, story: Row, side: str) -> bool:
    span = {"since": story.first - ACTIVE_SECONDS, "until": story.last + ACTIVE_SECONDS}
    return bool(connection.scalar(_ACTIVE, {"desk": story.desk, "stances": SIDES[side], **span}))
