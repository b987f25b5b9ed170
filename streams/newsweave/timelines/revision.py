"""Writes down all that follows from linking one batch."""

from collections.abc import Collection

from newsweave.intake import Intake
from newsweave.linking.linker import Linked
from newsweave.store.groups import Groups
from newsweave.store.items import Items
from newsweave.store.log import Update
from newsweave.timelines.events import revise_events
from newsweave.timelines.movements import movements
from newsweave.timelines.rows import Revision
from newsweave.timelines.stories import revise_stories
from newsweave.timelines.updates import describe
from newsweave.timelines.upkeep import keep_up_events
from newsweave_models.linking.scorer import Level


def revise(
    items: Items,
    groups: Groups,
    intake: Intake,
    linked: Linked,
    deleted: Collection[str],
    defer: bool,
) -> list[Update]:
    items.mark_sides(intake.arrivals)
    moves = movements(items, intake, linked)
    events, recast = revise_events(items, groups, linked, moves, defer)
    # The events of a merged story that the linker did not see follow it here.
    into = {story.id: survivor for story, survivor in linked.ended("story")}
    ended = {event.id for event, _ in linked.ended("event")}
    strays = {event.id for event in groups.events_of(into)} - events.keys() - ended
    for id_, row in sorted(groups.rows("event", strays).items()):
        events[id_] = Revision({"id": id_, "story": row.story}, row)
    why = {story.id: story.reason for story, _ in linked.ended("story")}
    for event in events.values():
        if event["story"] in into:
            if event["reason"]["how"] == "started":
                event.columns["reason"] = why[event["story"]]
            event.columns["story"] = into[event["story"]]

    arrived = set(intake.arrivals)
    items.add(intake.arrivals)
    items.save(
        [*recast, *(one for move in moves.values() for one in move.added if one not in arrived)]
    )
    keep_up_events(groups, events, linked.events)
    were = groups.sizes(ended)
    _write(groups, "event", events, linked)

    stories = revise_stories(groups, linked, events, were)
    _write(groups, "story", stories, linked)
    return list(describe(linked, moves, events, stories, deleted))


def _write(groups: Groups, level: Level, revisions: dict[str, Revision], linked: Linked) -> None:
    groups.add(level, [each.columns for each in revisions.values() if each.before is None])
    groups.save(level, [each.columns for each in revisions.values() if each.before])
    groups.end(level, linked.ended(level))
