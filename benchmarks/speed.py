"""Times `newsweave ingest` against the usual stack, each as a whole process, in turns.

python benchmarks/speed.py DATA [--runs N] [--baseline-python PYTHON]
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import commands
import public

from newsweave.calibration.scoring import b_cubed

BASELINE = Path(__file__).with_name("baseline.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sets", nargs="+", default=["headlines-dev"], choices=public.SCORED_ON)
    parser.add_argument(
        "--baseline-python", default=sys.executable, help="one that has sentence-transformers"
    )
    options = parser.parse_args()

    def items(name: str) -> Path:
        return options.data / "stories" / name / "items.jsonl.xz"

    with tempfile.TemporaryDirectory() as scratch:
        groups = Path(scratch, "groups.jsonl")

        def baseline(name: str) -> commands.Cost:
            return commands.timed(options.baseline_python, BASELINE, items(name), output=groups)

        # This downloads the baseline's model and warms the disk cache.
        baseline("live-tweets-dev")
        for name in options.sets:
            theirs, ours = [], []
            for run in range(options.runs):
                theirs.append(baseline(name))
                ours.append(commands.ingest(items(name), store := Path(scratch, f"{name}-{run}")))
            found = {
                "baseline": (theirs, list(map(json.loads, groups.read_text().splitlines()))),
                "newsweave": (ours, commands.export(store, "items")),
            }
            labels, seconds = public.load(options.data, name).labels, {}
            for who, (costs, placed) in found.items():
                seconds[who] = statistics.median(cost.seconds for cost in costs)
                score = b_cubed(commands.placed(placed), labels, public.SCORED_ON[name])
                memory = max(cost.megabytes for cost in costs)
                print(f"{name:18} {who:10} {seconds[who]:5.1f} s {memory:5.0f} MB  F1 {score:.3f}")
            print(f"{name:18} {seconds['baseline'] / seconds['newsweave']:.1f} times as fast")

        cost = commands.ingest(items("headlines-train"), Path(scratch, "train"))
        print(f"{'headlines-train':18} newsweave  {cost.seconds:5.1f} s {cost.megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
