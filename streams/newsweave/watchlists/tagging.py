"""Keeps one desk's tags in step with its items and stories, inside the writer's transaction."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from newsweave.records import Item
from newsweave.store import statements
from newsweave.store.schema import alerts, events, items, story_tags, tags, targets
from newsweave.store.statements import where_in
from newsweave.store.tags import TAGGED, in_story, is_tagged
from newsweave.watchlists.matching import Matcher
from newsweave.watchlists.saved import Watchlists

Update = dict[str, Any]

_REMEMBERED_DESKS = 100
_TAGS = sa.select(tags)
_STORY_TAGS = sa.select(*story_tags.c["story", "watchlist"])
_OF_ITEMS = sa.select(events.c.story, tags.c.watchlist).select_from(TAGGED)
_OF_EVENTS = sa.select(events.c.id, events.c.story, tags.c.watchlist).select_from(
    events.join(items, items.c.event == events.c.id).join(tags, tags.c.item == items.c.id)
)
_STORIES = (
    sa.select(items.c.id, events.c.story)
    .join_from(items, events, events.c.id == items.c.event)
    .where(items.c.desk == sa.bindparam("desk"))
)
_STILL = sa.select(
    sa.exists().where(in_story(sa.bindparam("story")), is_tagged(sa.bindparam("watchlist")))
)
_WITH_TARGETS = sa.select(targets.c.watchlist)
_ALERTS = sa.select(alerts, targets.c.watchlist).join(targets, targets.c.id == alerts.c.target)

_matchers: dict[str, tuple[object, Matcher]] = {}


class Tagger:
    """For a desk with no watchlist, making one is the only work."""

    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self._connection = connection
        self._saved = Watchlists(connection, desk)
        self._lists = {row.key: row for row in self._saved.listed()}
        self._gained: set[str] = set()
        self._lost: set[tuple[str, int]] = set()

    def tag(self, arrived: Collection[Item], replaced: Collection[str]) -> None:
        """`replaced` are the stored ids that were edited or deleted."""
        if not self._lists:
            return
        connection, matcher, now = self._connection, self._matcher(), time.time()
        old = {(r.item, r.watchlist): r for r in self._own(_TAGS, tags.c.item, replaced)}
        alerting = {r.watchlist for r in self._own(_WITH_TARGETS, targets.c.watchlist, self._lists)}
        rows = []
        for item in arrived:
            for key in matcher.match(item.title, item.text):
                # An edit of an item that matched already is no news.
                was = old.pop((item.id, key), None)
                seen, fresh = (was.seen, was.fresh) if was else (now, key in alerting)
                row = {"item": item.id, "watchlist": key, "published": item.published}
                rows.append(row | {"seen": seen, "fresh": fresh})
                self._gained.add(item.id)
        statements.put(connection, tags, rows)
        statements.delete(connection, tags, [{"item": id_, "watchlist": key} for id_, key in old])
        self._lost.update(old)

    def follow(self, updates: Sequence[Update]) -> Sequence[Update]:
        """Retag the stories that changed, and name in each update the watchlists it concerns."""
        if not self._lists:
            return updates
        stories = {story for update in updates for story in _stories_of(update)}
        came_from = {u["event"]: u["from_story"] for u in updates if "from_story" in u}
        moved = set(self._own(_OF_EVENTS, events.c.id, came_from))
        # Only a story that lost a tagged item is searched for another.
        shaken = self._losses(updates) | {(came_from[row.id], row.watchlist) for row in moved}
        before = self._pairs(_STORY_TAGS, story_tags.c.story, stories | {s for s, _ in shaken})
        gained = self._gains(updates) | {(row.story, row.watchlist) for row in moved}
        lost = {pair for pair in (before - gained) & shaken if not self._still(*pair)}
        keep_story_tags(self._connection, gained - before)
        statements.delete(self._connection, story_tags, _rows(lost))
        self._hand_down_alerts(updates, (before | gained) - lost)

        # A subscriber also gets the update by which a story stops matching.
        names = defaultdict(set)
        for story, key in before | gained:
            names[story].add(self._lists[key].name)
        marks = (sorted({n for story in _stories_of(u) for n in names[story]}) for u in updates)
        return [u | {"watchlists": m} if m else u for u, m in zip(updates, marks, strict=True)]

    def _matcher(self) -> Matcher:
        desk, version = self._saved.desk, [(key, row.digest) for key, row in self._lists.items()]
        known = _matchers.get(desk)
        if not known or known[0] != version:
            definitions = {k: self._saved.definition(row.name) for k, row in self._lists.items()}
            known = version, Matcher(desk, {k: each.clauses() for k, each in definitions.items()})
            if len(_matchers) >= _REMEMBERED_DESKS:
                _matchers.clear()
            _matchers[desk] = known
        return known[1]

    def _own(self, query: Any, column: Any, values: Iterable[Any]) -> list[statements.Row]:
        """An item of another desk may have the same id."""
        rows = where_in(self._connection, query, column, values, desk=self._saved.desk)
        return [row for row in rows if row.watchlist in self._lists]

    def _pairs(self, query: Any, column: Any, values: Iterable[str]) -> set[tuple[str, int]]:
        return {(row.story, row.watchlist) for row in self._own(query, column, values)}

    def _gains(self, updates: Sequence[Update]) -> set[tuple[str, int]]:
        joined = self._gained.union(*(update.get("items_added", ()) for update in updates))
        return self._pairs(_OF_ITEMS, tags.c.item, joined)

    def _losses(self, updates: Sequence[Update]) -> set[tuple[str, int]]:
        """The story and watchlist of each tag that was dropped, or whose item left its event."""
        untagged = {id_ for id_, _ in self._lost}
        edited = where_in(self._connection, _STORIES, items.c.id, untagged, desk=self._saved.desk)
        left = {id_: u["story"] for u in updates for id_ in u.get("items_removed", ())}
        were_in = dict(edited) | left
        taken = {(row.item, row.watchlist) for row in self._own(_TAGS, tags.c.item, left)}
        return {(were_in[id_], key) for id_, key in taken | self._lost if id_ in were_in}

    def _still(self, story: str, watchlist: int) -> bool:
        return bool(self._connection.scalar(_STILL, {"story": story, "watchlist": watchlist}))

    def _hand_down_alerts(self, updates: Sequence[Update], tagged: set[tuple[str, int]]) -> None:
        """What a target knows of a story, it knows of what the story merges or splits into."""
        moves = [u for u in updates if u["type"] in ("story.merged", "story.split")]
        known: defaultdict[str, dict[tuple[str, int, str], bool]] = defaultdict(dict)
        for row in self._own(_ALERTS, alerts.c.story, {s for u in moves for s in _stories_of(u)}):
            known[row.story][row.target, row.watchlist, row.kind] = row.owed
        merged = []
        for move in moves:
            story, into, whole = move["story"], move["into"], move["type"] == "story.merged"
            for alert, owed in known[story].items():
                if whole or (into, alert[1]) in tagged:
                    known[into][alert] = owed and known[into].get(alert, True)
            if whole and known.pop(story):
                merged.append({"story": story})
        rows = [
            {"story": story, "target": target, "kind": kind, "owed": owed}
            for story, its in known.items()
            for (target, _, kind), owed in its.items()
        ]
        statements.put(self._connection, alerts, rows)
        statements.delete(self._connection, alerts, merged)


def keep_story_tags(connection: sa.Connection, pairs: Iterable[tuple[str, int]]) -> None:
    if rows := _rows(pairs):
        connection.execute(statements.upsert(connection, story_tags).on_conflict_do_nothing(), rows)


def _rows(pairs: Iterable[tuple[str, int]]) -> list[dict[str, Any]]:
    return [{"story": story, "watchlist": key} for story, key in sorted(pairs)]


def _stories_of(update: Update) -> list[str]:
    into = update.get("into") if update["type"].startswith("story.") else None
    return list(filter(None, (update["story"], update.get("from_story"), into)))
