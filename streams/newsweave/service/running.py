"""`newsweave run`: the whole service in one process."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from newsweave.api.context import Service
from newsweave.api.server import address_of, listen, serve
from newsweave.batching import batches
from newsweave.embedded import open_pipeline
from newsweave.inference.opening import open_chat
from newsweave.lifecycle import supervise, until_stopped
from newsweave.monitoring import logs, metrics
from newsweave.polling.lists import read_feed_list
from newsweave.polling.poller import Poller
from newsweave.reading.files import read_files
from newsweave.reading.ordering import TimeOrder
from newsweave.records import Record, Reject
from newsweave.service.browser import open_browser
from newsweave.service.chores import keep_doing, open_chores
from newsweave.service.waiting import until_done
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.subscriptions.webhooks import Webhooks
from newsweave.writer import Writer

log = logging.getLogger(__name__)


def run(settings: Settings, files: Sequence[Path], *, browse: bool = False) -> None:
    logs.configure(settings.log_level, settings.log_format)
    records = read_files(files, settings.reading, lambda _: None)
    feeds = read_feed_list(settings.feeds, settings.full_text)
    with (
        listen(settings) as socket,
        Store.open(settings, writer=True) as store,
        open_pipeline(settings, store) as pipeline,
        open_chat(settings, store) as chat,
        open_chores(settings, store, pipeline, chat) as chores,
        closing(
            Writer[Record](partial(pipeline.process, home_desk=settings.desk), metrics.DELAY)
        ) as writer,
        TimeOrder[Record](settings.data) as ordered,
    ):
        service = Service(settings, store, writer.submit, chat)
        poller = partial(
            Poller, feeds, store, settings.reading, writer.submit, settings.poll_seconds
        )

        async def take_input() -> None:
            await _load(records, ordered, writer)
            service.loading = False
            await until_done(lambda: asyncio.to_thread(service.searcher.prepare, settings.desk))
            await until_done(lambda: poller().run())

        service.loading = bool(files)
        webhooks = Webhooks(store, service.tails)
        doing = partial(keep_doing, chores, store, pipeline)
        background = until_stopped(take_input), until_stopped(webhooks.run), until_stopped(doing)
        if browse:
            open_browser(address_of(socket))
        supervise([partial(serve, service, socket), *background])


async def _load(
    records: Iterator[Record], ordered: TimeOrder[Record], writer: Writer[Record]
) -> None:
    """A batch at a time, so that probes are answered and a signal is obeyed meanwhile."""
    every = batches(records)
    while batch := await asyncio.to_thread(next, every, None):
        await asyncio.to_thread(ordered.extend, batch)
    every = batches(ordered)
    read = rejected = 0
    while batch := await asyncio.to_thread(next, every, None):
        await until_done(partial(writer.submit, batch))
        read += len(batch)
        rejected += sum(isinstance(record, Reject) for record in batch)
    if read:
        log.info("read %d records from the files, and rejected %d of them", read, rejected)
