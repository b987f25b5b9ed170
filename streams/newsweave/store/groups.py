"""One desk's events and stories, within a transaction."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from newsweave.linking.nodes import Node, Pins
from newsweave.store import statements
from newsweave.store.items import Items
from newsweave.store.pins import PinnedItems
from newsweave.store.schema import events, items, stories, story_pasts
from newsweave.store.statements import Row, for_each, where_in
from newsweave.store.verdicts import Verdicts
from newsweave.store.views import WORDED
from newsweave_models.linking.profiles import Profile
from newsweave_models.linking.scorer import Level

EVENTS_A_PAGE = 2000

_TABLES = {"event": events, "story": stories}
_NODES = {
    "event": sa.select(*events.c["id", "profile", "reviewed", "story", "held", "pinned"]).where(
        events.c.live
    ),
    "story": sa.select(
        *stories.c["id", "profile", "reviewed"], sa.null(), sa.false(), stories.c.held
    ).where(stories.c.live),
}
_SHOWN = ("id", "first", "last", "size", "sources", *WORDED, "told", "priority")
_ROWS = {
    "event": sa.select(*events.c[(*_SHOWN, "story", "reason", "outlets", "notes", "figures")]),
    "story": sa.select(*stories.c[_SHOWN]),
}
_WORDS = sa.select(*events.c[("id", "first", "figures", *WORDED)])
_WHEREABOUTS = (
    sa.select(*items.c["id", "version", "event", "source"], events.c.story)
    .outerjoin(events, events.c.id == items.c.event)
    .where(items.c.desk == sa.bindparam("desk"))
)
_SIZES = sa.select(*events.c["id", "story", "first", "last", "size", "sources", "outlets"]).where(
    events.c.live
)
_PASTS = story_pasts.select()
_SINCE_PAST = _SIZES.join_from(
    story_pasts,
    events,
    (events.c.story == story_pasts.c.story) & (events.c.last >= story_pasts.c.until),
)
_IN_DESK = events.c.desk == sa.bindparam("desk")
_DUE = sa.select(events.c.id).where(_IN_DESK, events.c.due == sa.true())
_LATEST = (
    sa.select(*events.c["id", "last"])
    .where(events.c.live)
    .order_by(events.c.last.desc(), events.c.id.desc())
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_BEFORE = _LATEST.where(_IN_DESK, events.c.last <= sa.bindparam("time"))
_BACK = (
    sa.select(events.c.last)
    .where(_IN_DESK, events.c.last <= sa.bindparam("time"))
    .order_by(events.c.last.desc())
    .offset(sa.bindparam("skip", type_=sa.Integer))
    .limit(1)
)


def _node(row: Row) -> Node:
    id_, packed, reviewed, home, held, pinned = row
    pins = (
        Pins(id_ if held else None, (home or id_) if pinned else None) if held or pinned else None
    )
    profile = Profile.unpack(packed)
    return Node(id_, profile, home, {}, [(home, profile)] if home else [], reviewed, pins)


class Groups:
    """The linker's archive, and where its results are written."""

    def __init__(self, connection: sa.Connection, desk: str, seq: int, items: Items) -> None:
        self._connection = connection
        self.desk = desk
        self.seq = seq
        self.items = items.members
        self.latest_items = items.latest
        verdicts = Verdicts(connection, desk)
        self.bonds, self.bonds_from = verdicts.bonds, verdicts.bonds_from
        self.attach_pins = PinnedItems(connection, desk).attach

    def groups(self, level: Level, ids: Iterable[str]) -> dict[str, Node]:
        rows = where_in(self._connection, _NODES[level], _TABLES[level].c.id, ids)
        return {node.id: node for node in sorted(map(_node, rows), key=lambda node: node.id)}

    def events_ending(self, span: tuple[int, int] | None) -> Iterator[list[Node]]:
        query = _NODES["event"].where(_IN_DESK).order_by(events.c.last, events.c.id)
        if span:
            query = query.where(events.c.last >= span[0], events.c.last < span[1])
        rows = self._connection.execute(
            query.execution_options(yield_per=EVENTS_A_PAGE), {"desk": self.desk}
        )
        for some in rows.partitions():
            yield list(map(_node, some))

    def events_due(self) -> list[str]:
        return list(self._connection.scalars(_DUE, {"desk": self.desk}))

    def events_before(self, time: int, limit: int) -> list[str]:
        wanted = {"desk": self.desk, "time": time, "limit": limit}
        return list(self._connection.scalars(_BEFORE, wanted))

    def time_back(self, time: int, events: int) -> float:
        found = self._connection.scalar(_BACK, {"desk": self.desk, "time": time, "skip": events})
        return -math.inf if found is None else int(found)

    def latest_events(
        self, stories: Iterable[str], limit: int, since: float = -math.inf
    ) -> list[str]:
        rows = for_each(self._connection, _LATEST, events.c.story, stories, limit=limit)
        return [row.id for row in rows if row.last >= since]

    def rows(self, level: Level, ids: Iterable[str]) -> dict[str, Row]:
        """What readers see of some groups, with all that is needed to revise it."""
        rows = where_in(self._connection, _ROWS[level], _TABLES[level].c.id, ids)
        return {row.id: row for row in rows}

    def words_of(self, ids: Iterable[str]) -> dict[str, Row]:
        return {row.id: row for row in where_in(self._connection, _WORDS, events.c.id, ids)}

    def whereabouts(self, ids: Iterable[str]) -> dict[str, Row]:
        """The version, event, story and source of each of these items that is still stored."""
        rows = where_in(self._connection, _WHEREABOUTS, items.c.id, ids, desk=self.desk)
        return {row.id: row for row in rows}

    def to_write(self, level: Level, limit: int) -> list[Row]:
        """The groups that most need a language model."""
        table = _TABLES[level]
        query = _ROWS[level].where(table.c.desk == self.desk, table.c.priority.is_not(None))
        return list(self._connection.execute(query.order_by(table.c.priority.desc()).limit(limit)))

    def failed(self, level: Level) -> list[Row]:
        """The groups that a model was asked about in vain."""
        its = _TABLES[level].c
        asked = its.told.is_not(None) & its.written.is_(None) & its.priority.is_(None)
        return list(self._connection.execute(_ROWS[level].where(its.desk == self.desk, asked)))

    def events_after(self, id_: str, limit: int) -> list[str]:
        query = sa.select(events.c.id).where(_IN_DESK, events.c.live, events.c.id > id_)
        query = query.order_by(events.c.id).limit(limit)
        return list(self._connection.scalars(query, {"desk": self.desk}))

    def events_of(self, story_ids: Iterable[str]) -> list[Row]:
        return where_in(self._connection, _SIZES, events.c.story, story_ids)

    def pasts(self, story_ids: Iterable[str]) -> dict[str, Row]:
        rows = where_in(self._connection, _PASTS, story_pasts.c.story, story_ids)
        return {row.story: row for row in rows}

    def events_since_past(self, story_ids: Iterable[str]) -> list[Row]:
        return where_in(self._connection, _SINCE_PAST, story_pasts.c.story, story_ids)

    def save_pasts(self, rows: list[dict[str, Any]]) -> None:
        statements.put(self._connection, story_pasts, rows)

    def drop_pasts(self, story_ids: Iterable[str]) -> None:
        statements.delete(self._connection, story_pasts, [{"story": id_} for id_ in story_ids])

    def sizes(self, event_ids: Iterable[str]) -> list[Row]:
        return where_in(self._connection, _SIZES, events.c.id, event_ids)

    def add(self, level: Level, rows: list[dict[str, Any]]) -> None:
        complete = [{"desk": self.desk, "live": True, **row} for row in rows]
        statements.insert(self._connection, _TABLES[level], complete)

    def save(self, level: Level, rows: list[dict[str, Any]]) -> None:
        statements.update(self._connection, _TABLES[level], rows, "id")

    def end(self, level: Level, ended: Iterable[tuple[Node, str | None]]) -> None:
        """Keep only the id of each group, and the id that it was merged into if there is one."""
        table = _TABLES[level]
        blank: dict[str, Any] = {column.name: None for column in table.c if column.nullable}
        blank |= {"live": False, "size": 0, "sources": 0}
        blank |= {"due": False} if level == "event" else {}
        rows = [
            blank | {"id": node.id, "merged_into": into, "reason": node.reason or None}
            for node, into in ended
        ]
        self.save(level, rows)
        if level == "story":
            self.drop_pasts(str(row["id"]) for row in rows)
