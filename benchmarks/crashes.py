"""Kills, pauses and cuts off workers while they take a stream, then has the result verified.

python benchmarks/crashes.py [ITEMS.jsonl] [--items N] [--layout together|apart] [--seed N]
"""

import argparse
import json
import lzma
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count, cycle, islice
from pathlib import Path

import psycopg
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition, errors
from kafka.admin import OffsetSpec
from verifier import verify

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from servers import Kafka, Postgres

LAYOUTS = {"together": ["all"] * 3, "apart": ["enrich", "enrich", "link", "link", "summarise"]}
FAULTS = ("kill_linker", "kill_any", "pause_writing", "database", "pause_idle", "broker")
PATIENCE_SECONDS = 150
"""Well short of the five minutes after which PostgreSQL itself ends a paused transaction."""

_READERS = {"enrich": ("articles", "posts"), "link": ("enriched", "dead-letters")}
_READERS["summarise"] = ("to-summarise",)
# A linker shows its lease as a lock in two parts, and holds a desk as a lock in one.
_WRITING = """
    SELECT application_name FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND locktype = 'advisory' AND granted
    GROUP BY pid, application_name HAVING count(DISTINCT objsubid) = 2
"""
_UNSENT = """
    SELECT FROM desks LEFT JOIN outbox ON desk = name WHERE desks.seq > coalesce(outbox.seq, 0)
"""
_HAPPENINGS = """
    Fire destroys warehouse in {}|Flood forces families from homes in {}|{} mayor resigns over audit
    |Train derails outside {}|Dock workers begin strike in {}|Measles outbreak closes {} schools
"""
_DETAILS = """
    police say {} people were hurt|{} firefighters at the scene|council promises {} million in aid
    |inquiry to hear {} witnesses|roads stay shut for {} days|hospital treats {} overnight
"""


def generated(draw: random.Random) -> Iterator[dict]:
    """A few happenings are in the news at a time, and each gets reports that add to it."""
    happenings, details = ([s.strip() for s in t.split("|")] for t in (_HAPPENINGS, _DETAILS))
    current = deque(maxlen=12)
    for number in count():
        if number % 10 == 0:
            town = "".join(draw.choice("bdgklmnrstv") + draw.choice("aeiou") for _ in range(4))
            current.append(draw.choice(happenings).format(town.title()))
        what, detail = draw.choice(current), draw.choice(details).format(draw.randrange(2, 90))
        words = {"title": f"{what}: {detail}"} if number % 5 else {"text": f"{what}, {detail}"}
        source = f"Outlet {draw.randrange(60)}"
        yield words | {"id": f"i{number}", "source": source, "published": 1735689600 + 60 * number}


def troubled(items: Iterable[dict], draw: random.Random) -> list[dict]:
    """Adds a second desk, edits, deletions, repeats of any version, and records to be refused."""
    sent, versions = [], []
    for number, item in enumerate(items):
        desk = "second" if draw.random() < 0.2 else "default"
        versions.append(item | {"desk": desk, "id": str(item["id"]), "category": "first"})
        sent.append(versions[-1])
        old, chance = draw.choice(versions[-400:]), draw.random()
        if chance < 0.05:
            field = "title" if old.get("title") else "text"
            versions.append(old | {field: f"Update: {old[field]}", "category": f"edit {number}"})
            sent.append(versions[-1])
        elif chance < 0.08:
            sent.append({"desk": old["desk"], "id": old["id"], "action": "delete"})
        elif chance < 0.13:
            sent.append(old)
        elif chance < 0.14:
            sent.append({"id": f"broken {number}", "broken": True})
    return sent


class Worker:
    def __init__(self, name: str, role: str, folder: Path, settings: dict[str, str]) -> None:
        self.name, self._role, self._folder = name, role, folder
        self.log = folder / f"{name}.log"
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("NEWSWEAVE_")}
        self._env |= {f"NEWSWEAVE_{key.upper()}": value for key, value in settings.items()}
        self._env["NEWSWEAVE_DATABASE"] += f"?application_name={name}"
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._since = log.tell()
            command = [sys.executable, "-m", "newsweave", "worker", self._role, "--port", "0"]
            self.process = subprocess.Popen(command, cwd=self._folder, env=self._env, stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def ready(self) -> bool:
        return b"ready as" in self.log.read_bytes()[self._since :]


class Trial:
    """Each fault is a method, which strikes while its share of the records is on its way."""

    def __init__(
        self, kafka: Kafka, postgres: Postgres, roles: Sequence[str], folder: Path, seed: int
    ) -> None:
        self._kafka, self._postgres = kafka, postgres
        self._roles, self._folder, self._draw = roles, folder, random.Random(seed)
        self._prefix = f"crashes-{uuid.uuid4().hex[:8]}"
        self._share: deque[dict] = deque()
        self._sent: list[dict] = []
        self._receipts: list = []

    def run(self, records: list[dict], faults: Sequence[str]) -> Counter:
        with ExitStack() as stack:
            self._start(stack)
            size = -(-len(records) // len(faults))
            for number, fault in enumerate(faults):
                self._share += records[number * size : (number + 1) * size]
                began = time.monotonic()
                getattr(self, fault)()
                self._feed(len(self._share))
                print(f"{fault}: {time.monotonic() - began:.1f} s", file=sys.stderr)
            self._recover()
            for worker in self._workers.values():
                worker.process.terminate()
            for worker in self._workers.values():
                assert worker.process.wait(PATIENCE_SECONDS) == 0, worker.log.read_text()
            counts = verify(self._kafka.address, self._prefix, self._database, self._sent)
        logs = "".join(worker.log.read_text() for worker in self._workers.values())
        counts["paused transactions ended"] = logs.count("would not let go")
        return counts

    def kill_linker(self) -> None:
        """In the middle of a transaction."""
        worker = self._stop_linker(writing=True)
        worker.kill()
        worker.start()

    def kill_any(self) -> None:
        for worker in self._draw.sample(list(self._workers.values()), 2):
            self._feed(len(self._share) // 2)
            time.sleep(self._draw.random() / 3)
            worker.kill()
            worker.start()

    def pause_writing(self) -> None:
        self._outlast(self._stop_linker(writing=True))

    def pause_idle(self) -> None:
        self._outlast(self._stop_linker(writing=False))

    def database(self) -> None:
        self._restart(self._postgres)

    def broker(self) -> None:
        self._restart(self._kafka)

    def _start(self, stack: ExitStack) -> None:
        self._database = self._postgres.new_database()
        settings = {"kafka": self._kafka.address, "topic_prefix": self._prefix}
        settings["database"] = self._database
        self._workers = {}
        for number, role in enumerate(self._roles):
            worker = Worker(f"{role}-{number}", role, self._folder, settings)
            self._workers[worker.name] = worker
            stack.callback(worker.kill)
        self._await_starts()
        self._producer = KafkaProducer(bootstrap_servers=self._kafka.address)
        stack.callback(self._producer.close, timeout=0)

    def _feed(self, number: int) -> None:
        for record in [self._share.popleft() for _ in range(min(number, len(self._share)))]:
            self._send(record)

    def _send(self, record: dict) -> None:
        topic = f"{self._prefix}.{'articles' if record.get('title') else 'posts'}"
        value, key = json.dumps(record).encode(), record["id"].encode()
        self._receipts.append(self._producer.send(topic, value, key))
        self._sent.append(record)

    def _stop_linker(self, writing: bool) -> Worker:
        """Freeze an active linker, either while it holds a desk or while it does not."""
        reserve = len(self._share) // 2

        def caught() -> Worker | None:
            if len(self._share) > reserve:
                self._feed(20)
            else:
                self._send(self._draw.choice([one for one in self._sent if "broken" not in one]))
            until = time.monotonic() + 0.5
            while not (name := store.execute(_WRITING).fetchone()):
                if time.monotonic() > until:
                    return None
                time.sleep(0.002)
            worker = self._workers[name[0]]
            time.sleep(self._draw.random() * (0.02 if writing else 0.3))
            worker.process.send_signal(signal.SIGSTOP)
            # A commit that was on its way still arrives.
            time.sleep(0.1)
            if (name in store.execute(_WRITING).fetchall()) == writing:
                return worker
            worker.process.send_signal(signal.SIGCONT)
            return None

        with psycopg.connect(self._database, autocommit=True) as store:
            return self._wait("a linker to catch", caught)

    def _outlast(self, paused: Worker) -> None:
        """The others must do all the work without it, and go on when it wakes."""
        self._feed(len(self._share) // 2)
        self._recover()
        self._feed(len(self._share))
        paused.process.send_signal(signal.SIGCONT)

    def _restart(self, server: Kafka | Postgres) -> None:
        # A worker that is still starting would exit, as it is meant to.
        self._await_starts()
        self._recover()
        self._feed(len(self._share) // 2)
        time.sleep(0.05 + self._draw.random() / 4)
        server.kill()
        self._feed(len(self._share) // 2)
        time.sleep(1)
        server.start()

    def _await_starts(self) -> None:
        self._wait("the workers to start", lambda: all(w.ready() for w in self._workers.values()))

    def _recover(self) -> None:
        while self._receipts:
            self._receipts.pop().get(PATIENCE_SECONDS)
        with closing(KafkaAdminClient(bootstrap_servers=self._kafka.address)) as client:
            # Twice, since each role makes work for the next.
            self._wait("the workers to catch up", lambda: self._idle(client) and self._idle(client))

    def _idle(self, client: KafkaAdminClient) -> bool:
        with suppress(errors.KafkaError), psycopg.connect(self._database) as store:
            for role, topics in _READERS.items():
                partitions = [
                    TopicPartition(topic["name"], partition["partition_index"])
                    for topic in client.describe_topics([f"{self._prefix}.{t}" for t in topics])
                    for partition in topic["partitions"]
                ]
                ends = client.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
                group = f"{self._prefix}.{role}"
                done = {k: v.offset for k, v in client.list_group_offsets(group)[group].items()}
                if any(done.get(each, 0) < ends[each].offset for each in partitions):
                    return False
                if role != "enrich" and store.execute(_UNSENT).fetchall():
                    return False
            return True
        return False

    def _wait(self, what: str, condition: Callable):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            for worker in self._workers.values():
                assert worker.process.poll() is None, f"it exited: {worker.log.read_text()}"
            assert time.monotonic() < deadline, f"waited too long for {what}: see {self._folder}"
            time.sleep(0.2)
        return found


def read(path: Path) -> Iterator[dict]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        yield from map(json.loads, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", nargs="?", type=Path, help="JSON Lines with distinct ids, or .xz")
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--layout", choices=LAYOUTS, default="together")
    parser.add_argument("--faults", type=int, default=3 * len(FAULTS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    draw = random.Random(options.seed)
    items = islice(read(options.file) if options.file else generated(draw), options.items)
    faults = list(islice(cycle(FAULTS), options.faults))
    folder = Path(tempfile.mkdtemp(prefix="newsweave-crashes-"))
    print(f"the workers' logs are in {folder}", file=sys.stderr)
    with Kafka() as kafka, Postgres() as postgres:
        trial = Trial(kafka, postgres, LAYOUTS[options.layout], folder, options.seed)
        counts = trial.run(troubled(items, draw), faults)
    print("verified:", ", ".join(f"{number:,} {what}" for what, number in counts.items()))


if __name__ == "__main__":
    main()
