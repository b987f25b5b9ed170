"""Works out the changes that an editor asks for, in the form that the linker gives its own."""

from collections.abc import Collection, Sequence

from newsweave.linking.archive import namer
from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Change, Member, Node, Reason
from newsweave.store.groups import Groups
from newsweave_models.linking.profiles import combine
from newsweave_models.linking.scorer import Level


def move_items(
    groups: Groups,
    source: Node,
    target: Node | None,
    going: Sequence[Member],
    staying: Sequence[Member],
) -> Linked:
    """From one event to another, or to a new one in the same story. Reprints are not listed."""
    changes = _move(groups, "event", source, target, going, staying)
    events = [change.group for change in changes]
    homes = {source.home or "", events[0].home or ""}
    stories, parts = groups.groups("story", homes), events_of(groups, homes)
    del parts[source.id]
    parts |= {event.id: event for event in events}

    left, joined = stories[source.home or ""], stories[events[0].home or ""]
    if any(event.home == left.id for event in parts.values()):
        above = [Change(story) for story in stories.values()]
    else:
        left.reason = reason("merged", left)
        above = [Change(joined, absorbed=[left])]
    for story in (change.group for change in above):
        story.profile = combine([each.profile for each in parts.values() if each.home == story.id])
    return Linked(list(going) if staying else [], changes, events, above, by_editor=True)


def move_events(
    groups: Groups,
    source: Node,
    target: Node | None,
    going: Sequence[Node],
    staying: Sequence[Node],
) -> Linked:
    """From one story to another, or to a new one."""
    changes = _move(groups, "story", source, target, going, staying)
    return Linked([], [], list(going) if staying else [], changes, by_editor=True)


def events_of(groups: Groups, stories: Collection[str]) -> dict[str, Node]:
    return groups.groups("event", [event.id for event in groups.events_of(stories)])


def part_from_originals(going: Sequence[Member]) -> list[Member]:
    """Reprints that leave without their original cease to be its reprints. Returns those."""
    ids, firsts = {one.id for one in going}, dict[str, str]()
    parted = [one for one in going if one.reprint_of and one.reprint_of not in ids]
    for one in parted:
        first = firsts.setdefault(one.reprint_of or "", one.id)
        one.reprint_of = None if first == one.id else first
    return parted


def _move(
    groups: Groups,
    level: Level,
    source: Node,
    target: Node | None,
    going: Sequence[Node],
    staying: Sequence[Node],
) -> list[Change]:
    """The group that gains comes first. One that loses everything is merged into it."""
    if target and not staying:
        target.profile = combine([target.profile, source.profile])
        source.reason = reason("merged", source)
        return [Change(target, absorbed=[source])]

    # Summed afresh: taking a part out of a profile would leave its span of time as it was.
    source.profile = combine([part.profile for part in staying])
    moved = combine([part.profile for part in going])
    if target:
        target.profile = combine([target.profile, moved])
        gain = Change(target)
    else:
        new = Node(namer(level, groups)(going[0]), moved, source.home, reviewed=moved.tally.items)
        new.reason = reason("split", source) if level == "event" else None
        gain = Change(new, created=True, split_from=source.id)
    for part in going:
        part.home, part.reason = gain.group.id, reason("moved" if target else "split", source)
    return [gain, Change(source)]


def reason(action: str, source: Node) -> Reason:
    return {"how": "corrected", "action": action, "from": source.id}
