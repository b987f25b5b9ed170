"""Gets a batch ready for the linker: takes out what it replaces, and sets reprints aside."""

from collections.abc import Collection
from dataclasses import dataclass

from newsweave.linking import reprints
from newsweave.linking.nodes import Arrival, Member, Share
from newsweave.store.items import Items


@dataclass(slots=True)
class Intake:
    arrivals: list[Arrival]
    """In time order, with the stored items that must be placed again."""
    leavers: list[Arrival]
    """Stored items that were taken out: deleted, edited, or reprints of those."""
    gone: list[Share]

    @property
    def originals(self) -> list[Member]:
        return [one for one in self.arrivals if not one.reprint_of]


def take_in(
    items: Items, desk: str, arrivals: list[Arrival], replaced: Collection[str], deleted: set[str]
) -> Intake:
    """`replaced` are the stored ids that the batch edits or deletes."""
    # A retweet stands in for a post that has not come yet, and steps back when it does.
    posts = [reprints.post_mark(desk, one.id) for one in arrivals if one.post and not one.repost_of]
    stand_ins = {one.id for bearers in items.bearing(posts).values() for one in bearers}
    leavers = items.take_out({*replaced, *stand_ins})

    arriving = {one.id: one for one in arrivals}
    gone: list[Share] = []
    for leaver in leavers:
        if leaver.home and not leaver.reprint_of:
            gone.append((leaver.home, leaver.profile))
        if leaver.post and leaver.reprint_of in deleted:
            leaver.substance = 0
        leaver.reprint_of = None
        if leaver.id not in deleted:
            successor = arriving.setdefault(leaver.id, leaver)
            successor.home = successor.stored_in = leaver.stored_in

    # A retweet has the words of its post, so it falls silent when that is deleted.
    withdrawn = items.deleted({one.repost_of for one in arriving.values() if one.repost_of})
    for one in arriving.values():
        if one.repost_of in withdrawn:
            one.substance = 0

    ordered = sorted(arriving.values(), key=lambda one: one.time)
    if ordered:
        marks = {mark for one in ordered for mark in one.marks}
        stored = items.bearing(marks, since=ordered[0].time - reprints.REACH)
        retweeted = {reprints.post_mark(desk, one.repost_of) for one in ordered if one.repost_of}
        originals_first = sorted(ordered, key=lambda one: one.repost_of is not None)
        reprints.mark_reprints(originals_first, stored | items.bearing(retweeted))
    return Intake(ordered, leavers, gone)
