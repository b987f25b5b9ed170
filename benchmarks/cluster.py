"""Measures the workers, with Kafka and PostgreSQL on this machine too.

python benchmarks/cluster.py DATA [--only throughput|live]
"""

import argparse
import lzma
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import commands
import numpy as np
import orjson
import public
import service
from kafka import KafkaConsumer, KafkaProducer

from newsweave.calibration.scoring import b_cubed
from newsweave.cluster.topics import create_missing
from newsweave.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from servers import Kafka, Postgres

SET = "headlines-dev"
LAYOUTS = {"one worker": ["all"], "roles apart": ["enrich", "link", "summarise"]}
PATIENCE = 120

now = time.perf_counter


class Cluster:
    """Fresh topics, workers on them, and a plain producer and consumer."""

    def __init__(self, kafka: Kafka, database: str, scratch: Path, stack: ExitStack) -> None:
        self._prefix, self._scratch, self._stack = uuid.uuid4().hex, scratch, stack
        settings = {"kafka": kafka.address, "database": database, "topic_prefix": self._prefix}
        self._env = os.environ | {f"NEWSWEAVE_{k.upper()}": v for k, v in settings.items()}
        self.logs: dict[subprocess.Popen, Path] = {}
        self.heard: dict[str, float] = {}
        """When each item was first in an update."""
        create_missing(Settings.load(settings))
        brokers = {"bootstrap_servers": kafka.address}
        self.producer = stack.enter_context(closing(KafkaProducer(**brokers, linger_ms=5)))
        topic = f"{self._prefix}.timeline-updates"
        consumer = KafkaConsumer(topic, **brokers, auto_offset_reset="earliest")
        done = threading.Event()
        listener = threading.Thread(target=self._listen, args=[consumer, done])
        listener.start()
        stack.callback(listener.join)
        stack.callback(done.set)

    def _listen(self, consumer: KafkaConsumer, done: threading.Event) -> None:
        with closing(consumer):
            while not done.is_set():
                for messages in consumer.poll(timeout_ms=200).values():
                    for message in messages:
                        for id_ in orjson.loads(message.value).get("items_added", ()):
                            self.heard.setdefault(id_, now())

    def command(self, *arguments: object) -> bytes:
        command = [*commands.NEWSWEAVE, *map(str, arguments)]
        return subprocess.check_output(command, env=self._env, cwd=self._scratch)

    def start(self, roles: list[str]) -> None:
        for role in roles:
            log = self._scratch / f"{self._prefix}-{len(self.logs)}.log"
            with log.open("wb") as file:
                command = [*commands.NEWSWEAVE, "worker", role, "--port", "0"]
                worker = subprocess.Popen(command, env=self._env, cwd=self._scratch, stderr=file)
            self._stack.enter_context(worker)
            self._stack.callback(worker.terminate)
            self.logs[worker] = log

    def until(self, condition) -> None:
        deadline = now() + PATIENCE
        while not condition():
            if now() > deadline or any((worker.poll() or 0) > 0 for worker in self.logs):
                raise SystemExit("".join(log.read_text() for log in self.logs.values()))
            time.sleep(0.02)

    def ready(self) -> None:
        self.until(lambda: all("ready as" in log.read_text() for log in self.logs.values()))

    def send(self, item: dict) -> None:
        topic = f"{self._prefix}.{'posts' if item.get('kind') == 'post' else 'articles'}"
        self.producer.send(topic, orjson.dumps(item), item["id"].encode())

    def pace(self, items, rate: float) -> dict[str, float]:
        """Send at a steady rate, and return when each was due."""
        started, due = now(), {}
        for number, item in enumerate(items):
            due[item["id"]] = started + number / rate
            time.sleep(max(0, due[item["id"]] - now()))
            self.send(item)
        return due


def throughput(data: Path, kafka: Kafka, postgres: Postgres, scratch: Path) -> None:
    file, labels = data / "stories" / SET / "items.jsonl.xz", public.load(data, SET).labels
    with lzma.open(file) as lines:
        items = sorted(map(orjson.loads, lines), key=lambda item: item["published"])
    alone = commands.ingest(file, scratch / "alone").seconds

    def report(name: str, seconds: float, stored: list[dict]) -> None:
        score = b_cubed(commands.placed(stored), labels, public.SCORED_ON[SET])
        print(f"{name:24} {seconds:5.1f} s  {alone / seconds:4.0%} of ingest  F1 {score:.3f}")

    report("ingest", alone, commands.export(scratch / "alone", "items"))
    for layout, roles in LAYOUTS.items():
        for way in "backlog", "publish":
            with ExitStack() as stack:
                cluster = Cluster(kafka, postgres.new_database(), scratch, stack)
                if way == "backlog":
                    for item in items:
                        cluster.send(item)
                    cluster.producer.flush()
                    started = now()
                    cluster.start(roles)
                else:
                    cluster.start(roles)
                    cluster.ready()
                    started = now()
                    cluster.command("publish", file)
                cluster.until(lambda cluster=cluster: len(cluster.heard) == len(items))
                seconds, stored = now() - started, cluster.command("export", "items")
                report(f"{layout}, {way}", seconds, list(map(orjson.loads, stored.splitlines())))


def live(options: argparse.Namespace, kafka: Kafka, postgres: Postgres, scratch: Path) -> None:
    items, file = service.stream(options.data), scratch / "stored.jsonl"
    file.write_bytes(b"\n".join(map(orjson.dumps, islice(items, options.items))))
    with ExitStack() as stack:
        cluster = Cluster(kafka, postgres.new_database(), scratch, stack)
        cluster.command("ingest", file)
        cluster.start(["all", "all"])
        cluster.ready()
        cluster.send(first := next(items))
        cluster.until(lambda: first["id"] in cluster.heard)
        print(f"{len(cluster.heard):,} items are stored, and their updates sent")

        def delays(seconds: float) -> np.ndarray:
            due = cluster.pace(islice(items, int(options.rate * seconds)), options.rate)
            cluster.until(lambda: cluster.heard.keys() >= due.keys())
            return np.array([cluster.heard[id_] - at for id_, at in due.items()])

        median, slow, worst = np.percentile(delays(options.seconds), [50, 99, 100])
        print(f"publish to update: median {median:.2f} s, 99th {slow:.2f} s, worst {worst:.2f} s")

        def last_lease(worker: subprocess.Popen) -> str:
            lines = map(orjson.loads, cluster.logs[worker].read_text().splitlines())
            return max(
                (x["time"] for x in lines if "linking partition" in x["message"]), default=""
            )

        max(cluster.logs, key=last_lease).kill()
        print(f"from kill -9 of the linker to the next update: {delays(15).max():.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("--only", choices=["throughput", "live"])
    parser.add_argument("--items", type=int, default=100_000, help="in the live store")
    parser.add_argument("--rate", type=float, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    options.data = options.data.absolute()
    with tempfile.TemporaryDirectory() as scratch, Kafka() as kafka, Postgres() as postgres:
        if options.only != "live":
            throughput(options.data, kafka, postgres, Path(scratch))
        if options.only != "throughput":
            live(options, kafka, postgres, Path(scratch))


if __name__ == "__main__":
    main()
