"""Revises the events that gained or lost items."""

from dataclasses import replace
from typing import Any

from newsweave.linking.linker import Linked, due
from newsweave.linking.nodes import Member, Node
from newsweave.store.groups import Groups
from newsweave.store.items import Items, in_time_order
from newsweave.store.statements import Row
from newsweave.timelines import outlets
from newsweave.timelines.movements import Movement
from newsweave.timelines.roles import assign_roles
from newsweave.timelines.rows import Revision
from newsweave.timelines.upkeep import UNWRITTEN, with_figures
from newsweave.timelines.wording import offering, reworded
from newsweave_models.linking.profiles import Profile

REREAD = 2000
"""An event that loses an item is written again from this many of its latest."""
EVERY_ITEM = 2**31 - 1
"""An editor may take all of the latest away, and does so seldom."""


def revise_events(
    items: Items, groups: Groups, linked: Linked, moves: dict[str, Movement], defer: bool
) -> tuple[dict[str, Revision], list[Member]]:
    """Returns the revisions, and the stored items whose role changed without their moving.

    With `defer`, an event that has a headline and only gained items is left to a summariser.
    """
    ended = {group.id for group, _ in linked.ended("event")}
    nodes = {event.id: event for event in linked.placed_events}
    ids = sorted((moves.keys() | nodes.keys()) - ended)
    rows = groups.rows("event", ids)
    nodes |= groups.groups("event", [id_ for id_ in ids if id_ not in nodes])
    revisions, recast = {}, []
    reread = EVERY_ITEM if linked.by_editor else REREAD
    for id_ in ids:
        node, row, move = nodes[id_], rows.get(id_), moves.get(id_, Movement())
        columns: dict[str, Any] = {"story": node.home, "due": due("event", node)}
        columns["pinned"] = bool(node.pins and node.pins.story)
        columns |= {} if row else UNWRITTEN
        columns["size"] = (row.size if row else 0) + len(move.added) - len(move.removed)
        if row is None or move.removed:
            removed = {one.id for one in move.removed}
            stayed = (
                [one for one in items.latest([id_], reread) if one.id not in removed] if row else []
            )
            roles, members = [one.role for one in stayed], in_time_order(stayed + move.added)
            if row and len(stayed) + len(removed) < reread:
                node.profile = _spanning(node.profile, members)
            columns |= _describe(members, node.profile, None, None, defer)
            recast += [one for one, role in zip(stayed, roles, strict=True) if one.role != role]
        elif move.added:
            # The first share is the event's own profile as it was stored.
            known = node.shares[0][1] if row.sources else None
            columns |= _describe(move.added, node.profile, known, row, defer)
        revisions[id_] = Revision(group_columns(node) | columns, row)
    return revisions, recast


def _spanning(profile: Profile, members: list[Member]) -> Profile:
    """Taking items out of a profile leaves its span of time as it was."""
    times = [one.time for one in members if not one.reprint_of]
    return replace(profile, tally=profile.tally._replace(first=times[0], last=times[-1]))


def group_columns(node: Node) -> dict[str, Any]:
    tally = node.profile.tally
    return {
        "id": node.id,
        "profile": node.profile.pack(),
        "first": int(tally.first),
        "last": int(tally.last),
        "reviewed": node.reviewed,
    } | ({"reason": node.reason} if node.reason else {})


def _describe(
    joining: list[Member], profile: Profile, known: Profile | None, row: Row | None, defer: bool
) -> dict[str, Any]:
    """The columns that follow from `joining` being added to `row`, or being all that there is."""
    assign_roles(joining, known)
    voices = [one for one in joining if one.counts]
    packed = outlets.with_outlets(row.outlets if row else b"", (one.outlet for one in voices))
    columns: dict[str, Any] = {"outlets": packed, "sources": len(packed) // outlets.BYTES_EACH}
    columns["figures"] = with_figures(row.figures if row else None, voices)
    if row is None:
        columns |= {"headline": None, "summary": [], "latest": None, "notes": []}
    if defer and row and row.headline:
        return columns
    before = row.sources if row else None
    return columns | reworded(row, profile, offering(voices, profile, before, columns["sources"]))
