"""Gets a batch ready for the linker: takes out what it replaces, and sets reprints aside."""

from dataclasses import dataclass

from newsweave.linking import reprints
from newsweave.linking.nodes import Arrival, Member, Share
from newsweave.store.items import Items


@dataclass(slots=True)
class Intake:
    arrivals: list[Arrival]
    """In time order, with the stored items that must be placed again."""
    leavers: list[Arrival]
    """Stored items that were taken out: deleted, edited, stand-ins, or reprints of those."""
    gone: list[Share]

    @property
    def originals(self) -> list[Member]:
        return [one for one in self.arrivals if not one.reprint_of]


def take_in(items: Items, arrivals: list[Arrival], replaced: set[str], deleted: set[str]) -> Intake:
    """`replaced` are the stored ids that the batch edits or deletes."""
    arriving = {one.id: one for one in arrivals}
    for one in arrivals:
        # Names and a link can look like a report, but leave a headline nothing to quote.
        if one.counts and one.post and not one.sentences():
            one.substance = 0
            one.profile.tally = one.profile.tally._replace(chatter=1)

    # A retweet stands in for a post that has not come yet, and steps back when it does.
    leavers = items.take_out(replaced | items.retweets_of(arriving))

    gone: list[Share] = []
    for leaver in leavers:
        if leaver.home and not leaver.reprint_of:
            gone.append((leaver.home, leaver.profile))
        leaver.reprint_of = None
        if leaver.id not in deleted:
            successor = arriving.setdefault(leaver.id, leaver)
            successor.home = successor.stored_in = leaver.stored_in

    ordered = sorted(arriving.values(), key=lambda one: one.time)
    if ordered:
        marks = {mark for one in ordered for mark in one.marks}
        times = ordered[0].time - reprints.REACH, ordered[-1].time + reprints.REACH
        reprints.mark_reprints(
            sorted(ordered, key=lambda one: one.repost_of is not None),
            items.bearing(marks, *times),
            items.posts({one.repost_of for one in ordered if one.repost_of}),
        )
    return Intake(ordered, leavers, gone)
