"""Measures what grows with the store: months of news, restarts after them, and bursts.

python benchmarks/scale.py DATA [--items N] [--burst N] [--store DIR]
"""

import argparse
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2
import months
import numpy as np
import psutil
from commands import NEWSWEAVE, cpu_seconds, resident_bytes
from service import Server

from newsweave.records import timestamp
from newsweave.store.sqlite import FILE
from newsweave_models.text.vocabulary import vocabulary

FEATURES = (
    ("watchlist", "add", "disasters", "flood OR earthquake OR quake OR typhoon OR explosion"),
    (
        "watchlist",
        "add",
        "markets",
        "--term",
        "stocks",
        "--term",
        "interest rates",
        "--term",
        "oil",
    ),
    ("watchlist", "add", "war", "Ukraine AND Russia"),
    ("topics", "follow", "flood"),
)
SAMPLE_SECONDS = 0.1
BURST_SECONDS = 3 * 3600

now = time.perf_counter


class Sample(NamedTuple):
    items: int
    wall: float
    cpu: float
    megabytes: float


def prepare(data: Path, store: Path) -> None:
    for command in (("outlets", "import", data / "stance" / "outlets.csv"), *FEATURES):
        subprocess.run([*NEWSWEAVE, *command, "--data", store], check=True, stdout=subprocess.PIPE)


def usage(pid: int) -> tuple[float, float]:
    """The CPU seconds and resident megabytes of a process and its children."""
    with suppress(psutil.Error):
        return cpu_seconds(pid), resident_bytes(pid) / 1e6
    return 0, 0


def ingest(file: Path, store: Path) -> list[Sample]:
    """Watches one `newsweave ingest` from outside. There is a sample for each commit seen."""
    samples, stored, peak, started = [], 0, 0, now()
    command = [*NEWSWEAVE, "ingest", file, "--data", store]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
        closing(sqlite3.connect(store / FILE, timeout=60)) as database,
    ):
        cpu = 0
        while process.poll() is None:
            [(number,)] = database.execute("SELECT coalesce(max(number), 0) FROM items")
            used, memory = usage(process.pid)
            cpu, peak = max(cpu, used), max(peak, memory)
            if number > stored:
                samples.append(Sample(number, now() - started, cpu, peak))
                stored, peak = number, 0
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return [*samples, Sample(stored, now() - started, cpu, peak)]


def report(name: str, samples: list[Sample]) -> None:
    """The first tenth starts at the first commit, so that reading the file is no part of it."""
    items, wall, cpu, megabytes = np.array(samples[:-1]).T
    marks = np.linspace(items[0], items[-1], 11)
    speeds = [np.diff(marks) / np.diff(np.interp(marks, items, clock)) for clock in (wall, cpu)]
    peak = max(sample.megabytes for sample in samples)
    whole = samples[-1]
    print(f"{name}: {whole.wall:.0f} s, {whole.cpu:.0f} s of CPU, {peak:.0f} MB at most")
    memory = [megabytes[(items >= marks[at])][: len(items) // 10 or 1].max() for at in range(10)]
    for title, row in zip(("items/s", "items/CPU s", "MB"), (*speeds, memory), strict=True):
        tenths = "".join(f"{value:7.0f}" for value in row)
        print(f"  {title:12}{tenths}   last to first {row[-1] / row[0]:.0%}", flush=True)


@contextmanager
def running(store: Path, log: Path) -> Iterator[tuple[subprocess.Popen, httpx2.Client]]:
    with (
        Server(log, "run", "--data", store) as server,
        httpx2.Client(timeout=120, trust_env=False) as client,
    ):
        client.base_url = f"http://127.0.0.1:{server.port}"
        yield server.process, client


def restart(name: str, store: Path, log: Path, item: dict, *, kill: bool = False) -> None:
    """Each time is from the start of the process."""
    started, times = now(), {}
    with running(store, log) as (server, client):
        late = item | {"id": f"late-{item['id']}", "published": months.START}
        for step, path, body in (
            ("/readyz", "/readyz", None),
            ("an item", "/v1/items", item),
            ("a feed", "/v1/readers/new/feed", None),
            ("front page", "/v1/stories", None),
            ("/metrics", "/metrics", None),
            ("a late item", "/v1/items", late),
            ("search by meaning", "/v1/search?q=rivers+overflow&by=meaning", None),
        ):
            client.request("POST" if body else "GET", path, json=body).raise_for_status()
            times[step] = now() - started
        cpu, memory = usage(server.pid)
        if kill:
            server.kill()
    steps = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in times.items())
    print(f"restart {name}: {steps}; {cpu:.1f} s of CPU, {memory:.0f} MB", flush=True)


def burst(posts: int, retweets: float) -> Iterator[dict]:
    """Three hours of one earthquake. `retweets` is their share, and early posts get most."""
    chance, words, originals = random.Random(0), sorted(vocabulary().common), []
    forms = (
        ("Strong", "Huge", "Magnitude 7.1", "Deadly", "Powerful", "BREAKING: 7.1"),
        ("earthquake", "quake"),
        ("hits", "strikes", "shakes", "rocks", "near"),
        ("Valdora", "Valdora, Chile", "the coast of Valdora", "#Valdora"),
        ("buildings collapse", "rescuers search rubble", "power is out", "many feared dead"),
    )
    for number in range(posts):
        published = timestamp(months.START + number * BURST_SECONDS // posts)
        post = {"id": f"{number:07}", "kind": "post", "source": f"user{number}"}
        post["published"] = published
        if originals and chance.random() < retweets:
            first = originals[int(len(originals) * chance.random() ** 4)]
            text = f"RT @{first['source']}: {first['text']}"
            yield post | {"text": text, "repost_of": first["id"]}
        else:
            said = [*map(chance.choice, forms), *chance.sample(words, chance.randrange(1, 5))]
            originals.append(post | {"text": " ".join(said)})
            yield originals[-1]


def measure_months(data: Path, items: int, store: Path, scratch: Path) -> None:
    stream = months.stream(data, items + 3, items // 10)
    file = months.write((next(stream) for _ in range(items)), scratch / "months.jsonl")
    prepare(data, store)
    report(f"{items:,} items", ingest(file, store))
    blocks = sum(path.stat().st_blocks for path in store.rglob("*"))
    print(f"  disk {blocks * 512 / 1e6:.0f} MB, {blocks * 512 / items:.0f} bytes an item")
    log = scratch / "run.log"
    restart("after a clean stop", store, log, next(stream), kill=True)
    restart("after kill -9", store, log, next(stream))
    shutil.rmtree(store / "index")
    restart("with the index deleted", store, log, next(stream))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/ and stance/")
    parser.add_argument("--items", type=int, default=500_000, help="0 leaves the months out")
    parser.add_argument("--burst", type=int, default=50_000, help="0 leaves the bursts out")
    parser.add_argument("--store", type=Path, help="a new folder, to keep the store of the months")
    options = parser.parse_args()
    if options.store and options.store.exists():
        parser.error(f"{options.store} exists")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.items:
            measure_months(options.data, options.items, options.store or scratch / "store", scratch)
        for title, retweets in (("varied posts", 0), ("posts, 90% retweets", 0.9)):
            if options.burst:
                prepare(options.data, store := scratch / f"burst-{retweets}")
                file = months.write(burst(options.burst, retweets), scratch / "burst.jsonl")
                report(f"a burst of {options.burst:,} {title}", ingest(file, store))


if __name__ == "__main__":
    main()
