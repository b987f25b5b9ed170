"""An editor's corrections to one desk, each made in one transaction.

They need no model and no index, so any process that can write to the store can make them. The
linker's index follows from the update log at its next batch.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import sqlalchemy as sa

from newsweave.editing import rearranging
from newsweave.editing.examples import Examples
from newsweave.editing.names import checked
from newsweave.errors import ConflictError, InputError, NotFoundError
from newsweave.intake import Intake
from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Node
from newsweave.monitoring import metrics
from newsweave.store.database import Store
from newsweave.store.groups import Groups
from newsweave.store.items import Items
from newsweave.store.log import Log, Update
from newsweave.store.pins import PinnedItems
from newsweave.store.statements import Row
from newsweave.store.views import View, Views, wording
from newsweave.timelines.revision import revise
from newsweave.timelines.rows import Revision
from newsweave.timelines.updates import describe
from newsweave_models.linking.scorer import LEVELS, Level

_Part = TypeVar("_Part", bound=Node)
_PARTS: dict[Level, str] = {"event": "item", "story": "event"}


@contextmanager
def editing(store: Store, desk: str) -> Iterator["Editor"]:
    """Holds the desk's lock, and commits what was done, or none of it."""
    with store.writing() as connection:
        yield (editor := Editor(connection, desk))
    metrics.count_updates(editor.updates)


class Editor:
    """`level` is that of the group, whose parts are items or events. Each method says where
    things are now, and does no harm if it is called again."""

    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._log = Log(connection, desk)
        self._items = Items(connection, desk)
        self._groups = Groups(connection, desk, self._log.seq, self._items)
        self._pins = PinnedItems(connection, desk)
        self._views = Views(connection, desk)
        self.examples = Examples(connection, self._groups)
        self.updates: list[Update] = []

    def merge(self, level: Level, id_: str, into: str) -> View:
        source, target = self._group(level, id_), self._group(level, into)
        if id_ == into:
            raise InputError(f"the {level} {id_} cannot be merged into itself")
        return self._transfer(level, source, target, None)

    def split(self, level: Level, id_: str, parts: Collection[str]) -> View:
        source = self._group(level, id_)
        if not (found := self.parts(level, parts)):
            raise InputError(f"name at least one {_PARTS[level]} to split off")
        if strangers := [part for part in found.values() if part["home"] != source.id]:
            homes = {part["home"] for part in found.values()}
            retried = rearranging.reason("split", source)
            if len(homes) == 1 and any(part["reason"] == retried for part in strangers):
                return self._place(level, homes.pop(), source.id)
            raise ConflictError(
                f"the {_PARTS[level]} {strangers[0]['id']} is not in the {level} {source.id}, "
                f"but in {strangers[0]['home']}"
            )
        place = self._transfer(level, source, None, found)
        if place[level] == source.id:
            raise InputError(f"that is all of the {level} {source.id}, and some of it must stay")
        return place

    def move(self, level: Level, part: str, into: str | None, *, alone: bool = False) -> View:
        """To another group, or with None to one of its own. `alone` says nothing of the rest."""
        [found] = self.parts(level, [part]).values()
        target = None if into is None else self._group(level, into)
        source = self._group(level, found["home"])
        return self._transfer(level, source, target, [found["id"]], alone)

    def name(self, level: Level, id_: str, name: str | None) -> View:
        """None gives the headline back to the items."""
        id_ = self._group(level, id_).id
        self._name(level, id_, None if name is None else checked(name))
        return self._place(level, id_, None)

    def parts(self, level: Level, ids: Collection[str]) -> dict[str, View]:
        """Each with its `home`, under the id that it has now."""
        if level == "event":
            found = self._views.listed(list(ids))
            if missing := sorted(set(ids) - found.keys()):
                desk = self._views.desk
                raise NotFoundError(f"the desk {desk} has no item with the id {missing[0]}")
        else:
            found = self._views.events(list(ids))
            merged = [self._views.current("event", id_) for id_ in sorted(set(ids) - found.keys())]
            found |= self._views.events(merged)
        return {id_: part | {"home": part[level]} for id_, part in found.items()}

    def original(self, item: str) -> str:
        """The item itself, unless it is a reprint."""
        self.parts("event", [item])
        return self._items.members([item])[item].reprint_of or item

    def pin(self, level: Level, items: Collection[str], *, corrected: bool = True) -> None:
        """Keep these items in the event, or the story, that each is in."""
        self._pins.add(level, items, corrected=corrected)
        self._pins.mark({row.event for row in self._groups.whereabouts(items).values()})

    def _transfer(
        self,
        level: Level,
        source: Node,
        target: Node | None,
        chosen: Collection[str] | None,
        alone: bool = False,
    ) -> View:
        """Move some parts, or all, and pin what is then in either group."""
        home, linked = source.id, None
        if target is None or target.id != source.id:
            linked = (self._move_items if level == "event" else self._move_events)(
                source, target, chosen
            )
        if linked:
            home = (linked.events or linked.stories)[0].group.id
            self._apply(linked)
            if alone:
                self.examples.discard()
            self.examples.keep([change.group.id for change in linked.stories])
        if not alone:
            self.pin(level, self._items_of(level, {source.id, home}))
        merged = linked and linked.ended(level)
        return self._place(level, home, source.id if linked and not merged else None)

    def _move_items(
        self, source: Node, target: Node | None, chosen: Collection[str] | None
    ) -> Linked | None:
        going, staying = _parted(self._items.of_events([source.id]), chosen)
        staying = [one for one in staying if not one.reprint_of]
        if not staying and not target:
            return None
        if staying:
            self._items.repoint(rearranging.part_from_originals(going))
        going = [one for one in going if not one.reprint_of]
        self.examples.of_items(going, staying, target)
        return rearranging.move_items(self._groups, source, target, going, staying)

    def _move_events(
        self, source: Node, target: Node | None, chosen: Collection[str] | None
    ) -> Linked | None:
        events = rearranging.events_of(self._groups, [source.id])
        going, staying = _parted(list(events.values()), chosen)
        if not staying and not target:
            return None
        self.examples.of_events(going, staying, target)
        return rearranging.move_events(self._groups, source, target, going, staying)

    def _apply(self, linked: Linked) -> None:
        """As for a batch that the linker has placed. A group with no name takes its guest's."""
        names = [
            (level, into, self._row(level, group.id).name)
            for level in LEVELS
            for group, into in linked.ended(level)
            if into and not self._row(level, into).name
        ]
        self._publish(
            revise(self._items, self._groups, Intake([], [], []), linked, (), False), True
        )
        for level, into, name in names:
            if name:
                self._name(level, into, name)
        self._pins.mark(
            *([each.group.id for each in its] for its in (linked.events, linked.stories))
        )

    def _name(self, level: Level, id_: str, name: str | None) -> None:
        row, items = self._row(level, id_), self._items_of(level, [id_])
        if name == row.name:
            return
        renamed = {id_: Revision({"id": id_, "name": name}, row)}
        self._groups.save(level, [renamed[id_].columns])
        events, stories = (renamed, {}) if level == "event" else ({}, renamed)
        self._publish(list(describe(Linked.nothing(), {}, events, stories, ())), False)
        # The name is of these items, so it must not drift to others or be merged away.
        if name:
            self.pin(level, items, corrected=False)
        else:
            self._pins.remove(items, level=level, corrected=False)
            self._pins.mark(set(items.values()))

    def _publish(self, updates: list[Update], linked: bool) -> None:
        self._log.append(updates, None, linked=linked)
        self._groups.seq = self._log.seq
        self.updates += updates

    def _group(self, level: Level, id_: str) -> Node:
        id_ = self._views.current(level, id_)
        return self._groups.groups(level, [id_])[id_]

    def _row(self, level: Level, id_: str) -> Row:
        return self._groups.rows(level, [id_])[id_]

    def _items_of(self, level: Level, ids: Collection[str]) -> dict[str, str]:
        events = ids if level == "event" else [event.id for event in self._groups.events_of(ids)]
        return self._pins.in_events(events)

    def _place(self, level: Level, id_: str, left: str | None) -> View:
        row = self._row(level, id_)
        event, story = (id_, row.story) if level == "event" else (None, id_)
        headline = wording(row._mapping)["headline"]
        return {
            "story": story,
            "event": event,
            "headline": headline,
            "left": left,
            "seq": self._log.seq,
        }


def _parted(
    parts: Sequence[_Part], chosen: Collection[str] | None
) -> tuple[list[_Part], list[_Part]]:
    """Those that go, and those that stay."""
    going = {part.id for part in parts} if chosen is None else set(chosen)
    return [p for p in parts if p.id in going], [p for p in parts if p.id not in going]
