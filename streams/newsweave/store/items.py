"""One desk's items, within a transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from newsweave.admission import Admitted, Known, Version
from newsweave.enriching import arrival
from newsweave.keys import key
from newsweave.linking.nodes import Arrival, Member
from newsweave.linking.reprints import CROWD, TRIED
from newsweave.records import Deletion, Item
from newsweave.search import index as search
from newsweave.stance.saved import RATED_BY, stamp
from newsweave.store import statements
from newsweave.store.schema import items, marks, old_versions, tombstones
from newsweave.store.statements import Row, for_each, where_in
from newsweave_models.linking.profiler import LEAD_CHARACTERS
from newsweave_models.linking.profiles import Profile

_FIELDS = [field.name for field in fields(Item)]
_values = attrgetter(*_FIELDS)

_MEMBERS = sa.select(
    *items.c["id", "event", "profile", "published", "kind", "outlet"],
    *items.c["substance", "repost_of", "reprint_of", "role", "stance"],
    sa.func.substr(items.c.title, 1, LEAD_CHARACTERS),
    sa.func.substr(items.c.text, 1, LEAD_CHARACTERS),
)
_ORIGINAL = items.c.reprint_of.is_(None)
_LATEST = (
    _MEMBERS.where(_ORIGINAL)
    .order_by(items.c.published.desc(), items.c.number.desc())
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_STARTERS = sa.select(items.c.id).where(items.c.reason["how"].as_string() == "started")
_WHOLE = items.select()
_VERSIONS = sa.select(*items.c["id", "version", "published", "updated"])
_OLD_VERSIONS = sa.select(*old_versions.c["id", "version"])
_TOMBSTONES = sa.select(tombstones.c.id)
_BEARERS = sa.select(marks.c.mark, marks.c.item).order_by(*marks.c)
_FIRST_BEARER = _BEARERS.limit(1)
_BEARERS_WITHIN = _BEARERS.add_columns(marks.c.time).where(
    marks.c.time.between(sa.bindparam("since"), sa.bindparam("until"))
)


@cache
def _in_desk(table: sa.Table, query: Any) -> Any:
    return query.where(table.c.desk == sa.bindparam("desk"))


def _member(row: Row) -> Member:
    id_, event, packed, time, kind, outlet, substance, repost, reprint, role, stance, *texts = row
    profile = Profile.unpack(packed)
    return Member(
        id_,
        profile,
        event,
        reason={},
        shares=[] if reprint else [(event, profile)],
        title=texts[0],
        lead=texts[1],
        time=time,
        post=kind == "post",
        outlet=outlet,
        substance=substance,
        repost_of=repost,
        reprint_of=reprint,
        role=role,
        sided=bool(stance),
        stored_in=event,
    )


def in_time_order(members: Iterable[Member]) -> list[Member]:
    return sorted(members, key=attrgetter("time", "id"))


class Items:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._desk = desk

    def _by_id(self, table: sa.Table, query: Any, ids: Iterable[str]) -> list[Row]:
        return where_in(self._connection, _in_desk(table, query), table.c.id, ids, desk=self._desk)

    def _by_original(self, query: Any, ids: Iterable[str]) -> list[Row]:
        column = items.c.reprint_of
        return where_in(self._connection, _in_desk(items, query), column, ids, desk=self._desk)

    def known(self, records: Sequence[Item | Deletion]) -> Known:
        ids = {record.id for record in records}
        posts = {each.repost_of for each in records if isinstance(each, Item) and each.repost_of}
        current = {id_: Version(*rest) for id_, *rest in self._by_id(items, _VERSIONS, ids)}
        old = self._by_id(old_versions, _OLD_VERSIONS, current)
        return Known(current, set(map(tuple, old)), self.deleted(ids | posts))

    def deleted(self, ids: Iterable[str]) -> set[str]:
        return {row.id for row in self._by_id(tombstones, _TOMBSTONES, ids)}

    def remember(self, admitted: Admitted) -> None:
        """Keep what is needed to ignore old versions and deleted items when they come again."""
        desk, connection = self._desk, self._connection
        retired = [{"desk": desk, "id": id_, "version": old} for id_, old in admitted.retired]
        deleted = [{"desk": desk, "id": id_} for id_ in admitted.deleted]
        statements.insert(connection, old_versions, retired)
        statements.insert(connection, tombstones, deleted)
        statements.delete(connection, old_versions, deleted)

    def members(self, ids: Iterable[str]) -> dict[str, Member]:
        return {row.id: _member(row) for row in self._by_id(items, _MEMBERS, ids)}

    def of_events(self, events: Iterable[str]) -> list[Member]:
        rows = where_in(self._connection, _MEMBERS, items.c.event, events)
        return in_time_order(map(_member, rows))

    def reprints_of(self, ids: Iterable[str]) -> list[Member]:
        return in_time_order(map(_member, self._by_original(_MEMBERS, ids)))

    def starters(self, events: Iterable[str]) -> set[str]:
        return {row.id for row in where_in(self._connection, _STARTERS, items.c.event, events)}

    def latest(self, events: Iterable[str], limit: int) -> list[Member]:
        """The last originals of each event."""
        rows = for_each(self._connection, _LATEST, items.c.event, events, limit=limit)
        return in_time_order(map(_member, rows))

    def retweets_of(self, posts: Iterable[str]) -> set[str]:
        wanted = [_retweet_mark(self._desk, id_) for id_ in posts]
        rows = where_in(self._connection, _BEARERS, marks.c.mark, wanted)
        return {row.item for row in rows}

    def posts(self, ids: set[str]) -> dict[str, Member]:
        """Each of these that is stored, or else its first retweet."""
        found = self.members(ids)
        absent = {_retweet_mark(self._desk, id_): id_ for id_ in ids - found.keys()}
        rows = for_each(self._connection, _FIRST_BEARER, marks.c.mark, absent)
        retweeted = {id_: absent[mark] for mark, id_ in rows}
        stand_ins = self.members(retweeted)
        return found | {retweeted[id_]: one for id_, one in stand_ins.items()}

    def bearing(self, wanted: Iterable[int], since: int, until: int) -> dict[int, list[Member]]:
        """The last stored items that have each mark, oldest first. A crowded mark is thinned."""
        borne = defaultdict(list)
        for row in where_in(
            self._connection, _BEARERS_WITHIN, marks.c.mark, wanted, since=since, until=until
        ):
            borne[row.mark].append(row)
        stale = [row._mapping for its in borne.values() if len(its) > CROWD for row in its[:-TRIED]]
        statements.delete(self._connection, marks, stale)
        last = {mark: [row.item for row in its[-TRIED:]] for mark, its in borne.items()}
        members = self.members(id_ for ids in last.values() for id_ in ids)
        return {mark: [members[id_] for id_ in ids if id_ in members] for mark, ids in last.items()}

    def take_out(self, ids: Iterable[str]) -> list[Arrival]:
        """Remove items and their reprints, and return them as if they were arriving again."""
        rows = {row.id: row for row in self._by_id(items, _WHOLE, ids)}
        copies = sorted(self._by_original(_WHOLE, rows), key=attrgetter("id"))
        rows |= {row.id: row for row in copies}
        taken = []
        for row in rows.values():
            item = Item(**{name: getattr(row, name) for name in _FIELDS})
            item.stance = None if row.rated else item.stance
            one = arrival(item, Profile.unpack(row.profile), row.substance)
            one.home = one.stored_in = row.event
            one.reprint_of = row.reprint_of
            taken.append(one)
        keys = [{"desk": self._desk, "id": one.id} for one in taken]
        search.remove(self._connection, [row._mapping for row in rows.values()])
        statements.delete(self._connection, items, keys)
        statements.delete(self._connection, marks, _mark_rows(taken))
        return taken

    def mark_sides(self, arrivals: Sequence[Arrival]) -> None:
        """By the stances that they will be stored with."""
        rows = [{name: getattr(one.item, name) for name in RATED_BY} for one in arrivals]
        stamp(self._connection, self._desk, rows)
        for one, row in zip(arrivals, rows, strict=True):
            one.sided = bool(row["stance"])

    def add(self, arrivals: Sequence[Arrival]) -> None:
        rows = [
            dict(
                zip(_FIELDS, _values(one.item), strict=True),
                event=one.home,
                role=one.role,
                substance=one.substance,
                outlet=one.outlet,
                reprint_of=one.reprint_of,
                reason=one.reason,
                profile=one.profile.pack(),
            )
            for one in arrivals
        ]
        stamp(self._connection, self._desk, rows)
        statements.insert(self._connection, items, rows)
        for row, one in zip(rows, arrivals, strict=True):
            row["searched"] = one.searched
        search.add(self._connection, self._desk, rows)
        statements.insert(self._connection, marks, _mark_rows(arrivals))

    def save(self, members: Iterable[Member]) -> None:
        rows = [
            {"desk": self._desk, "id": one.id, "event": one.home, "role": one.role}
            | ({"reason": one.reason} if one.reason else {})
            for one in members
        ]
        statements.update(self._connection, items, rows, "desk", "id")

    def repoint(self, members: Iterable[Member]) -> None:
        """Save what each is now a reprint of, if anything."""
        rows = [{"desk": self._desk, "id": one.id, "reprint_of": one.reprint_of} for one in members]
        statements.update(self._connection, items, rows, "desk", "id")


def _retweet_mark(desk: str, post: str) -> int:
    return key(desk, "retweet", post)


def _mark_rows(arrivals: Sequence[Arrival]) -> list[dict[str, Any]]:
    borne = [(mark, one) for one in arrivals for mark in one.marks]
    borne += [(_retweet_mark(o.item.desk, o.repost_of), o) for o in arrivals if o.repost_of]
    return [{"mark": mark, "time": one.time, "item": one.id} for mark, one in borne]


def after(desk: str, number: int) -> tuple[sa.ColumnElement[bool], ...]:
    # Given the bare column, the planner would read the whole desk through its index.
    return items.c.number > number, items.c.desk + "" == desk


def count_after(connection: sa.Connection, desk: str, number: int) -> tuple[int, int]:
    """How many items were stored after the one with this number, and the last one's number."""
    newer = sa.select(sa.func.count(), sa.func.max(items.c.number)).where(*after(desk, number))
    count, last = connection.execute(newer).one()
    return count, last or number
