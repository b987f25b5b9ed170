"""The pipeline, from a batch of records to one committed transaction."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, astuple, dataclass
from typing import NamedTuple

import sqlalchemy as sa

from newsweave.admission import admit
from newsweave.enriching import Enrich, Enricher
from newsweave.errors import StoreError
from newsweave.index.following import catch_up
from newsweave.index.protocol import EventIndex
from newsweave.intake import Intake, take_in
from newsweave.linking.linker import Linked, Linker
from newsweave.linking.pins import keep_copies_in_place
from newsweave.monitoring import metrics
from newsweave.monitoring.load import Load
from newsweave.records import Deletion, Item, Record, Reject
from newsweave.store import answers, expired, rejects
from newsweave.store.database import Store
from newsweave.store.doubts import Doubts
from newsweave.store.groups import Groups
from newsweave.store.items import Items
from newsweave.store.leases import Lease
from newsweave.store.locks import lock_desks
from newsweave.store.log import Log, Update
from newsweave.store.pins import PinnedItems
from newsweave.store.topics import Topics
from newsweave.store.verdicts import Verdicts
from newsweave.timelines.revision import revise
from newsweave_models.linking.scorer import Judge, Level

BUSY_SHARE = 0.3

logger = logging.getLogger(__name__)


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


class _Woven(NamedTuple):
    desk: str
    linked: Linked
    updates: list[Update]
    span: tuple[int, int]
    """The index's watermark, and what it will be once it has these changes."""


class Pipeline:
    """Holds no state of its own between batches: all of it is in the store."""

    def __init__(self, store: Store, index: EventIndex, enrich: Enricher, judge: Judge) -> None:
        self._store = store
        self._index = index
        self.enrich = enrich
        self.defer = False
        """Whether summarisers elsewhere revise the wording of events that grow."""
        self.judge = judge
        self._linker = Linker(index, judge)
        # The index must follow the commits in their order, and the oracle has its own thread.
        self._turn = threading.Lock()
        self._load = Load()

    def process(
        self,
        records: Sequence[Record],
        home_desk: str,
        enrich: Enrich | None = None,
        lease: Lease | None = None,
    ) -> Counts:
        """Store a batch whole or not at all. Rejects that name no desk go to `home_desk`.

        `enrich` stands in for the pipeline's own, where the work has been done elsewhere.
        If `lease` has been taken over, nothing is written and LeaseLostError is raised.
        """
        enrich = enrich or self.enrich
        refused: defaultdict[str, list[Reject]] = defaultdict(list)
        desks: defaultdict[str, list[Item | Deletion]] = defaultdict(list)
        for record in records:
            if isinstance(record, Reject):
                refused[record.desk or home_desk].append(record)
            else:
                desks[record.desk].append(record)

        locked = set(desks).union(*(rejects.desks_of(desk, its) for desk, its in refused.items()))
        with (
            metrics.stage("batch", len(records)),
            self._load.working(),
            self._writing(locked, lease) as (connection, done),
        ):
            for desk, its in refused.items():
                rejects.keep(connection, desk, its)
            counts = Counts(rejected=sum(map(len, refused.values())))
            for desk in sorted(desks):
                counts += self._weave(connection, desk, desks[desk], enrich, done)
        metrics.count(metrics.RECORDS, asdict(counts))
        if counts.deleted:
            self._store.scrub()
        return counts

    def is_busy(self) -> bool:
        """Whether batches have lately taken up much of its time."""
        return self._load.share() > BUSY_SHARE

    def reconsider(self, desk: str, level: Level, ids: Collection[str]) -> set[str]:
        """Correct some groups by the verdicts, and queue their doubts. Returns those changed."""

        def link(connection: sa.Connection, groups: Groups) -> Linked:
            linked, doubts = self._linker.reconsider(groups, level, ids)
            ended = [group.id for group, _ in linked.ended(level)]
            Doubts(connection, desk, level).replace([*ids, *ended], doubts)
            return linked

        linked = self._correct(desk, len(ids), link)
        return {each.group.id for each in (linked.events if level == "event" else linked.stories)}

    def place(self, desk: str, ids: Collection[str], joins: Mapping[str, str]) -> None:
        """Put each item in the event of the one that it `joins`, or else in one of its own."""
        self._correct(desk, len(ids), lambda _, groups: self._linker.place(groups, ids, joins))

    def _correct(
        self, desk: str, size: int, link: Callable[[sa.Connection, Groups], Linked]
    ) -> Linked:
        with metrics.stage("correct", size), self._writing([desk], None) as (connection, done):
            log, items, groups, watermark = self._open(connection, desk)
            linked = link(connection, groups)
            if linked.events or linked.stories:
                updates = revise(items, groups, Intake([], [], []), linked, (), self.defer)
                log.append(updates, None, linked=True)
                done.append(_Woven(desk, linked, updates, (watermark, log.seq)))
        return linked

    @contextmanager
    def _writing(
        self, desks: Iterable[str], lease: Lease | None
    ) -> Iterator[tuple[sa.Connection, list[_Woven]]]:
        done: list[_Woven] = []
        with ExitStack() as turn:
            with self._store.writing() as connection:
                lock_desks(connection, desks, lease)
                # After the locks: a thread that waits for a paused worker must hold up no other.
                turn.enter_context(self._turn)
                yield connection, done
            # The index follows the commit. If this is cut short, the desk's next batch catches up.
            for woven in done:
                self._update_index(woven.desk, woven.linked, *woven.span)
                metrics.count_updates(woven.updates)

    def _open(self, connection: sa.Connection, desk: str) -> tuple[Log, Items, Groups, int]:
        log, items = Log(connection, desk), Items(connection, desk)
        groups = Groups(connection, desk, log.seq, items)
        return log, items, groups, catch_up(self._index, log, groups)

    def _weave(
        self,
        connection: sa.Connection,
        desk: str,
        records: list[Item | Deletion],
        enrich: Enrich,
        done: list[_Woven],
    ) -> Counts:
        log, items, groups, watermark = self._open(connection, desk)

        # 1. Admit what the store has not seen.
        unexpired = expired.without(connection, records)
        admitted = admit(unexpired, items.known(unexpired), items.retweets_of)
        admitted.repeated += len(records) - len(unexpired)
        items.remember(admitted)
        replaced, deleted = admitted.replaced, admitted.deleted
        rejects.forget(connection, desk, deleted)
        answers.forget(connection, desk, deleted)
        Verdicts(connection, desk).forget(replaced)
        counts = Counts(admitted.new, admitted.edited, len(deleted), admitted.repeated)
        if not admitted.items and not replaced:
            return counts

        # 2. Enrich it, and set reprints aside.
        # What an enrich worker has done is counted there.
        with metrics.stage("enrich" if enrich is self.enrich else "unpack", len(admitted.items)):
            arrivals = enrich(list(admitted.items.values()))
            intake = take_in(items, arrivals, replaced, deleted)
            pins = PinnedItems(connection, desk)
            if pinned := {pin.item for pin in pins.of(one.id for one in intake.leavers)}:
                pins.hand_down(keep_copies_in_place(intake.arrivals, pinned))
                pins.remove(pinned & deleted)

        # 3. Link items into events, and events into stories.
        with metrics.stage("link", len(arrivals)):
            linked = self._linker.link(groups, intake.originals, intake.gone)

        # 4. Revise the timelines, and log what changed.
        with metrics.stage("revise", len(arrivals)):
            updates = revise(items, groups, intake, linked, deleted, self.defer)
            updates += Topics(connection, desk).forget(deleted & replaced)
            log.tagger.tag(admitted.items.values(), replaced)
            log.forget(deleted & replaced)
            log.append(updates, max((one.time for one in arrivals), default=None), linked=True)
        done.append(_Woven(desk, linked, updates, (watermark, log.seq)))
        return counts

    def _update_index(self, desk: str, linked: Linked, since: int, until: int) -> None:
        try:
            with metrics.stage("index", len(linked.items)):
                self._index.put(desk, [each.group for each in linked.events if not each.emptied])
                self._index.remove([event.id for event, _ in linked.ended("event")])
                self._index.mark(desk, since, until)
        except StoreError as error:
            logger.warning("a batch is stored, but is not yet in the index: %s", error)
