"""Followed topics. Each keeps its timeline in the store, and its changes go into the log."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

import sqlalchemy as sa

from newsweave.errors import InputError, NotFoundError
from newsweave.keys import group_id
from newsweave.monitoring import metrics
from newsweave.store.database import Store
from newsweave.store.log import PROMPTED, Log
from newsweave.store.schema import desks
from newsweave.store.statements import Row
from newsweave.store.topics import Topics, cited_by, update
from newsweave.store.views import View, Views
from newsweave.topics.making import Gathered, Made, Timelines
from newsweave.topics.request import TimelineRequest

MOST_TOPICS = 200
MOST_SENTENCES = 500
"""Each update carries the whole timeline."""
REST_SECONDS = 2
WRITTEN_REST_SECONDS = 60
REST_A_SECOND = 9
"""So following takes a tenth of a core at most, however busy the topics are."""


def id_of(desk: str, request: TimelineRequest) -> str:
    return group_id("topic", desk, request.saved())


def follow(store: Store, timelines: Timelines, desk: str, request: TimelineRequest) -> View:
    """A topic that is already followed in this very way keeps its id."""
    if (request.dates or 1) * (request.sentences or 1) > MOST_SENTENCES:
        raise InputError(f"a followed timeline may have {MOST_SENTENCES} sentences at most")
    id_, gathered = id_of(desk, request), timelines.gather(desk, request)
    made = timelines.make(gathered)
    with store.writing() as connection:
        log, topics = Log(connection, desk), Topics(connection, desk)
        if not topics.get(id_):
            if len(topics.listed()) >= MOST_TOPICS:
                raise InputError(f"the desk follows {MOST_TOPICS} topics, which is the limit")
            topics.add(id_, gathered.subject.name, request.saved())
            _save(connection, log, id_, gathered, made, "created")
    return followed(store, desk, id_)


def unfollow(store: Store, desk: str, id_: str) -> None:
    with store.writing() as connection:
        log, topics = Log(connection, desk), Topics(connection, desk)
        topics.remove(_existing(topics, desk, id_).id)
        log.append(updates := [update("removed", id_)], None)
    metrics.count_updates(updates)


def listed(store: Store, desk: str) -> list[View]:
    with store.reading() as connection:
        return list(map(_shown, Topics(connection, desk).listed()))


def followed(store: Store, desk: str, id_: str) -> View:
    with store.reading() as connection:
        row, views = _existing(Topics(connection, desk), desk, id_), Views(connection, desk)
        timeline = {"matches": row.matches, "entries": row.entries}
        cited = views.citations(cited_by(row.entries))
        return _shown(row) | timeline | {"cited": cited, "seq": views.seq()}


def _existing(topics: Topics, desk: str, id_: str) -> Row:
    if id_.isascii() and id_.isalnum() and (row := topics.get(id_)):
        return row
    raise NotFoundError(f"the desk {desk} follows no topic with the id {id_}")


def _shown(row: Row) -> View:
    return {"id": row.id, "topic": row.name, **row.request}


def _save(
    connection: sa.Connection, log: Log, id_: str, gathered: Gathered, made: Made, change: str
) -> None:
    topics = Topics(connection, gathered.desk)
    if not (row := topics.get(id_)):
        return
    # An item may have been removed since it was read. A later round then starts afresh.
    drawn_on = cited_by(made.entries) | made.prompted
    if drawn_on - Views(connection, gathered.desk).citations(drawn_on).keys():
        made, digest = Made(row.entries, set()), None
        if change != "created":
            return
    else:
        digest = gathered.digest
    topics.save(id_, made.prompted, entries=made.entries, matches=gathered.matches, digest=digest)
    if change == "created" or made.entries != row.entries:
        updates = [update(change, id_, row.entries, made.entries) | {PROMPTED: made.prompted}]
        log.append(updates, None)
        metrics.count_updates(updates)


@dataclass(slots=True)
class _Round:
    seen: object = None
    """How the desk stood when it began."""
    left: list[str] = field(default_factory=list)
    rests_until: float = 0
    spent: float = 0


class Follower:
    """A chore. Whenever a desk has changed, it goes round its topics, one a step."""

    def __init__(self, store: Store, timelines: Timelines) -> None:
        self._store = store
        self._timelines = timelines
        self._rest = WRITTEN_REST_SECONDS if timelines.chat else REST_SECONDS
        self._rounds: defaultdict[str, _Round] = defaultdict(_Round)

    def __call__(self, desk: str) -> bool:
        round_ = self._rounds[desk]
        if not round_.left and time.monotonic() >= round_.rests_until:
            with self._store.reading() as connection:
                ids = [row.id for row in Topics(connection, desk).listed()]
                linked = connection.scalar(sa.select(desks.c.linked).where(desks.c.name == desk))
            if (linked, ids) != round_.seen:
                round_.seen, round_.left, round_.spent = (linked, ids), ids.copy(), 0
        if not round_.left:
            return False
        started = time.thread_time()
        try:
            self._refresh(desk, round_.left.pop())
        except Exception:
            # The other topics get their turn, and then this one is tried again.
            round_.seen = None
            raise
        finally:
            round_.spent += time.thread_time() - started
            round_.rests_until = time.monotonic() + max(self._rest, round_.spent * REST_A_SECOND)
        return bool(round_.left)

    def _refresh(self, desk: str, id_: str) -> None:
        with self._store.reading() as connection:
            row = Topics(connection, desk).get(id_)
        if not row:
            return
        gathered = self._timelines.gather(desk, TimelineRequest.of(row.request))
        if gathered.digest != row.digest:
            made = self._timelines.make(gathered)
            with self._store.writing() as connection:
                _save(connection, Log(connection, desk), id_, gathered, made, "updated")
