"""Removes the items of old events. Nothing is linked afresh: their stories only get shorter."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from newsweave.intake import Intake
from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Change, Member, Node
from newsweave.store import answers, expired, rejects, statements
from newsweave.store.groups import Groups
from newsweave.store.items import Items
from newsweave.store.log import Log, Update
from newsweave.store.pins import PinnedItems
from newsweave.store.schema import events, items, old_versions
from newsweave.store.topics import Topics
from newsweave.store.verdicts import Verdicts
from newsweave.timelines.revision import revise
from newsweave_models.linking.profiles import Profile, combine

ITEMS_A_STEP = 500
"""The desk's linker waits meanwhile, so it is less than the work of one batch."""

_HORIZON = sa.bindparam("horizon", type_=sa.BigInteger)
# An event's own times leave out its reprints, and a post can be retweeted at any age.
_HAS_NEWER = sa.exists().where(items.c.event == events.c.id, items.c.published >= _HORIZON)
_OLD = sa.select(*events.c["id", "size"]).where(
    events.c.desk == sa.bindparam("desk"), events.c.live, events.c.last < _HORIZON, ~_HAS_NEWER
)
_IDS = sa.select(items.c.id)


def count(connection: sa.Connection, desk: str, horizon: int) -> int:
    total = sa.select(sa.func.sum(_OLD.subquery().c.size))
    return int(connection.scalar(total, {"desk": desk, "horizon": horizon}) or 0)


def due(connection: sa.Connection, desk: str, horizon: int) -> list[str]:
    """The ids for one step: whole events, or a part of one that is too large."""
    oldest = _OLD.order_by(events.c.last, events.c.id).limit(ITEMS_A_STEP)
    whole, room = list[str](), ITEMS_A_STEP
    for event, size in connection.execute(oldest, {"desk": desk, "horizon": horizon}).all():
        if (room := room - size) >= 0:
            whole.append(event)
        elif not whole:
            return _part_of(connection, event)
    return [row.id for row in statements.where_in(connection, _IDS, items.c.event, whole)]


def _part_of(connection: sa.Connection, event: str) -> list[str]:
    """Reprints go first, since none may outlast its original."""
    some = _IDS.where(items.c.event == event).order_by(items.c.published).limit(ITEMS_A_STEP)
    reprints = connection.scalars(some.where(items.c.reprint_of.is_not(None))).all()
    return list(reprints or connection.scalars(some))


def remove(connection: sa.Connection, log: Log, desk: str, ids: Sequence[str]) -> list[Update]:
    """As forgetting does, but with no tombstone. The index follows the log at the next batch."""
    stored = Items(connection, desk)
    groups = Groups(connection, desk, log.seq, stored)
    leavers = stored.take_out(ids)
    gone = {one.id for one in leavers}
    expired.note(connection, (one.item for one in leavers))
    statements.delete(connection, old_versions, [{"desk": desk, "id": id_} for id_ in gone])
    rejects.forget(connection, desk, gone)
    answers.drop(connection, desk, gone)
    Verdicts(connection, desk).forget(gone)

    linked, pins = _shrunk(groups, leavers), PinnedItems(connection, desk)
    updates = revise(stored, groups, Intake([], leavers, []), linked, (), defer=False)
    if pinned := {pin.item for pin in pins.of(gone)}:
        pins.remove(pinned)
        pins.mark(*([each.group.id for each in its] for its in (linked.events, linked.stories)))
    updates += Topics(connection, desk).forget(gone)
    log.tagger.tag([], gone)
    log.forget(gone)
    log.append([update | {"expired": True} for update in updates], None, linked=True)
    return updates


def _shrunk(groups: Groups, leavers: Iterable[Member]) -> Linked:
    of_event: defaultdict[str, list[Member]] = defaultdict(list)
    for one in leavers:
        of_event[one.stored_in or ""].append(one)
    sizes = {row.id: row.size for row in groups.sizes(of_event)}
    ended = {id_ for id_, its in of_event.items() if len(its) == sizes[id_]}

    changed, of_story = [], defaultdict[str, list[Profile]](list)
    for id_, event in groups.groups("event", of_event).items():
        shares = [one.profile for one in of_event[id_] if not one.reprint_of]
        of_story[event.home or ""] += shares
        changed.append(_without(event, shares, id_ in ended))
    lasting = {row.story for row in groups.events_of(of_story) if row.id not in ended}
    stories = [
        _without(story, of_story[id_], id_ not in lasting)
        for id_, story in groups.groups("story", of_story).items()
    ]
    return Linked([], changed, [each.group for each in changed if not each.emptied], stories)


def _without(group: Node, shares: list[Profile], emptied: bool) -> Change:
    if shares and not emptied:
        group.profile = group.profile.without(combine(shares))
        # A group is reviewed as it grows, so one of a steady size would never be again.
        lost = sum(share.tally.items for share in shares)
        group.reviewed = max(0, group.reviewed - lost)
    return Change(group, emptied=emptied)
