"""Measures a store under retention: its size over months, and `expire`, `backup` and `restore`.

python benchmarks/keeping.py DATA [--items N] [--days N]
"""

import argparse
import sqlite3
import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import months
from commands import NEWSWEAVE, ingest, timed

from newsweave.store.sqlite import FILE

PARTS = 20


def measure(store: Path) -> tuple[int, float]:
    """Its items, and its megabytes."""
    with closing(sqlite3.connect(store / FILE)) as database:
        [(items,)] = database.execute("SELECT count(*) FROM items")
    return items, (store / FILE).stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--days", type=int, default=7)
    options = parser.parse_args()
    size = options.items // PARTS
    stream = months.stream(options.data, options.items, size)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        store, backup, said = scratch / "store", scratch / "backup.zip", scratch / "said"
        print("   taken    kept      MB  removed  expire s  CPU s")
        for part in range(1, PARTS + 1):
            ingest(months.write(islice(stream, size), scratch / "part.jsonl"), store)
            before, _ = measure(store)
            cost = timed(*NEWSWEAVE, "expire", "--days", options.days, "--data", store, output=said)
            kept, megabytes = measure(store)
            row = f"{part * size:8}{kept:8}{megabytes:8.1f}{before - kept:9}"
            print(f"{row}{cost.seconds:10.1f}{cost.cpu:7.1f}", flush=True)
        for command, data in ("backup", store), ("restore", scratch / "restored"):
            cost = timed(*NEWSWEAVE, command, backup, "--data", data, output=said)
            print(f"{command}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB of memory")
        print(f"the backup is {backup.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
