"""What the oracle has said of one desk's items, within a transaction."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from newsweave.linking.bonds import Bond, Place
from newsweave.store import statements
from newsweave.store.schema import events, items, verdicts
from newsweave.store.statements import where_in
from newsweave_models.linking.scorer import Level

EDITOR = ""
"""In place of a model's name, it marks a correction."""


class Verdict(NamedTuple):
    level: Level
    one: str
    other: str
    model: str
    same: bool | None
    weight: float

    @property
    def question(self) -> tuple[Level, frozenset[str]]:
        return self.level, frozenset((self.one, self.other))

    def view(self) -> dict[str, Any]:
        said = {"level": self.level, "items": [self.one, self.other], "same": self.same}
        return said | {"model": self.model or None, "weight": round(self.weight, 2)}


_VERDICTS = sa.select(*verdicts.c[Verdict._fields]).where(verdicts.c.desk == sa.bindparam("desk"))
_ANY = _VERDICTS.limit(1)
_JUDGED = (
    sa.select(items.c.id, items.c.event, events.c.story)
    .join_from(items, events, items.c.event == events.c.id)
    .where(items.c.judged == sa.true())
)
_PLACES = _JUDGED.where(items.c.desk == sa.bindparam("desk"))


def _bonds(level: Level, found: Iterable[Verdict], places: Mapping[str, Place]) -> list[Bond]:
    return [
        Bond(places[each.one], places[each.other], each.weight)
        for each in found
        # One event is of one story, and two stories have no event in common.
        if each.other in places and (each.level == level or each.same == (level == "story"))
    ]


class Verdicts:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._desk = desk

    @cached_property
    def _any(self) -> bool:
        return self._connection.execute(_ANY, {"desk": self._desk}).first() is not None

    def judged_in(self, level: Level, groups: Collection[str]) -> dict[str, Place]:
        if not self._any:
            return {}
        column = items.c.event if level == "event" else events.c.story
        return {row.id: Place(*row) for row in where_in(self._connection, _JUDGED, column, groups)}

    def bonds(self, level: Level, groups: Collection[str]) -> list[Bond]:
        """Those with both ends in these groups."""
        places = self.judged_in(level, groups)
        return _bonds(level, self._with(verdicts.c.one, places), places)

    def bonds_from(self, level: Level, groups: Collection[str]) -> list[Bond]:
        """Those with either end in these groups."""
        found, places = self._reaching(level, groups)
        return _bonds(level, found, places)

    def drop_overruled(self, stories: Collection[str]) -> None:
        """Remove what editors said of these stories' items, and have since made untrue."""
        found, places = self._reaching("story", stories)
        rows = [
            {"desk": self._desk, "one": one, "other": other, "level": level}
            for level, one, other, model, same, _ in found
            if model == EDITOR
            and same != (getattr(places[one], level) == getattr(places[other], level))
        ]
        statements.delete(self._connection, verdicts, rows)

    def _reaching(
        self, level: Level, groups: Collection[str]
    ) -> tuple[list[Verdict], dict[str, Place]]:
        places = self.judged_in(level, groups)
        found = self.naming(places)
        beyond = {id_ for each in found for id_ in (each.one, each.other)} - places.keys()
        rows = where_in(self._connection, _PLACES, items.c.id, beyond, desk=self._desk)
        places |= {row.id: Place(*row) for row in rows}
        return [each for each in found if each.one in places and each.other in places], places

    def naming(self, ids: Collection[str]) -> list[Verdict]:
        found = {*self._with(verdicts.c.one, ids), *self._with(verdicts.c.other, ids)}
        return sorted(found, key=lambda verdict: verdict[:3])

    def _with(self, end: sa.Column[str], ids: Collection[str]) -> list[Verdict]:
        rows = where_in(self._connection, _VERDICTS, end, ids, desk=self._desk)
        return [Verdict(*row) for row in rows]

    def every(self, by: str | None = None) -> Iterator[Verdict]:
        query = _VERDICTS if by is None else _VERDICTS.where(verdicts.c.model == by)
        query = query.order_by(*verdicts.primary_key).execution_options(yield_per=2000)
        return (Verdict(*row) for row in self._connection.execute(query, {"desk": self._desk}))

    def add(self, given: Sequence[Verdict]) -> None:
        """Each replaces any on the same question, but a model's never replaces an editor's."""
        before = self.naming({each.one for each in given})
        corrected = {each.question for each in before if each.model == EDITOR}
        given = [each for each in given if each.model == EDITOR or each.question not in corrected]
        same = [
            {"desk": self._desk, "level": each.level, "one": one, "other": other}
            for each in given
            for one, other in ((each.one, each.other), (each.other, each.one))
        ]
        statements.delete(self._connection, verdicts, same)
        rows = [{"desk": self._desk, **verdict._asdict()} for verdict in given]
        statements.insert(self._connection, verdicts, rows)
        named = sorted({id_ for verdict in given for id_ in (verdict.one, verdict.other)})
        marks = [{"desk": self._desk, "id": id_, "judged": True} for id_ in named]
        statements.update(self._connection, items, marks, "desk", "id")

    def forget(self, ids: Collection[str]) -> None:
        """A verdict was on two items' words, so it goes when either is edited or deleted."""
        for end in "one", "other":
            rows = [{"desk": self._desk, end: id_} for id_ in sorted(ids)]
            statements.delete(self._connection, verdicts, rows)
