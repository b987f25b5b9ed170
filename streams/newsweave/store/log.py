"""One desk's numbered log of updates, within a transaction."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from newsweave.keys import key
from newsweave.records import timestamp
from newsweave.store import statements, topics
from newsweave.store.locks import lock_desks
from newsweave.store.schema import desks, quotes, updates
from newsweave.watchlists.tagging import Tagger

Update = dict[str, Any]
PROMPTED = "prompted"
"""An update's field for the items that its written text was made from. It is not published."""

_PROGRESS = sa.select(*desks.c["seq", "clock", "linked"]).where(
    desks.c.name == sa.bindparam("desk")
)
_TRIMMED = sa.select(desks.c.trimmed).where(desks.c.name == sa.bindparam("desk"))
_QUOTING = sa.select(quotes.c.seq)
_UPDATES = sa.select(*updates.c["seq", "body"]).where(updates.c.desk == sa.bindparam("desk"))


def last_linked(connection: sa.Connection, desk: str) -> int:
    row = connection.execute(_PROGRESS, {"desk": desk}).first()
    return row.linked if row else 0


def trimmed(connection: sa.Connection, desk: str) -> int:
    """The last update that retention has removed."""
    return connection.scalar(_TRIMMED, {"desk": desk}) or 0


def of_events_after(connection: sa.Connection, desk: str, seq: int) -> Iterator[Update]:
    """The later updates that are about an event."""
    query = _UPDATES.where(updates.c.seq > seq).execution_options(yield_per=2000)
    rows = connection.execute(query, {"desk": desk})
    return (update for _, body in rows if (update := orjson.loads(body))["event"])


def events_after(connection: sa.Connection, desk: str, seq: int) -> set[str]:
    return {update["event"] for update in of_events_after(connection, desk, seq)}


class Log:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        """Take the desk's lock. Numbers given out under it have no gaps."""
        lock_desks(connection, [desk])
        self._connection = connection
        self._desk = desk
        self.tagger = Tagger(connection, desk)
        row = connection.execute(_PROGRESS, {"desk": desk}).first()
        if row is None:
            connection.execute(desks.insert().values(name=desk, seq=0, clock=0, linked=0))
        self.seq: int = row.seq if row else 0
        self._clock: int = row.clock if row else 0
        self.linked: int = row.linked if row else 0
        """The last update that linking wrote. Those after it changed only words."""

    def append(self, batch: Sequence[Update], time: int | None, *, linked: bool = False) -> None:
        """Number the updates. Their time is that of the newest item so far, not the wall's."""
        self._clock = max(self._clock, time or 0)
        stamp, rows, quoted = timestamp(self._clock), [], []
        for update in self.tagger.follow(batch):
            self.seq += 1
            body = {"desk": self._desk, "seq": self.seq, "time": stamp} | update
            body.pop(PROMPTED, None)
            rows.append({"desk": self._desk, "seq": self.seq, "body": orjson.dumps(body).decode()})
            quoted += [{"item": key(self._desk, id_), "seq": self.seq} for id_ in _quoted(update)]
        statements.insert(self._connection, updates, rows)
        statements.insert(self._connection, quotes, quoted)
        if linked:
            self.linked = self.seq
        progress = {"seq": self.seq, "clock": self._clock, "linked": self.linked}
        statements.update(self._connection, desks, [{"name": self._desk, **progress}], "name")

    def trimmed(self) -> int:
        return trimmed(self._connection, self._desk)

    def events_after(self, seq: int) -> set[str]:
        return events_after(self._connection, self._desk, seq)

    def forget(self, ids: Collection[str]) -> None:
        """Take these items' words out of past updates. Their ids stay, so the log still replays."""
        keys = [key(self._desk, id_) for id_ in ids]
        seqs = [r.seq for r in statements.where_in(self._connection, _QUOTING, quotes.c.item, keys)]
        rows = statements.where_in(self._connection, _UPDATES, updates.c.seq, seqs, desk=self._desk)
        scrubbed = [
            {"desk": self._desk, "seq": row.seq, "body": _without(row.body, set(ids))}
            for row in rows
        ]
        statements.update(self._connection, updates, scrubbed, "desk", "seq")
        statements.delete(self._connection, quotes, [{"item": each} for each in keys])


def _quoted(update: Update) -> set[str]:
    if "entries" in update:
        return topics.cited_by(update["entries"]).union(update.get(PROMPTED, ()))
    if "headline" not in update:
        return set()
    sentences = [*update["summary"], *filter(None, [update["latest"]])]
    return {
        *update["headline_items"][:1],
        *(each["items"][0] for each in sentences),
        *update.get(PROMPTED, ()),
        *(id_ for dispute in update["disputes"] for id_ in _disputing(dispute)),
    }


def _disputing(dispute: dict[str, Any]) -> set[str]:
    return {id_ for figure in dispute["figures"] for id_ in figure["items"]}


def _without(body: str, ids: set[str]) -> str:
    """All that a model wrote goes: it may have drawn on an item that it does not cite."""
    update = orjson.loads(body)
    if "entries" in update:
        return orjson.dumps(update | {"entries": topics.without(update["entries"], ids)}).decode()
    # The updates of the first release have neither of the fields `written` and `disputes`.
    if written := update.get("written", ()):
        update["written"] = []
    if update.get("disputes"):
        update["disputes"] = [each for each in update["disputes"] if not ids & _disputing(each)]
    if "headline" in written or ids.intersection(update["headline_items"][:1]):
        update |= {"headline": "", "headline_items": []}
    if "latest" in written or (update["latest"] and update["latest"]["items"][0] in ids):
        update["latest"] = None
    summary = () if "summary" in written else update["summary"]
    update["summary"] = [each for each in summary if each["items"][0] not in ids]
    return orjson.dumps(update).decode()
