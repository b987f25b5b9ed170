"""Scores `newsweave ingest` on the public streams.

python benchmarks/accuracy.py DATA [--encoder NAME]
"""

import argparse
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import commands
import public

from newsweave.calibration.scoring import b_cubed


def crisis_details(dataset: public.Dataset, items: list[dict]) -> None:
    marked = [item["id"] for item in items if item["role"] == "uninformative"]
    right = sum(dataset.chatter[id_] for id_ in marked)
    precision, recall = right / len(marked), right / sum(dataset.chatter.values())
    print(f"  uninformative: {precision:.3f} right, {recall:.3f} found")
    stories = defaultdict(Counter)
    for item in items:
        if item["role"] != "uninformative":
            stories[item["story"]][item["event"]] += 1
    crises = sorted(stories.values(), key=Counter.total)[-12:]
    counts = [len(events) for events in crises]
    lump = statistics.median(max(events.values()) / events.total() for events in crises)
    print(
        f"  the 12 largest stories have {min(counts)} to {max(counts)} events in their timelines "
        f"(median {statistics.median(counts):.0f}); the largest holds {lump:.0%} (median)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("--encoder", default="static")
    options = parser.parse_args()
    for name, level in public.SCORED_ON.items():
        with tempfile.TemporaryDirectory() as scratch:
            store, file = Path(scratch, "store"), options.data / "stories" / name / "items.jsonl.xz"
            commands.ingest(file, store, "--encoder", options.encoder)
            items = commands.export(store, "items")
        dataset = public.load(options.data, name)
        score = b_cubed(commands.placed(items), dataset.labels, level)
        print(f"{name:18} {level} F1 {score:.3f}")
        if dataset.chatter:
            crisis_details(dataset, items)


if __name__ == "__main__":
    main()
