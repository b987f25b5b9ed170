"""Brings the index up to a desk's log, after whatever it has missed."""

from collections.abc import Sequence

from newsweave.index.protocol import EventIndex
from newsweave.store.groups import EVENTS_A_PAGE, Groups
from newsweave.store.log import Log

_MOST_UPDATES = 20_000
"""Reading more of the log takes longer than filling a cleared index for the present."""


def catch_up(index: EventIndex, log: Log, groups: Groups) -> int:
    """Call it under the desk's lock, before any event is written. Returns the watermark."""
    desk, since = groups.desk, index.watermark(groups.desk)
    if since is not None and log.linked <= since <= log.seq:
        return since
    # A watermark past the log's end means that the store was restored from a backup.
    if since is None or since > log.seq or since < log.trimmed() or _far_behind(index, since, log):
        index.clear(desk)
        since = 0
        for page in groups.events_ending(None) if index.whole else ():
            index.put(desk, page)
    else:
        named = sorted(log.events_after(since))
        for start in range(0, len(named), EVENTS_A_PAGE):
            _refresh(index, groups, named[start : start + EVENTS_A_PAGE])
    index.mark(desk, since, log.seq)
    return log.seq


def _far_behind(index: EventIndex, since: int, log: Log) -> bool:
    """Reading most of the log costs more than reading the events themselves."""
    return since < log.seq / 2 or (not index.whole and since < log.seq - _MOST_UPDATES)


def _refresh(index: EventIndex, groups: Groups, ids: Sequence[str]) -> None:
    live = groups.groups("event", ids)
    index.put(groups.desk, list(live.values()))
    index.remove([id_ for id_ in ids if id_ not in live])
