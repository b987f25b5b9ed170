"""Which of one desk's items an editor has pinned, within a transaction. See linking/pins.py."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import sqlalchemy as sa

from newsweave.linking.nodes import Member, Node
from newsweave.store import statements
from newsweave.store.schema import events, items, pins, stories
from newsweave.store.statements import Row, where_in
from newsweave_models.linking.scorer import Level

_PINS = sa.select(pins).where(pins.c.desk == sa.bindparam("desk"))
_ITEMS = sa.select(*items.c["id", "event"])
_EVENTS = sa.select(*events.c["id", "story", "name", "held", "pinned"]).where(events.c.live)
_PINNED = sa.select(events.c.story).where(events.c.live, events.c.pinned)
_NAMES = sa.select(*stories.c["id", "name"]).where(stories.c.live)


class PinnedItems:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._desk = desk

    def of(self, ids: Iterable[str]) -> list[Row]:
        return where_in(self._connection, _PINS, pins.c.item, ids, desk=self._desk)

    def attach(self, loose: Iterable[Member], homes: Mapping[str, Node]) -> None:
        """Give each pinned item the pins of its event. With no corrections, nothing is read."""
        if pinned := {id_: event.pins for id_, event in homes.items() if event.pins}:
            maybe = {one.id: one for one in loose if one.home in pinned}
            for row in self.of(maybe):
                maybe[row.item].pins = pinned[maybe[row.item].home or ""]

    def in_events(self, ids: Iterable[str]) -> dict[str, str]:
        """Every item of these events, pinned or not, with its event."""
        return dict(where_in(self._connection, _ITEMS, items.c.event, ids))

    def add(self, level: Level, ids: Collection[str], *, corrected: bool) -> None:
        """Without `corrected`, they are pinned only for as long as their group has a name."""
        done = {r.item for r in self.of(ids) if r.level == level and r.corrected >= corrected}
        row = {"desk": self._desk, "level": level, "corrected": corrected}
        statements.put(self._connection, pins, [row | {"item": i} for i in ids if i not in done])

    def hand_down(self, heirs: Mapping[str, Collection[str]]) -> None:
        """Pin each of these items as the others given with it are."""
        for heir, others in heirs.items():
            for level, corrected in {(row.level, row.corrected) for row in self.of(others)}:
                self.add(level, [heir], corrected=corrected)

    def remove(self, ids: Iterable[str], **only: object) -> None:
        rows = [{"desk": self._desk, "item": id_, **only} for id_ in sorted(ids)]
        statements.delete(self._connection, pins, rows)

    def mark(self, event_ids: Iterable[str], story_ids: Iterable[str] = ()) -> None:
        """Note what pins these events have, in their rows and their stories', for the linker."""
        connection = self._connection
        rows = where_in(connection, _EVENTS, events.c.id, event_ids)
        homes = self.in_events(row.id for row in rows)
        has = {(homes[row.item], row.level) for row in self.of(homes)}
        marks = []
        for row in rows:
            held, pinned = (row.id, "event") in has or bool(row.name), (row.id, "story") in has
            if (held, pinned) != (bool(row.held), bool(row.pinned)):
                marks.append({"id": row.id, "held": held, "pinned": pinned})
        statements.update(connection, events, marks, "id")

        above = {*story_ids, *(row.story for row in rows)}
        pinning = {row.story for row in where_in(connection, _PINNED, events.c.story, above)}
        rows = where_in(connection, _NAMES, stories.c.id, above)
        marks = [{"id": row.id, "held": row.id in pinning or bool(row.name)} for row in rows]
        statements.update(connection, stories, marks, "id")

    def corrected(self) -> Iterator[Row]:
        """Each item that a correction pins, with the groups that it is pinned to or else None."""
        pinned = (
            sa.func.max(sa.case((pins.c.level == level, group))).label(level)
            for level, group in (("event", events.c.id), ("story", events.c.story))
        )
        query = (
            sa.select(pins.c.item.label("id"), *pinned)
            .join(items, (items.c.desk == pins.c.desk) & (items.c.id == pins.c.item))
            .join(events, events.c.id == items.c.event)
            .where(pins.c.desk == self._desk, pins.c.corrected)
            .group_by(pins.c.item)
            .order_by(pins.c.item)
        )
        return iter(self._connection.execute(query.execution_options(yield_per=2000)))
