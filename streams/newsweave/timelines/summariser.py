"""Revises the wording that a linker deferred. Any number of summarisers may share a desk."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Member
from newsweave.monitoring import metrics
from newsweave.store.database import Store
from newsweave.store.groups import Groups
from newsweave.store.items import Items, in_time_order
from newsweave.store.log import Log
from newsweave.timelines.events import Revision
from newsweave.timelines.stories import revise_stories
from newsweave.timelines.updates import describe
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
        with store.writing() as connection:
            log = Log(connection, desk)
            events = _revisions(connection, desk, joined, drafts)
            groups, unmoved = Groups(connection, desk, 0, Items(connection, desk)), Linked.nothing()
            groups.save("event", [event.columns for event in events.values()])
            stories = revise_stories(groups, unmoved, {event["story"] for event in events.values()})
            groups.save("story", [story.columns for story in stories.values()])
            log.append(updates := list(describe(unmoved, {}, events, stories, ())), None)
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
