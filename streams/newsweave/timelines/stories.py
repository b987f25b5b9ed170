"""Revises the stories whose events changed. The events must already be written."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from newsweave.linking.linker import Linked
from newsweave.store.groups import Groups
from newsweave.store.statements import Row
from newsweave.timelines import outlets
from newsweave.timelines.events import group_columns
from newsweave.timelines.rows import Revision
from newsweave.timelines.upkeep import (
    STORY_WORTH,
    UNWRITTEN,
    claims_of,
    items_moved,
    keep_up,
    story_disputes,
)
from newsweave_models.linking.profiles import Profile
from newsweave_models.summaries.extractive import distinct, is_plain, newest, title

SUMMARY_EVENTS = 4
NOTABLE = 0.1
"""An event speaks for its story if it has this share of the sources of the story's biggest."""


def revise_stories(
    groups: Groups,
    linked: Linked,
    touched: Iterable[str],
    begun: Mapping[str, Revision] | None = None,
) -> dict[str, Revision]:
    """`begun` are the changes that the writer has for some of the stories."""
    begun, moved = begun or {}, items_moved(linked.stories)
    nodes = {change.group.id: change.group for change in linked.stories}
    ids = sorted({*touched, *nodes, *begun} - {group.id for group, _ in linked.ended("story")})
    before = groups.rows("story", ids)
    events: defaultdict[str, list[Row]] = defaultdict(list)
    for event in groups.events_of(ids):
        events[event.story].append(event)
    speakers = {id_: speakers_of(events[id_]) for id_ in ids}
    words = groups.words_of({event for each in speakers.values() for event in each})
    standings = {s: outlets.standing([(_peak(e), e.outlets) for e in events[s]]) for s in ids}
    profiled = [s for s in ids if len(speakers[s]) > 1 or standings[s][0] == 1]
    whole = nodes | groups.groups("story", [s for s in profiled if s not in nodes])

    revisions = {}
    for id_ in ids:
        own = events[id_]
        sources, rank = standings[id_]
        if rank is not None and sources == 1 and _is_all_posts(whole[id_].profile):
            rank -= outlets.UNCONFIRMED
        columns = group_columns(nodes[id_]) if id_ in nodes else {"id": id_}
        columns |= begun[id_].columns if id_ in begun else {} if id_ in before else UNWRITTEN
        columns |= {
            "first": min(event.first for event in own),
            "last": max(event.last for event in own),
            "size": sum(event.size for event in own),
            "sources": sources,
            "rank": rank,
        }
        sizes = {event.id: event.sources for event in own}
        spoken = [words[event] for event in speakers[id_] if words[event].headline]
        columns |= _describe(spoken) | {"disputes": story_disputes(spoken)}
        revisions[id_] = story = Revision(columns, before.get(id_))
        if len(spoken) > 1:
            standing = before[id_].headline if id_ in before else None
            headlines = [(event.headline, sizes[event.id]) for event in spoken]
            columns["headline"] = title(
                headlines, whole[id_].profile, standing and standing["text"]
            )
            lines = [line for event in spoken for line in (event.latest, event.headline)]
            columns["latest"] = newest(lines, whole[id_].profile)
            claims = [claim for event in spoken for claim in claims_of(event.figures)]
            keep_up(groups, story, sizes, claims, moved[id_], STORY_WORTH)
        else:
            # It says what its one event says, and needs no call of its own.
            written = spoken[0].written if spoken else None
            columns |= {"written": written, "told": None, "priority": None}
    return revisions


def _is_all_posts(story: Profile) -> bool:
    return story.tally.posts >= story.tally.items


def _peak(event: Row) -> int:
    """The middle of an event, so that one straggler does not make all its sources seem recent."""
    return int(event.first + event.last) // 2


def speakers_of(events: list[Row]) -> list[str]:
    """The biggest events, then the newest notable ones."""
    ranked = sorted(events, key=lambda event: (-event.sources, event.first, event.id))
    notable = [event for event in ranked if event.sources >= max(1, NOTABLE * ranked[0].sources)]
    newest = sorted(notable, key=lambda event: -event.last)[:2]
    return list(dict.fromkeys(event.id for event in notable[: SUMMARY_EVENTS + 1] + newest))


def _describe(events: list[Row]) -> dict[str, Any]:
    if not events:
        return {"headline": None, "summary": [], "latest": None}
    # Each event's lead comes first. A story of few events fills up with their other sentences.
    offered = [event.summary[0] for event in events]
    offered += [sentence for event in events[:2] for sentence in event.summary[1:]]
    offered = [sentence for sentence in offered if is_plain(sentence)] or offered
    return {
        "headline": events[0].headline,
        "summary": sorted(distinct(offered, SUMMARY_EVENTS), key=lambda each: each["time"]),
        "latest": events[0].latest,
    }
