"""Runs one peer on some files of items in time order, and prints each one's groups and seconds.

cd benchmarks && python -m peers single_pass|textclust|bertopic KIND=ITEMS.jsonl...

`single_pass` leaves its vectors beside the items. `bertopic` would work out the same ones, so it
takes those if they are there, and is charged the time that they took.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from peers import CHOSEN, methods

WARM_UP = 200


def vectors_of(records: list[dict], file: Path, reuse: bool) -> tuple[np.ndarray, float]:
    """Also the seconds that were saved."""
    kept = file.with_suffix(".npz")
    if reuse and kept.exists():
        with np.load(kept) as saved:
            return saved["vectors"], float(saved["seconds"])
    started = time.perf_counter()
    vectors = methods.embed(records)
    np.savez(kept, vectors=vectors, seconds=time.perf_counter() - started)
    return vectors, 0


def main() -> None:
    peer, *files = sys.argv[1:]
    method, chosen = getattr(methods, peer), json.loads(CHOSEN.read_text())[peer]
    for at, (kind, name) in enumerate(each.split("=", 1) for each in files):
        started = time.perf_counter()
        records = list(map(json.loads, Path(name).read_bytes().splitlines()))
        if not at:
            # Imports, loading and compiling belong to the start, which every file is charged.
            few = records[: WARM_UP if peer == "bertopic" else 1]
            method(few, None if peer == "textclust" else methods.embed(few), **chosen[kind])
            started = time.perf_counter()
        vectors, saved = None, 0
        if peer != "textclust":
            vectors, saved = vectors_of(records, Path(name), reuse=peer == "bertopic")
        groups = method(records, vectors, **chosen[kind])
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "saved": saved, "groups": groups}), flush=True)


if __name__ == "__main__":
    main()
