"""Revises the stories whose events changed. The events must already be written."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from newsweave.linking.linker import Linked
from newsweave.store.groups import Groups
from newsweave.store.statements import Row
from newsweave.timelines import outlets, pasts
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
from newsweave_models.summaries.extractive import Emphasis, distinct, is_plain, newest, title

SUMMARY_EVENTS = 4
NOTABLE = 0.1
"""An event speaks for its story if it has this share of the sources of the story's biggest."""


def revise_stories(
    groups: Groups,
    linked: Linked,
    changed: Mapping[str, Revision],
    ended: Collection[Row] = (),
    begun: Mapping[str, Revision] | None = None,
) -> dict[str, Revision]:
    """`changed` and `ended` are events. `begun` are the writer's changes to some stories."""
    touched = {event["story"] for event in changed.values()} | {row.story for row in ended}
    begun, moved = begun or {}, items_moved(linked.stories)
    nodes = {change.group.id: change.group for change in linked.stories}
    ids = sorted({*touched, *nodes, *begun} - {group.id for group, _ in linked.ended("story")})
    before = groups.rows("story", ids)
    sums = pasts.sums(groups, ids, changed, ended)
    speakers = {id_: speakers_of(sums[id_].events) for id_ in ids}
    words = groups.words_of({event for each in speakers.values() for event in each})
    standings = {id_: outlets.standing(sums[id_].reports) for id_ in ids}
    profiled = [s for s in ids if len(speakers[s]) > 1 or standings[s][0] == 1]
    whole = nodes | groups.groups("story", [s for s in profiled if s not in nodes])

    revisions = {}
    for id_ in ids:
        own = sums[id_].events
        sources, rank = standings[id_]
        if rank is not None and sources == 1 and _is_all_posts(whole[id_].profile):
            rank -= outlets.UNCONFIRMED
        columns = group_columns(nodes[id_]) if id_ in nodes else {"id": id_}
        columns |= begun[id_].columns if id_ in begun else {} if id_ in before else UNWRITTEN
        columns |= {
            "first": min(event.first for event in own),
            "last": max(event.last for event in own),
            "size": sums[id_].size,
            "sources": sources,
            "rank": rank,
        }
        sizes = {event.id: event.sources for event in own}
        spoken = [words[event] for event in speakers[id_] if words[event].headline]
        columns |= _describe(spoken) | {"disputes": story_disputes(spoken)}
        revisions[id_] = story = Revision(columns, before.get(id_))
        if len(spoken) > 1:
            standing = before[id_].headline if id_ in before else None
            emphasis = Emphasis(whole[id_].profile)
            headlines = [(event.headline, sizes[event.id]) for event in spoken]
            columns["headline"] = title(headlines, emphasis, standing and standing["text"])
            lines = [line for event in spoken for line in (event.latest, event.headline)]
            columns["latest"] = newest(lines, emphasis)
            claims = [claim for event in spoken for claim in claims_of(event.figures)]
            keep_up(groups, story, claims, moved[id_], STORY_WORTH)
        else:
            # It says what its one event says, and needs no call of its own.
            written = spoken[0].written if spoken else None
            columns |= {"written": written, "told": None, "priority": None}
    return revisions


def _is_all_posts(story: Profile) -> bool:
    return story.tally.posts >= story.tally.items


def speakers_of(events: Iterable[Row]) -> list[str]:
    """The biggest events, then the newest notable ones."""
    ranked = pasts.biggest_first(events)
    notable = [event for event in ranked if event.sources >= max(1, NOTABLE * ranked[0].sources)]
    latest = sorted(notable, key=lambda event: -event.last)[: pasts.NEWEST]
    return list(dict.fromkeys(event.id for event in notable[: pasts.BIGGEST] + latest))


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
