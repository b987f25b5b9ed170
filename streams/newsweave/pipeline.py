"""The pipeline, from a batch of records to one committed transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import sqlalchemy as sa

from newsweave.admission import admit
from newsweave.enriching import Enricher
from newsweave.index.edge import EdgeIndex
from newsweave.linking.intake import take_in
from newsweave.linking.linker import Linked, Linker
from newsweave.records import Deletion, Item, Record, Reject
from newsweave.store import rejects
from newsweave.store.database import Store
from newsweave.store.groups import Groups
from newsweave.store.items import Items
from newsweave.store.log import Log
from newsweave.timelines.revision import revise
from newsweave_models.linking.scorer import Judge


@dataclass(slots=True)
class Counts:
    taken: int = 0
    edited: int = 0
    deleted: int = 0
    repeated: int = 0
    rejected: int = 0

    def __str__(self) -> str:
        shown = {
            name: n for name, n in asdict(self).items() if n or name not in ("edited", "deleted")
        }
        return ", ".join(f"{number} {name}" for name, number in shown.items())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Pipeline:
    """Holds no state of its own between batches: all of it is in the store."""

    def __init__(self, store: Store, index: EdgeIndex, enrich: Enricher, judge: Judge) -> None:
        self._store = store
        self._index = index
        self._enrich = enrich
        self._linker = Linker(index, judge)

    def process(self, records: Sequence[Record], home_desk: str) -> Counts:
        """Store a batch whole or not at all. Rejects name no desk, and go to `home_desk`."""
        refused = [record for record in records if isinstance(record, Reject)]
        desks: defaultdict[str, list[Item | Deletion]] = defaultdict(list)
        for record in records:
            if not isinstance(record, Reject):
                desks[record.desk].append(record)

        with self._store.writing() as connection:
            rejects.keep(connection, home_desk, refused)
            results = {desk: self._weave(connection, desk, desks[desk]) for desk in sorted(desks)}

        # The index follows the commit. If this is cut short, the next start rebuilds it.
        for desk, (_, linked) in results.items():
            self._index.put(desk, [change.group for change in linked.events if not change.emptied])
            self._index.remove(event.id for event, _ in linked.ended("event"))
        counts = sum((counts for counts, _ in results.values()), Counts(rejected=len(refused)))
        if counts.deleted:
            self._store.scrub()
        return counts

    def _weave(
        self, connection: sa.Connection, desk: str, records: list[Item | Deletion]
    ) -> tuple[Counts, Linked]:
        log, items = Log(connection, desk), Items(connection, desk)
        groups = Groups(connection, desk, log.seq, items)

        # 1. Admit what the store has not seen.
        admitted = admit(records, items.known(records), items.retweets_of)
        items.remember(admitted)
        replaced, deleted = admitted.replaced, admitted.deleted
        rejects.forget(connection, desk, deleted)
        counts = Counts(admitted.new, admitted.edited, len(deleted), admitted.repeated)
        if not admitted.items and not replaced:
            return counts, Linked([], [], [], [])

        # 2. Enrich it, and set reprints aside.
        arrivals = self._enrich(list(admitted.items.values()))
        intake = take_in(items, arrivals, replaced, deleted)

        # 3. Link items into events, and events into stories.
        linked = self._linker.link(groups, intake.originals, intake.gone)

        # 4. Revise the timelines, and log what changed.
        updates = revise(items, groups, intake, linked, deleted)
        log.forget(deleted & replaced)
        log.append(updates, max((one.time for one in arrivals), default=None))
        return counts, linked
