"""One desk's numbered log of updates, within a transaction."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from newsweave.keys import key
from newsweave.records import timestamp
from newsweave.store import statements
from newsweave.store.schema import desks, quotes, updates

Update = dict[str, Any]


class Log:
    def __init__(self, connection: sa.Connection, desk: str) -> None:
        """Take the desk's row lock. Numbers given out under it have no gaps."""
        self._connection = connection
        self._desk = desk
        query = sa.select(desks.c.seq, desks.c.clock).where(desks.c.name == desk).with_for_update()
        row = connection.execute(query).first()
        if row is None:
            connection.execute(desks.insert().values(name=desk, seq=0, clock=0))
        self.seq: int = row.seq if row else 0
        self._clock: int = row.clock if row else 0

    def append(self, batch: Sequence[Update], time: int | None) -> None:
        """Number the updates. Their time is that of the newest item so far, not the wall's."""
        self._clock = max(self._clock, time or 0)
        stamp, rows, quoted = timestamp(self._clock), [], []
        for update in batch:
            self.seq += 1
            body = {"desk": self._desk, "seq": self.seq, "time": stamp} | update
            rows.append({"desk": self._desk, "seq": self.seq, "body": orjson.dumps(body).decode()})
            quoted += [{"item": key(self._desk, id_), "seq": self.seq} for id_ in _quoted(update)]
        statements.insert(self._connection, updates, rows)
        statements.insert(self._connection, quotes, quoted)
        progress = {"name": self._desk, "seq": self.seq, "clock": self._clock}
        statements.update(self._connection, desks, [progress], "name")

    def forget(self, ids: Collection[str]) -> None:
        """Take these items' words out of past updates. Their ids stay, so the log still replays."""
        keys = [key(self._desk, id_) for id_ in ids]
        found = statements.where_in(self._connection, sa.select(quotes.c.seq), quotes.c.item, keys)
        query = updates.select().where(updates.c.desk == self._desk)
        rows = statements.where_in(self._connection, query, updates.c.seq, {r.seq for r in found})
        scrubbed = [
            {"desk": self._desk, "seq": row.seq, "body": _without(row.body, set(ids))}
            for row in rows
        ]
        statements.update(self._connection, updates, scrubbed, "desk", "seq")
        statements.delete(self._connection, quotes, [{"item": each} for each in keys])


def _quoted(update: Update) -> set[str]:
    sentences = [*update.get("summary", ()), *filter(None, [update.get("latest")])]
    return {*update.get("headline_items", ())[:1], *(each["items"][0] for each in sentences)}


def _without(body: str, ids: set[str]) -> str:
    update = orjson.loads(body)
    if ids.intersection(update["headline_items"][:1]):
        update |= {"headline": "", "headline_items": []}
    if update.get("latest") and update["latest"]["items"][0] in ids:
        update["latest"] = None
    update["summary"] = [each for each in update["summary"] if each["items"][0] not in ids]
    return orjson.dumps(update).decode()
