"""Turns matching entries into items, events or stories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.search.entries import at_once, entries
from newsweave.store.schema import events, items
from newsweave.store.views import View, Views

BEST_ITEMS = 3
TEXT_CHARACTERS = 300
SUPPORT = 0.15
"""A group has its best item's score, and this share more for each e-fold of items as good.
A hundred such items then outweigh one that matches half as well again."""
_AS_GOOD = 4
"""An item with four fifths of the best score counts as two fifths of one."""


class Hit(NamedTuple):
    id: str
    score: float
    key: int
    original: bool


@dataclass(slots=True)
class Result:
    id: str
    hits: list[Hit]

    @property
    def score(self) -> float:
        best = max(hit.score for hit in self.hits)
        alike = sum((hit.score / best) ** _AS_GOOD for hit in self.hits if hit.original and best)
        return best * (1 + SUPPORT * math.log(max(alike, 1)))

    @property
    def key(self) -> int:
        return max(hit.key for hit in self.hits)

    @property
    def best(self) -> list[Hit]:
        return sorted(self.hits, key=lambda hit: (not hit.original, -hit.score))[:BEST_ITEMS]


def gather(
    connection: sa.Connection, desk: str, what: str, matches: Sequence[tuple[int, float]]
) -> list[Result]:
    """The results that some entries belong to. Entries that have left the store are dropped."""
    scores = dict(matches)
    owner = {"items": items.c.id, "events": items.c.event, "stories": events.c.story}[what]
    source = entries.join(items, items.c.number == entries.c.item)
    if what == "stories":
        source = source.join(events, events.c.id == items.c.event)
    query = sa.select(
        entries.c.key, *items.c["desk", "id"], owner.label("owner"), items.c.reprint_of.is_(None)
    )
    rows = at_once(connection, query.select_from(source).where(entries.c.key.in_(scores)))
    results: dict[str, Result] = {}
    for key, its_desk, id_, group, original in sorted(rows, reverse=True):
        if its_desk == desk:
            hit = Hit(id_, scores[key], key, bool(original))
            results.setdefault(group, Result(group, [])).hits.append(hit)
    return list(results.values())


def show(views: Views, what: str, results: Sequence[Result]) -> list[View]:
    best = [result.best for result in results]
    found = views.items([hit.id for hits in best for hit in hits])
    shown = [[_item(found[hit.id], hit.score) for hit in hits] for hits in best]
    if what == "items":
        return [item for [item] in shown]
    groups = (views.events if what == "events" else views.stories)([each.id for each in results])
    return [
        groups[result.id] | {"score": _rounded(result.score), "matches": matches}
        for result, matches in zip(results, shown, strict=True)
    ]


def _item(view: View, score: float) -> View:
    cut = {name: view[name][:TEXT_CHARACTERS] for name in ("title", "text")}
    truncated = any(len(view[name]) > TEXT_CHARACTERS for name in cut)
    return view | cut | {"truncated": truncated, "score": _rounded(score)}


def _rounded(score: float) -> float:
    return float(f"{score:.4g}")
