"""Each command on a small store and a large one, and the commands that need no store."""

import sys
from itertools import islice

import commands
import lexicon
import public
from commands import Cost

from timing import inputs
from timing.bench import KEYWORDS, Bench, Filled, Store, median
from timing.tables import duration, figure, table, trying

JUDGED = 5, 50


def _quick(store: Filled) -> dict[str, tuple]:
    return {
        "`stories`": ("stories",),
        "`show`, the largest story": ("show", store.stories[0]),
        "`search`": ("search", "new price"),
    }


def _others(store: Filled) -> dict[str, tuple]:
    return {
        "`search --by meaning`": ("search", "prices of new phones", "--by", "meaning"),
        "`timeline`": ("timeline", *KEYWORDS),
        "`timeline`, of common words": ("timeline", "the", "to", "in", "of"),
        "`feed`": ("feed", "r1"),
        "`watchlist show`": ("watchlist", "show", "tech"),
        "`watchlist grow`": ("watchlist", "grow", *lexicon.SEEDS["countries"]),
        "`export items`": ("export", "items"),
        "`export stories`": ("export", "stories"),
        "`export updates`": ("export", "updates"),
        "`edit merge`": ("edit", "merge", next(store.minor_stories), store.stories[0]),
        "`backup`": ("backup", store.folder / "backup"),
    }


def _costs(store: Filled, runs: int) -> dict[str, Cost]:
    costs = {}
    for times, its in (runs, _quick(store)), (1, _others(store)):
        for name, arguments in its.items():
            with trying(name):
                costs[name] = median([store.run(*arguments) for _ in range(times)])
    with trying("`restore`"):
        costs["`restore`"] = Store(store.folder / "restored").run(
            "restore", store.folder / "backup"
        )
    return costs | store.costs


def on_stores(bench: Bench) -> None:
    small, large = (_costs(store, bench.options.runs) for store in (bench.small, bench.large))
    header = "Command", "Small store", "Large store", "Large ÷ small", "Memory, large"
    with table("commands", *header) as rows:
        for name in filter(large.__contains__, small):
            times = small[name].seconds, large[name].seconds
            memory = f"{large[name].megabytes:,.0f} MB"
            rows.append([name, *map(duration, times), figure(times[1] / times[0]), memory])


def storeless(bench: Bench) -> None:
    options, scratch = bench.options, bench.scratch

    def timed(*command: object, runs: int = 1) -> Cost:
        return median([commands.timed(*command, output=scratch / "output") for _ in range(runs)])

    with table("storeless", "Command", "Time", "÷ a bare Python", "Memory") as rows:
        bare = timed(sys.executable, "-c", "pass", runs=10)

        def add(name: str, *arguments: object, runs: int = 1) -> None:
            with trying(name):
                cost = timed(*commands.NEWSWEAVE, *arguments, runs=runs)
                memory = f"{cost.megabytes:,.0f} MB" if cost.seconds > 1 else ""
                rows.append(
                    [name, duration(cost.seconds), figure(cost.seconds / bare.seconds), memory]
                )

        add("`--help`", "--help", runs=5)
        for size in options.queries:
            log = scratch / "queries.txt"
            log.write_text("\n".join(inputs.enlarged(public.queries(options.data), size)), "utf-8")
            grow = "watchlist", "grow", *lexicon.SEEDS["countries"], "--log", log
            add(f"`watchlist grow --log`, {size:,} queries", *grow)
        for size in sorted({min(size, options.items or size) for size in JUDGED}):
            pairs = scratch / f"pairs-{size}.jsonl"
            with (options.data / "relevance" / "claims-dev.jsonl").open("rb") as file:
                pairs.write_bytes(b"".join(islice(file, size)))
            add(f"`judge`, {size} pairs", "judge", pairs, "--qrels", pairs.with_suffix(".qrels"))
