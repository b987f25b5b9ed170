"""One desk's readers and their clicks, within a transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.reading.mind import Impression
from newsweave.records import Click
from newsweave.store import statements
from newsweave.store.schema import clicks, deliveries, forgotten, readers
from newsweave.store.statements import where_in
from newsweave_models.ranking.reader import HISTORY, Reader, unpacked

_READERS = sa.select(*readers.c["id", "clicked", "passed"]).where(
    readers.c.desk == sa.bindparam("desk")
)
_DIGESTS = sa.select(clicks.c.digest)
_FORGOTTEN = forgotten.select()

VISITOR = "page-"
"""With hexadecimal digits after it, the id of a browser that reads the pages."""
MOST_VISITORS = 20_000
"""On a desk. Whoever may read can become any number of them."""
IDLE_VISITOR_SECONDS = 30 * 86_400


def lock_name(desk: str) -> str:
    """For `lock_desks`. Clicks have a lock of their own, so that they do not wait for linking."""
    return f"{desk}\nreaders"


def load(connection: sa.Connection, desk: str, ids: Iterable[str]) -> dict[str, Reader]:
    """Those that are stored."""
    return {
        id_: Reader(unpacked(clicked), unpacked(passed))
        for id_, clicked, passed in where_in(connection, _READERS, readers.c.id, ids, desk=desk)
    }


def save(connection: sa.Connection, desk: str, changed: Mapping[str, Reader]) -> None:
    rows = [
        {"desk": desk, "id": id_, "clicked": one.clicked.tobytes(), "passed": one.passed.tobytes()}
        | {"time": one.last_seen}
        for id_, one in changed.items()
    ]
    statements.put(connection, readers, rows)


def seat(connection: sa.Connection, desk: str, new: Collection[str], now: int) -> list[str]:
    """Those of some new visitors that the desk has room for. Only the long idle give way."""
    theirs = (readers.c.desk == desk) & readers.c.id.between(f"{VISITOR}0", f"{VISITOR}g")
    room = MOST_VISITORS - connection.execute(sa.select(sa.func.count()).where(theirs)).scalar_one()
    if room < len(new):
        idle = sa.select(readers.c.id).where(theirs, readers.c.time < now - IDLE_VISITOR_SECONDS)
        leaving = connection.scalars(idle.order_by(readers.c.time).limit(len(new) - room)).all()
        drop(connection, desk, leaving)
        room += len(leaving)
    return sorted(new)[: max(room, 0)]


def drop(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    statements.delete(connection, readers, [{"desk": desk, "id": id_} for id_ in ids])
    statements.delete(connection, deliveries, [{"desk": desk, "reader": id_} for id_ in ids])


def has_clicks(connection: sa.Connection, desk: str, reader: str) -> bool:
    """Clicks that are not shared are never stored as such."""
    theirs = sa.exists().where(clicks.c.desk == desk, clicks.c.reader == reader)
    return bool(connection.scalar(sa.select(theirs)))


def admit(connection: sa.Connection, desk: str, batch: Sequence[Click]) -> list[Click]:
    """Store and return those that were not seen before, and that no deletion covers."""
    fresh: dict[int, Click] = {}
    for click in batch:
        fresh.setdefault(_digest(click), click)
    for (digest,) in where_in(connection, _DIGESTS, clicks.c.digest, fresh):
        del fresh[digest]
    if since := deleted(connection, desk, {click.reader for click in fresh.values()}):
        theirs = {digest for digest, click in fresh.items() if click.reader in since}
        old = {row.digest for row in where_in(connection, _FORGOTTEN, forgotten.c.digest, theirs)}
        for digest in theirs:
            if digest in old or fresh[digest].time < since[fresh[digest].reader]:
                del fresh[digest]
    ordered = sorted(fresh.items(), key=lambda pair: pair[1].time)
    rows = [
        {
            "desk": desk,
            "reader": click.reader,
            "digest": digest,
            "time": click.time,
            "dated": click.dated and not click.id,
            "clicked": click.clicked,
            "shown": click.shown,
        }
        for digest, click in ordered
    ]
    statements.insert(connection, clicks, rows)
    return [click for _, click in ordered]


def _digest(click: Click) -> int:
    """A producer that tries again may stamp a new time, which its id then sees through."""
    when = click.time if click.dated and not click.id else None
    return key("click", click.desk, click.reader, click.id, when, *click.clicked, "", *click.shown)


def deleted(connection: sa.Connection, desk: str, ids: Collection[str]) -> dict[str, int]:
    """Those that were ever deleted, each with the time of that."""
    hashed = {key("reader", desk, id_): id_ for id_ in ids}
    rows = where_in(connection, _FORGOTTEN, forgotten.c.digest, hashed)
    return {hashed[digest]: time for digest, time in rows}


def forget(connection: sa.Connection, desk: str, reader: str, now: int) -> None:
    """Leave only hashes, by which the same clicks are known if they come again."""
    theirs = (clicks.c.desk == desk) & (clicks.c.reader == reader)
    undatable = _DIGESTS.where(theirs, ~clicks.c.dated | (clicks.c.time >= now))
    digests = [key("reader", desk, reader), *connection.scalars(undatable)]
    statements.put(connection, forgotten, [{"digest": each, "time": now} for each in digests])
    connection.execute(clicks.delete().where(theirs))
    drop(connection, desk, [reader])


def impressions(connection: sa.Connection, desk: str) -> Iterator[Impression]:
    """The stored clicks in time order, each with the reader's latest clicks before it."""
    query = sa.select(*clicks.c["number", "reader", "time", "clicked", "shown"])
    query = query.where(clicks.c.desk == desk).order_by(clicks.c.time, clicks.c.number)
    histories: defaultdict[str, list[str]] = defaultdict(list)
    for row in connection.execute(query.execution_options(yield_per=2000)):
        history, shown = histories[row.reader], row.shown or row.clicked
        labels = [id_ in row.clicked for id_ in shown]
        yield Impression(str(row.number), row.reader, row.time, history, shown, labels)
        new = [id_ for id_ in row.clicked if id_ not in history]
        histories[row.reader] = (history + new)[-HISTORY:]
