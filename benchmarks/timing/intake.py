"""Items by command and over HTTP, and what each stage costs."""

import asyncio
from pathlib import Path

import commands
import service

from timing.bench import Bench, Store
from timing.inputs import KINDS
from timing.tables import duration, figure, table, trying

INPUTS = tuple(name for name in KINDS if name != "three-sides-dev")
STAGES = "enrich", "link", "revise", "index"
INTAKE = "Input", "Items", "`ingest`", "A second", "Cores used", "Memory", "POST", "÷ `ingest`"
COSTS = "Input", *STAGES, "admit and commit", "All CPU", "Text", "Store", "Index"


def size_of(*paths: Path) -> int:
    """Blocks on disk, since the index's files are sparse."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(512 * file.stat().st_blocks for file in files)


def _sizes(store: Store) -> tuple[int, int]:
    return size_of(*store.data.glob("newsweave.db*")), size_of(store.data / "index")


def intake(bench: Bench) -> None:
    """Each input is posted to a desk of its own."""
    chosen, (starting, nearly_empty) = bench.chosen(*INPUTS), bench.one_item
    ingested = {given: bench.ingested(given) for given in chosen}
    with (
        table("stages", *COSTS) as costs,
        table("intake", *INTAKE) as rates,
        Store(bench.scratch / "posted").serve("run") as server,
    ):

        def spent() -> dict[str, float]:
            stages = server.metric("newsweave_stage_seconds_sum", "stage")
            named = {stage: stages[stage] for stage in STAGES}
            rest = stages["batch"] - sum(named.values())
            return named | {"rest": rest, "all": commands.cpu_seconds(server.process.pid)}

        asyncio.run(service.unthrottled(server.port, chosen[0].records[:10], "warm-up"))
        rates.append(["`ingest`'s start", "1", duration(starting.seconds), *[""] * 5])
        for given, (cost, store) in ingested.items():
            with trying(f"POST of {given.name}"):
                before = spent()
                posted = asyncio.run(service.unthrottled(server.port, given.records, given.name))
                used = [after - before[stage] for stage, after in spent().items()]
                rates.append(
                    [
                        given.name,
                        f"{len(given):,}",
                        duration(cost.seconds),
                        figure(len(given) / cost.seconds),
                        figure(cost.cpu / cost.seconds),
                        f"{cost.megabytes:,.0f} MB",
                        duration(posted),
                        figure(posted / cost.seconds),
                    ]
                )
                grown = (a - b for a, b in zip(_sizes(store), _sizes(nearly_empty), strict=True))
                sizes = given.file.stat().st_size, *grown
                costs.append(
                    [
                        given.name,
                        *(f"{figure(1000 * seconds / len(given))} ms" for seconds in used),
                        *(f"{figure(size / 1000 / len(given))} kB" for size in sizes),
                    ]
                )
