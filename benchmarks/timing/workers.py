"""The workers, with Kafka and PostgreSQL on this machine too."""

import asyncio
import sys
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import commands
import orjson
import psycopg
from kafka import KafkaConsumer, KafkaProducer
from service import Server, now

from newsweave.cluster.topics import create_missing
from newsweave.settings import Settings
from timing import live, routes
from timing.bench import SMALL_STORE, Bench, Filled
from timing.inputs import TYPICAL, Input
from timing.sizing import Demand
from timing.tables import duration, figure, score, table, trying

sys.path.append(str(Path(__file__).parents[2] / "deploy"))
from servers import Kafka, Postgres

INPUTS = "mind-small", "mind", "headlines-dev", "live-tweets-dev", "stance-small"
"""For one worker. Those with a role each get the large input of each kind."""
ROLES = "enrich", "link", "summarise"
SERVING = *ROLES, "http"
"""With `recommend`, a worker would be busy sending a feed to each reader who has clicked."""
BRIEFLY = 2


class Cluster:
    """Fresh topics and a fresh database, workers on them, and a plain consumer of updates."""

    def __init__(self, bench: Bench, kafka: Kafka, postgres: Postgres, stack: ExitStack) -> None:
        self._prefix, self._stack = uuid.uuid4().hex, stack
        self._kafka, self._postgres = kafka, postgres
        self._topics = "--kafka", kafka.address, "--topic-prefix", self._prefix
        self._database = postgres.new_database()
        self.store = Filled(bench.scratch / self._prefix, "--database", self._database)
        self.workers: list[Server] = []
        self.heard: dict[str, dict[str, float]] = defaultdict(dict)
        """When each desk's items were first in an update."""
        create_missing(Settings.load({"kafka": kafka.address, "topic_prefix": self._prefix}))
        done = threading.Event()
        listener = threading.Thread(target=self._listen, args=[done])
        listener.start()
        stack.callback(listener.join)
        stack.callback(done.set)

    def _listen(self, done: threading.Event) -> None:
        topic, brokers = f"{self._prefix}.timeline-updates", self._kafka.address
        consumer = KafkaConsumer(topic, bootstrap_servers=brokers, auto_offset_reset="earliest")
        with closing(consumer):
            while not done.is_set():
                for messages in consumer.poll(timeout_ms=200, max_records=5000).values():
                    for update in (orjson.loads(message.value) for message in messages):
                        for id_ in update.get("items_added", ()):
                            self.heard[update["desk"]].setdefault(id_, now())

    def command(self, *arguments: object) -> commands.Cost:
        output = self.store.folder / "output"
        return commands.timed(*commands.NEWSWEAVE, *arguments, *self._topics, output=output)

    def start(self, *each_ones_roles: Sequence[str]) -> None:
        new = [self.store.serve("worker", *roles, *self._topics) for roles in each_ones_roles]
        self.workers += map(self._stack.enter_context, new)
        for worker in new:
            worker.until(lambda worker=worker: worker.said("ready as"))

    def until(self, condition) -> None:
        """Fails if the first living worker ends meanwhile."""
        next(each for each in self.workers if each.process.poll() is None).until(condition)

    def publish(self, given: Input, desk: str, starting: str | None = None) -> float:
        """The seconds until every item is in an update, from the start of a worker if named."""
        started = now()
        self.command("publish", given.file, "--desk", desk)
        if starting:
            started = now()
            self.start([starting])
        self.until(lambda: len(self.heard[desk]) == len(given))
        return now() - started

    def pace(self, items: list[dict], rate: float) -> list[float]:
        """Send at a steady rate, and return each one's delay from when it was due."""
        brokers, due, heard = self._kafka.address, {}, self.heard["default"]
        with closing(KafkaProducer(bootstrap_servers=brokers, linger_ms=5)) as producer:
            producer.partitions_for(topic := f"{self._prefix}.articles")
            started = now()
            for number, item in enumerate(items):
                due[item["id"]] = started + number / rate
                time.sleep(max(0, due[item["id"]] - now()))
                producer.send(topic, orjson.dumps(item), item["id"].encode())
        self.until(lambda: all(id_ in heard for id_ in due))
        return [heard[id_] - at for id_, at in due.items()]

    def used(self) -> dict[str, float]:
        """CPU seconds and bytes so far, with one worker for each role."""
        pids = dict(zip(ROLES, (each.process.pid for each in self.workers), strict=True))
        pids |= {"postgres": self._postgres.pid, "kafka": self._kafka.pid}
        with psycopg.connect(self._database) as connection:
            [(stored,)] = connection.execute("SELECT pg_database_size(current_database())")
        logs = self._kafka.directory.rglob(f"{self._prefix}.*/*.log")
        sizes = {"stored": stored, "logged": sum(log.stat().st_size for log in logs)}
        return {name: commands.cpu_seconds(pid) for name, pid in pids.items()} | sizes


def kafka(bench: Bench) -> None:
    chosen = bench.chosen(*INPUTS)
    typical = {kind: bench.input(name) for kind, name in TYPICAL.items()}
    for given in *chosen, *typical.values():
        bench.ingested(given)
    header = "Workers", "Input", "Time", "÷ `ingest`", "F1", "F1 of `ingest`"
    with Kafka() as broker, Postgres() as postgres:

        def measured(layout: str, cluster: Cluster, given: Input, desk: str, seconds: float):
            cost, store = bench.ingested(given)
            both = (cluster.store, "--desk", desk), (store,)
            f1 = [given.f1(s.export("items", *o)) if given.labels else None for s, *o in both]
            ratio = figure(seconds / cost.seconds)
            rows.append([layout, given.name, duration(seconds), ratio, *map(score, f1)])

        with table("kafka", *header) as rows:
            with trying("one worker"), ExitStack() as stack:
                cluster = Cluster(bench, broker, postgres, stack)
                seconds = cluster.publish(given := typical["headlines"], "backlog", starting="all")
                measured("`all`, starting on a backlog", cluster, given, "backlog", seconds)
                for given in chosen:
                    measured(
                        "`all`", cluster, given, given.name, cluster.publish(given, given.name)
                    )
            with trying("roles apart"), ExitStack() as stack:
                cluster = Cluster(bench, broker, postgres, stack)
                cluster.start(*([role] for role in ROLES))
                cluster.publish(bench.input("mind-small"), "warm-up")
                for kind, given in typical.items():
                    seconds, bench.demands[kind] = _demand(cluster, given)
                    measured("One for each role", cluster, given, given.name, seconds)
        with ExitStack() as stack:
            cluster = Cluster(bench, broker, postgres, stack)
            cluster.store.fill(bench, SMALL_STORE)
            for measure in _routes, _delays, _signals:
                with trying(measure.__name__):
                    measure(bench, cluster)


def _demand(cluster: Cluster, given: Input) -> tuple[float, Demand]:
    _, linker, summariser = cluster.workers

    def serial() -> float:
        """A desk's linker and its summarisers take turns."""
        stages = (x.metric("newsweave_stage_seconds_sum", "stage") for x in (linker, summariser))
        return next(stages)["batch"] + next(stages)["summarise"]

    before = cluster.used() | {"serial": serial()}
    seconds = cluster.publish(given, given.name)
    # The summariser goes on after the last update.
    held = None
    while held != (held := serial()):
        time.sleep(0.5)
    after = cluster.used() | {"serial": held}
    each = {name: (after[name] - before[name]) / len(given) for name in after}
    events = len(cluster.store.export("events", "--desk", given.name)) / len(given)
    memory = max(commands.resident_bytes(worker.process.pid) for worker in cluster.workers)
    return seconds, Demand(**each, events=events, memory=memory)


def _routes(bench: Bench, cluster: Cluster) -> None:
    with bench.small.serve("run") as server:
        embedded = asyncio.run(routes.each_route(server.port, bench.small))
    cluster.start(SERVING)
    [worker] = cluster.workers
    cluster.until(lambda: cluster.heard["default"].keys() >= set(cluster.store.ids))
    with table("worker-routes", "Request to a worker", "Median", "÷ `run` on SQLite") as rows:
        found = asyncio.run(routes.each_route(worker.port, cluster.store))
        for name in filter(embedded.__contains__, found):
            seconds = found[name][1]
            rows.append([name, duration(seconds), figure(seconds / embedded[name][1])])


def _delays(bench: Bench, cluster: Cluster) -> None:
    def delays(seconds: float) -> list[str]:
        items = list(islice(cluster.store.arrivals, int(bench.options.rate * seconds)))
        return live.spread(cluster.pace(items, bench.options.rate))

    def last_lease(worker: Server) -> str:
        return max((each["time"] for each in worker.said("linking partition")), default="")

    with table("kafka-live", "From publishing to the update", *live.SPREAD) as rows:
        cluster.start(SERVING)
        # The desk may have a new linker, which has to load it.
        delays(BRIEFLY)
        rows.append(["With two workers", *delays(bench.options.seconds)])
        max(cluster.workers, key=last_lease).process.kill()
        rows.append(["Just after `kill -9` of the linker", *delays(BRIEFLY)])


def _signals(bench: Bench, cluster: Cluster) -> None:
    store = cluster.store
    with table("kafka-signals", "On Kafka", "Time", "Against", "Ratio") as rows:

        def add(name: str, seconds: float, other: str, its: float) -> None:
            rows.append([name, duration(seconds), other, figure(seconds / its)])

        exported = store.run("export", "updates").seconds
        subscribed = cluster.command("subscribe", "--to-end").seconds
        add(f"`subscribe` to {len(store.printed()):,} updates", subscribed, "`export`", exported)

        cluster.start(["recommend"])
        worker = cluster.workers[-1]
        for kind in "queries", "clicks":

            def taken(kind: str = kind) -> float:
                return worker.metric("newsweave_signals_total", "kind")[kind]

            file, wanted, started = store.more(kind), taken() + store.signals, now()
            cluster.command("publish", file, "--as", kind)
            worker.until(lambda taken=taken, wanted=wanted: taken() >= wanted)
            other = f"`ingest --as {kind}`"
            name = f"`publish` of {store.signals:,} {kind}, until taken"
            add(name, now() - started, other, store.costs[other].seconds)

        before = worker.metric("newsweave_recommendations_total")[""]
        time.sleep(BRIEFLY)
        sent = worker.metric("newsweave_recommendations_total")[""] - before
        rows.append(["Each feed sent to `recommendations`", duration(BRIEFLY / sent), "", ""])
