"""What `newsweave ingest` does with each batch, by the kind of record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from newsweave.embedded import open_pipeline
from newsweave.pipeline import Counts
from newsweave.records import Reject
from newsweave.service.chores import finish, forgiving, open_chores
from newsweave.service.preparing import Batch, Input
from newsweave.service.waiting import outlast
from newsweave.settings import Settings
from newsweave.signals import KINDS, Take
from newsweave.store import facts, rejects
from newsweave.store.database import Store
from newsweave.training.serving import patiently


@contextmanager
def open_loader(
    kind: str, settings: Settings, store: Store, source: Input
) -> Iterator[Callable[[Batch], Counts]]:
    if kind in KINDS:
        take = KINDS[kind].open(settings, store)
        yield lambda batch: outlast(_load_signals, take, store, settings.desk, batch)
        return
    with (
        open_pipeline(settings, store) as pipeline,
        open_chores(settings, store, pipeline) as chores,
    ):
        # The model that this command names is shown no desk that the command has no part in.
        desks = {settings.desk}

        def load(batch: Batch) -> Counts:
            desks.update(one.desk for one in batch.records if not isinstance(one, Reject))
            enrich = pipeline.enrich.reusing(batch.ready if pipeline.enrich.is_static else ())
            counts = outlast(pipeline.process, batch.records, settings.desk, enrich)
            source.keep_enriching(pipeline.enrich.is_static and counts.taken + counts.edited > 0)
            return counts

        yield load
        finish(list(map(forgiving, chores)), desks.intersection(outlast(facts.desks, store)))


def _load_signals(take: Take, store: Store, desk: str, batch: Batch) -> Counts:
    records = batch.records
    refused = [one for one in records if isinstance(one, Reject)]
    rejects.keep_alone(store, desk, refused)
    with patiently():
        taken = take([one for one in records if not isinstance(one, Reject)])
    return Counts(taken, repeated=len(records) - len(refused) - taken, rejected=len(refused))
