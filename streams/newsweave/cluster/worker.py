"""`newsweave worker`: puts together the parts that some roles need."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from newsweave.api.context import Service
from newsweave.api.server import listen, serve
from newsweave.cluster import lag, letters
from newsweave.cluster.agents import Agent, Stage
from newsweave.cluster.deadline import Deadline
from newsweave.cluster.enrich import Enrich
from newsweave.cluster.link import Link
from newsweave.cluster.outlet import Outlet
from newsweave.cluster.recommend import Recommend
from newsweave.cluster.relay import Relay
from newsweave.cluster.summarise import Summarise
from newsweave.cluster.taking import Taking
from newsweave.cluster.topics import Topics, create_missing
from newsweave.embedded import open_enricher, open_pipeline
from newsweave.errors import BrokerError, InputError, RecordError
from newsweave.inference.opening import open_chat
from newsweave.lifecycle import Part, supervise, together, until_stopped
from newsweave.monitoring import logs
from newsweave.polling.lists import read_feed_list
from newsweave.polling.poller import Poller
from newsweave.reading.files import check_encoding
from newsweave.records import Record
from newsweave.service.chores import keep_doing, open_chores
from newsweave.service.waiting import until_done
from newsweave.settings import Settings
from newsweave.signals import KINDS
from newsweave.store.database import Store
from newsweave.subscriptions.webhooks import Webhooks

SUBMIT_SECONDS = 20
"""A request that Kafka has not taken by then is told to try again."""
LAST_UPDATES_SECONDS = 1

log = logging.getLogger(__name__)


def run(settings: Settings, roles: Collection[str]) -> None:
    logs.configure(settings.log_level, settings.log_format)
    if not settings.database and not {"enrich", "link", "summarise"} <= set(roles):
        raise InputError(
            "workers with different roles share a PostgreSQL database. Give --database URL, "
            "or run one `newsweave worker all` on SQLite."
        )
    check_encoding(settings.encoding)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        topics = create_missing(settings)
        store = stack.enter_context(Store.open(settings, writer=True, shared=True))
        worker = _Worker(settings, roles, topics, store, stack)
        lag.watch(settings, topics)
        deadline = Deadline()
        supervise([deadline.run, deadline.watching(partial(worker.run, listener, deadline))])


def _listen(settings: Settings) -> socket.socket:
    """Several workers on one machine cannot all have the default port."""
    if "port" not in settings.model_fields_set:
        with suppress(InputError):
            return listen(settings)
        settings = settings.model_copy(update={"port": 0})
    return listen(settings)


class _Worker:
    def __init__(
        self,
        settings: Settings,
        roles: Collection[str],
        topics: Topics,
        store: Store,
        stack: ExitStack,
    ) -> None:
        self._settings = settings
        self._roles = roles
        self._topics = topics
        self._store = store
        asks = "link" in roles or "http" in roles
        self._chat = stack.enter_context(open_chat(settings, store)) if asks else None
        if "link" in roles:
            self._feeds = read_feed_list(settings.feeds, settings.full_text)
            self._pipeline = stack.enter_context(open_pipeline(settings, store))
            # A worker with both roles does both in one transaction, which is cheaper.
            self._pipeline.defer = "summarise" not in roles
            self._enricher = self._pipeline.enrich
            chores = open_chores(settings, store, self._pipeline, self._chat)
            self._chores = stack.enter_context(chores)
        elif "enrich" in roles:
            self._enricher = open_enricher(settings, store)

    async def run(self, listener: socket.socket, deadline: Deadline, stop: asyncio.Event) -> None:
        settings, roles, store = self._settings, self._roles, self._store
        async with Outlet(settings, self._topics) as outlet:
            service = Service(settings, store, partial(_submit, outlet), self._chat)
            service.loading, service.probes_only = True, "http" not in roles
            service.queues, service.census.relayed_to = True, self._topics.updates
            parts: list[Part] = [partial(serve, service, listener)]
            stages: dict[str, Stage] = {}
            relay = None
            if "enrich" in roles:
                stages["enrich"] = Enrich(settings.reading, self._enricher, outlet)
            if "summarise" in roles:
                stages["summarise"] = Summarise(store, outlet)
            if "link" in roles:
                stages["link"] = link = Link(store, self._pipeline, outlet, settings.desk)
                relay = Relay(store, link, outlet, self._pipeline.defer)
                # What must happen once for a desk is done by its linker.
                webhooks = Webhooks(store, service.tails, link.holds)
                poll = partial(
                    _while, partial(link.holds, settings.desk), partial(self._poll, outlet)
                )
                parts += [
                    until_stopped(relay.run),
                    until_stopped(webhooks.run),
                    until_stopped(poll),
                    until_stopped(
                        partial(keep_doing, self._chores, store, self._pipeline, link.holds)
                    ),
                ]
            for kind in KINDS.values():
                if kind.role in roles:
                    stages[kind.group] = Taking(kind, settings, store, outlet)
            if "recommend" in roles:
                parts.append(until_stopped(Recommend(store, service.feeds, outlet).run))
            agents = [Agent(settings, self._topics, role, stages[role]) for role in stages]
            parts += [agent.run for agent in agents]
            parts.append(until_stopped(partial(self._get_ready, service, agents)))
            await together(list(map(deadline.watching, parts)), stop)
            if relay:
                # Any that are left wait in the log for the next linker.
                with suppress(TimeoutError):
                    await asyncio.wait_for(relay.send_last(), LAST_UPDATES_SECONDS)

    async def _poll(self, outlet: Outlet) -> None:
        settings, submit = self._settings, partial(_submit, outlet)
        if self._feeds:
            given = self._feeds, self._store, settings.reading, submit, settings.poll_seconds
            await until_done(lambda: Poller(*given).run())

    async def _get_ready(self, service: Service, agents: Sequence[Agent]) -> None:
        while not all(agent.joined for agent in agents):
            await asyncio.sleep(0.05)
        service.loading = False
        log.info("ready as %s", ", ".join(self._roles))


async def _submit(outlet: Outlet, records: Sequence[Record]) -> None:
    try:
        async with asyncio.timeout(SUBMIT_SECONDS):
            await outlet.send(letters.addressed(record, outlet.topics) for record in records)
    except TimeoutError:
        raise BrokerError(f"Kafka took no records for {SUBMIT_SECONDS} s") from None
    except RecordError as error:
        raise InputError(str(error)) from None


async def _while(
    condition: Callable[[], Awaitable[bool]], work: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    """Do some work whenever a condition holds, and cancel it when it does not."""
    async with asyncio.TaskGroup() as tasks:
        while True:
            while not await condition():
                await asyncio.sleep(0.5)
            task = tasks.create_task(work())
            while await condition():
                await asyncio.sleep(0.5)
            task.cancel()
