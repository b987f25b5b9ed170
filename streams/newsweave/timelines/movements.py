"""Turns the linker's decisions into the items that each event gained and lost."""

from collections import defaultdict
from dataclasses import dataclass, field

from newsweave.intake import Intake
from newsweave.linking.linker import Linked
from newsweave.linking.nodes import Member
from newsweave.store.items import Items, in_time_order


@dataclass(slots=True)
class Movement:
    """An edited item that stays in its event is in both lists."""

    added: list[Member] = field(default_factory=list)
    removed: list[Member] = field(default_factory=list)


def movements(items: Items, intake: Intake, linked: Linked) -> dict[str, Movement]:
    """Also moves those whom the linker did not see: reprints, and the items of merged events."""
    into = {other.id: change.group.id for change in linked.events for other in change.absorbed}
    placed = {one.id: one for one in linked.items}
    left = {one.id for one in linked.items if one.stored_in not in (None, one.home, *into)}
    followers = [
        *(one for one in intake.arrivals if one.reprint_of),
        *(one for one in items.of_events(into) if one.id not in placed),
        *(one for one in items.reprints_of(left) if one.id not in placed),
    ]
    why = {event.id: event.reason for event, _ in linked.ended("event")}
    starters = items.starters(into)
    for one in followers:
        if one.id in starters:
            one.reason = why[one.home or ""]
        original = placed.get(one.reprint_of or "")
        one.home = original.home if original else into.get(one.home or "", one.home)

    moves: defaultdict[str | None, Movement] = defaultdict(Movement)
    arrived = {one.id for one in intake.arrivals}
    for one in intake.leavers:
        moves[one.stored_in].removed.append(one)
    for one in in_time_order([*linked.items, *followers]):
        if one.id in arrived:
            moves[one.home].added.append(one)
        elif one.home != one.stored_in:
            moves[one.home].added.append(one)
            moves[one.stored_in].removed.append(one)
    return {event: move for event, move in moves.items() if event}
