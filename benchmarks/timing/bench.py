"""What the parts share, each made once: inputs, `ingest`'s times on them, and filled stores."""

import argparse
import shutil
import statistics
from collections import Counter
from functools import cached_property
from itertools import islice
from pathlib import Path

import commands
import orjson
import public
import service
from commands import Cost

from newsweave.records import timestamp
from timing import inputs
from timing.inputs import Input

SMALL_STORE = 1000
LARGEST = 20
TOPIC, KEYWORDS = "t17/libya", ("libya", "libyan")
WATCHED = "Apple OR Google OR Microsoft"


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


class Store:
    """Runs commands on one store, with its folder for their files."""

    def __init__(self, folder: Path, *options: object) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.data = folder, folder / "data"
        self.where = "--data", self.data, *options

    def run(self, *arguments: object) -> Cost:
        output = self.folder / "output"
        return commands.timed(*commands.NEWSWEAVE, *arguments, *self.where, output=output)

    def printed(self) -> list[bytes]:
        """The last command's lines."""
        return (self.folder / "output").read_bytes().splitlines()

    def export(self, what: str, *options: str) -> list[dict]:
        self.run("export", what, *options)
        return list(map(orjson.loads, self.printed()))

    def serve(self, *arguments: object) -> service.Server:
        log = self.folder / f"{len(list(self.folder.glob('*.log')))}.log"
        return service.Server(log, *arguments, *self.where)


class Filled(Store):
    """Has two days of headlines, a topic's articles, clicks, queries and a watchlist."""

    def fill(self, bench: "Bench", size: int, kept: Path | None = None) -> "Filled":
        data, most = bench.options.data, bench.options.items
        topic = public.read_items(data / "timelines" / TOPIC / "items.jsonl.xz")[:most]
        if kept and kept.exists():
            shutil.copytree(kept, self.data)
        else:
            records = [*map(public.record, topic), *inputs.crowded(data, size)]
            self.run("ingest", service.written(records, self.folder / "items.jsonl"))
            if kept:
                shutil.copytree(self.data, kept)

        start = timestamp(inputs.START)
        live = [item for item in self.export("items") if item["published"] >= start]
        self.titles = [item["title"] for item in live]
        self.ids = [item["id"] for item in live]
        stories, events = (
            [id_ for id_, _ in Counter(item[level] for item in live).most_common()]
            for level in ("story", "event")
        )
        self.stories, self.events = stories[:LARGEST], events[:LARGEST]
        self.minor_stories = iter(stories[LARGEST:])
        self.spare_items = (
            item["id"] for item in live if item["event"] != events[0] and not item["reprint"]
        )
        """Each is edited or deleted once."""
        self.clicks = inputs.clicks([(x["id"], x["story"]) for x in live if not x["reprint"]])
        self.queries = ({"text": text} for text in public.queries(data))
        self.arrivals = inputs.arrivals(data)
        self.signals = max(SMALL_STORE, size // 2)
        """How many clicks it was given, and as many queries."""
        self.costs = {
            f"`ingest --as {kind}`": self.run("ingest", self.more(kind), "--as", kind)
            for kind in ("clicks", "queries")
        }
        self.costs["`watchlist add`"] = self.run("watchlist", "add", "tech", WATCHED)
        return self

    def more(self, kind: str) -> Path:
        """A file of further clicks or queries."""
        records = list(islice(getattr(self, kind), self.signals))
        return service.written(records, self.folder / f"{kind}.jsonl")


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self._inputs: dict[str, Input] = {}
        self._ingested: dict[Input, list[tuple[Cost, Store]]] = {}
        self.demands: dict = {}
        """What the workers used on each kind of item, for sizing."""

    def input(self, name: str) -> Input:
        if name not in self._inputs:
            options = self.options
            self._inputs[name] = inputs.load(options.data, name, options.items, self.scratch)
        return self._inputs[name]

    def chosen(self, *defaults: str) -> list[Input]:
        return list(map(self.input, self.options.inputs or defaults))

    def ingested(self, given: Input, runs: int = 1) -> tuple[Cost, Store]:
        """The median cost of `ingest` into an empty store, and one such store."""
        done = self._ingested.setdefault(given, [])
        while len(done) < runs:
            store = Store(self.scratch / f"{given.name}-{len(done)}")
            done.append((store.run("ingest", given.file), store))
        return median([cost for cost, _ in done]), done[0][1]

    @cached_property
    def one_item(self) -> tuple[Cost, Store]:
        """What `ingest` takes whatever its input."""
        records = self.input("mind-small").records[:1]
        one = Input("one", records, service.written(records, self.scratch / "one.jsonl"), {})
        return self.ingested(one, self.options.runs)

    @cached_property
    def small(self) -> Filled:
        return Filled(self.scratch / "small").fill(self, SMALL_STORE)

    @cached_property
    def large(self) -> Filled:
        size, keep = self.options.stored, self.options.keep
        return Filled(self.scratch / "large").fill(self, size, keep and keep / str(size))
