"""Times corrections to a story of 5,000 items in many events, and to an event of as many.

python benchmarks/editing.py DATA [--database URL]
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

from newsweave.batching import batches
from newsweave.editing.editor import editing
from newsweave.embedded import open_pipeline
from newsweave.reading.files import read_files
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.store.views import Views

ITEMS = 5000


def measure(store: Store, desk: str) -> None:
    def timed(what: str, action: str, *arguments: object) -> dict:
        started, cpu = time.perf_counter(), time.process_time()
        with editing(store, desk) as editor:
            place = getattr(editor, action)(*arguments)
        wall, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(f"{what:52}{wall:6.2f} s{cpu:6.2f} s of CPU")
        return place

    for level, part in ("story", "event"), ("event", "id"):
        with store.reading() as connection:
            items = list(Views(connection, desk).all_items())
        groups = list(dict.fromkeys(item[level] for item in items))
        # Pairs, then pairs of those, until two halves are left.
        with editing(store, desk) as editor:
            while len(groups) > 2:
                for one, other in zip(groups[1::2], groups[::2], strict=False):
                    editor.merge(level, one, other)
                groups = groups[::2]
            whole = editor.merge(level, *groups)[level]
        parts = list(dict.fromkeys(item[part] for item in items))
        print(f"One {level} of {len(items):,} items, in {len(parts):,} parts")
        half = timed("  split off the later half", "split", level, whole, parts[len(parts) // 2 :])
        timed("  merge it back", "merge", level, half[level], whole)
        timed("  move one part out", "move", level, parts[0], None)
        timed("  rename", "name", level, whole, "A name")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--database", help="An empty PostgreSQL database.")
    arguments = parser.parse_args()
    file = arguments.data / "stories/headlines-dev/items.jsonl.xz"
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.load({"data": Path(folder), "database": arguments.database})
        records = islice(read_files([file], settings.reading, lambda _: None), ITEMS)
        with Store.open(settings, writer=True) as store:
            with open_pipeline(settings, store) as pipeline:
                for batch in batches(records):
                    pipeline.process(batch, settings.desk)
            measure(store, settings.desk)


if __name__ == "__main__":
    main()
