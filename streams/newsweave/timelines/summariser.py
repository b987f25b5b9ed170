"""Revises the wording that a linker deferred. Any number of summarisers may share a desk."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Member
from newsweave.monitoring import metrics
from newsweave.store.database import Store
from newsweave.store.groups import Groups
from newsweave.store.items import Items, in_time_order
from newsweave.store.log import Log
from newsweave.timelines.rows import Revision
from newsweave.timelines.stories import revise_stories
from newsweave.timelines.updates import describe
from newsweave.timelines.upkeep import keep_up_events
from newsweave.timelines.wording import offering, reworded

_Drafts = dict[str, dict[str, Any]]
"""New columns, by all the text that they were made from."""


def summarise(store: Store, desk: str, joined: Collection[str]) -> None:
    """Offer these items' sentences to the events that they are now in."""
    drafts: _Drafts = {}
    with metrics.stage("summarise", len(joined)):
        # The writing is done without the desk's lock, and again only where the text has changed.
        with store.reading() as connection:
            if not _revisions(connection, desk, joined, drafts):
                return
        with rewording(store, desk) as (connection, _, events, _):
            events |= _revisions(connection, desk, joined, drafts)


class Rewording(NamedTuple):
    connection: sa.Connection
    groups: Groups
    events: dict[str, Revision]
    stories: dict[str, Revision]


@contextmanager
def rewording(store: Store, desk: str) -> Iterator[Rewording]:
    """Holds the desk's lock, and then stores and publishes the revisions that were added to it."""
    with store.writing() as connection:
        log, unmoved = Log(connection, desk), Linked.nothing()
        groups = Groups(connection, desk, log.seq, Items(connection, desk))
        yield (given := Rewording(connection, groups, {}, {}))
        events = given.events
        keep_up_events(groups, events)
        groups.save("event", [event.columns for event in events.values()])
        stories = revise_stories(groups, unmoved, events, begun=given.stories)
        groups.save("story", [story.columns for story in stories.values()])
        if updates := list(describe(unmoved, {}, events, stories, ())):
            log.append(updates, None)
    metrics.count_updates(updates)


def _revisions(
    connection: sa.Connection, desk: str, joined: Collection[str], drafts: _Drafts
) -> dict[str, Revision]:
    items = Items(connection, desk)
    groups = Groups(connection, desk, 0, items)
    voices: defaultdict[str, list[Member]] = defaultdict(list)
    for one in in_time_order(items.members(joined).values()):
        if one.counts and one.home:
            voices[one.home].append(one)
    rows, revisions = groups.rows("event", voices), {}
    for id_, event in groups.groups("event", voices).items():
        row = rows[id_]
        before = max(0, row.sources - len({one.outlet for one in voices[id_]}))
        members = offering(voices[id_], event.profile, before, row.sources)
        texts = [(one.id, one.title, one.lead, one.time, one.role) for one in members]
        made_from = repr((id_, row.headline, row.latest, row.notes, texts))
        if made_from not in drafts:
            drafts[made_from] = reworded(row, event.profile, members)
        if any(value != getattr(row, name) for name, value in drafts[made_from].items()):
            revisions[id_] = Revision({"id": id_, **drafts[made_from]}, row)
    return revisions
