"""Real `newsweave worker` processes. A module shares some, with a desk for each test."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

import httpx2
import pytest
from kafka import KafkaAdminClient, KafkaProducer
from prometheus_client.parser import text_string_to_metric_families
from site_fixtures import PATIENCE, wait_for

from newsweave.store.database import Store
from newsweave.store.views import Views

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))


class Worker:
    def __init__(self, cluster, arguments, bug, env):
        self._log = cluster.folder / f"{uuid.uuid4().hex}.log"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("NEWSWEAVE_")}
        program = ["-c", f"{bug}\nfrom newsweave.cli import main\nmain()"]
        command = [sys.executable, *(program if bug else ["-m", "newsweave"]), "worker"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                cwd=cluster.folder,
                env=inherited | env | {"no_proxy": "*"},
                stderr=log,
            )
        cluster.stack.enter_context(self.process)
        cluster.stack.callback(self.process.kill)
        self._stack = cluster.stack

    @property
    def log(self):
        return self._log.read_text()

    def says(self, words):
        def said():
            running = self.process.poll() is None
            assert running or words in self.log, self.log
            return words in self.log

        wait_for(said)
        return self

    def ready(self):
        return self.says("ready as")

    @cached_property
    def http(self):
        line = next(each for each in self.ready().log.splitlines() if "listening on" in each)
        client = httpx2.Client(base_url=json.loads(line)["url"], trust_env=False, timeout=PATIENCE)
        return self._stack.enter_context(client)

    def metric(self, name, **labels):
        """None if it has no such sample yet."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (s for family in families for s in family.samples if s.name == name)
        return next((s.value for s in samples if labels.items() <= s.labels.items()), None)

    def exits(self):
        return self.process.wait(PATIENCE)

    def stop(self):
        self.process.terminate()
        return self.exits()


class Cluster:
    """Topics and a store of its own. Pass `env` to a command that should use them."""

    def __init__(self, stack, kafka, folder, database=None, prefix=None):
        self.stack, self.folder, self.address = stack, folder, kafka.address
        self.prefix = prefix or f"test-{uuid.uuid4().hex[:8]}"
        self._database = database
        self.env = self.settings()
        stack.callback(self._drop_topics, kafka)

    def settings(self, **more):
        settings = {"kafka": self.address, "topic_prefix": self.prefix, "kafka_partitions": 2}
        settings |= {"data": self.folder / "data", "database": self._database or ""}
        return {f"NEWSWEAVE_{k.upper()}": str(v) for k, v in (settings | more).items()}

    def worker(self, *arguments, bug="", **settings):
        """`bug` is Python to run in it first."""
        return Worker(self, arguments, bug, self.settings(**{"port": 0} | settings))

    def topic(self, name):
        return f"{self.prefix}.{name}"

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.address))

    def make_topics(self, *names, partitions=1):
        """As a user would, with all of Kafka's defaults."""
        shape = {"num_partitions": partitions, "replication_factor": 1}
        with self.admin() as admin:
            admin.create_topics(
                dict.fromkeys(map(self.topic, names), shape), wait_for_metadata=True
            )

    def producer(self, **options):
        options |= {"bootstrap_servers": self.address, "max_request_size": 100_000_000}
        return closing(KafkaProducer(**options))

    def send(self, *values, topic="articles", partition=0, headers=None, **options):
        """Returns each one's origin. A dict or a list is sent as JSON."""
        values = [json.dumps(v).encode() if isinstance(v, dict | list) else v for v in values]
        with self.producer(**options) as producer:
            sent = [producer.send(self.topic(topic), v, b"", headers, partition) for v in values]
            offsets = [each.get(PATIENCE).offset for each in sent]
        return [{"topic": self.topic(topic), "partition": partition, "offset": n} for n in offsets]

    def messages(self, topic):
        from verifier import read_topic

        return read_topic(self.address, self.topic(topic))

    def records(self, topic):
        return [json.loads(each.value) for each in self.messages(topic) if each.value[:1] == b"{"]

    def letter(self, origin):
        """Waits for the one dead letter from there."""
        [letter] = wait_for(
            lambda: [one for one in self.records("dead-letters") if one["origin"] == origin]
        )
        return letter

    def export(self, what, desk="default"):
        with self._store.reading() as connection:
            return list(getattr(Views(connection, desk), f"all_{what}")())

    def stored(self, *ids, desk="default"):
        """Waits for these items, and gives all of the desk's by id."""

        def items():
            found = {item["id"]: item for item in self.export("items", desk)}
            return found.keys() >= set(ids) and found

        return wait_for(items)

    def relayed(self, desk="default"):
        """Waits until the topic has all of the desk's log, and gives the topic's updates."""

        def updates():
            its = {u["seq"]: u for u in self.records("timeline-updates") if u["desk"] == desk}
            return len(its) == len(self.export("updates", desk)) and list(its.values())

        return wait_for(updates)

    @cached_property
    def _store(self):
        return self.stack.enter_context(Store(self.folder / "data", url=self._database))

    def _drop_topics(self, kafka):
        kafka.start()
        with self.admin() as admin:
            if own := [name for name in admin.list_topics() if name.startswith(self.topic(""))]:
                admin.delete_topics(own)


@pytest.fixture(scope="session")
def open_cluster(kafka, tmp_path_factory):
    @contextmanager
    def open_cluster(database=None, prefix=None):
        with ExitStack() as stack:
            yield Cluster(stack, kafka, tmp_path_factory.mktemp("cluster"), database, prefix)

    return open_cluster


@pytest.fixture
def cluster(open_cluster):
    """On SQLite, with no topics or workers yet."""
    with open_cluster() as cluster:
        yield cluster


@pytest.fixture
def name(request):
    """For a desk of the test's own."""
    return request.node.name
