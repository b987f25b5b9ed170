"""Times every feature by command, over HTTP and on Kafka, beside the peers. Prints Markdown.

python benchmarks/speed.py DATA [PART...]
"""

import argparse
import signal
import sys
import tempfile
import time
from pathlib import Path

from timing import comparing, features, inputs, intake, live, overheads, routes, sizing, workers
from timing.bench import Bench
from timing.tables import failures, trying

PARTS = {
    "peers": comparing.peers,
    "intake": intake.intake,
    "overheads": overheads.overheads,
    "storeless": features.storeless,
    "commands": features.on_stores,
    "routes": routes.on_stores,
    "feeds": live.feeds,
    "live": live.under_load,
    "kafka": workers.kafka,
    "sizing": sizing.sizing,
}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("data", type=lambda name: Path(name).absolute(), help="see docs/benchmarks.md")
    add("parts", nargs="*", metavar="PART", default=list(PARTS), help="sizing needs kafka")
    add("--inputs", nargs="+", choices=inputs.KINDS, help="in place of each part's own")
    add("--items", type=int, help="cut every input to this many")
    add("--peers", nargs="+", choices=comparing.PEERS, default=list(comparing.PEERS), help="to run")
    add("--peer-python", default=sys.executable, help="one that has the peers")
    add("--runs", type=int, default=3, help="to take a median of")
    add("--stored", type=int, default=50_000, help="headlines in the large store")
    add("--keep", type=Path, help="a folder to keep the large store in between runs")
    add("--queries", type=int, nargs="+", default=[10_000, 200_000], help="in a log")
    add("--feeds", type=int, default=300, help="requests of each kind")
    add("--rate", type=int, default=200, help="items a second, under load")
    add("--seconds", type=int, default=10, help="under load")
    add("--subscribers", type=int, default=200, help="under load")
    add("--events", type=int, default=50_000, help="in the index whose search is timed")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, and not {', '.join(unknown)}")
    if "sizing" in options.parts:
        options.parts.append("kafka")
    return options


def main() -> None:
    options = read_options()
    # Workers and servers are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for name in filter(options.parts.__contains__, PARTS):
            started = time.perf_counter()
            with trying(name):
                PARTS[name](bench)
            print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    if failures:
        raise SystemExit(f"failed: {', '.join(failures)}")


if __name__ == "__main__":
    main()
