"""Items by command and over HTTP, and what each stage costs."""

import asyncio

import commands
import service

from timing.bench import Bench, Store
from timing.inputs import KINDS
from timing.tables import duration, figure, table, trying

INPUTS = tuple(name for name in KINDS if name != "three-sides-dev")
STAGES = "enrich", "link", "revise", "index"
INTAKE = "Input", "Items", "`ingest`", "A second", "Cores used", "Memory", "POST", "÷ `ingest`"
COSTS = "Input", *STAGES, "admit and commit", "All CPU", "As JSON", "In the store"


def _stored(store: Store) -> int:
    return sum(file.stat().st_size for file in store.data.glob("newsweave.db*"))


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
                sizes = given.file.stat().st_size, _stored(store) - _stored(nearly_empty)
                costs.append(
                    [
                        given.name,
                        *(f"{figure(1000 * seconds / len(given))} ms" for seconds in used),
                        *(f"{figure(size / 1000 / len(given))} kB" for size in sizes),
                    ]
                )
