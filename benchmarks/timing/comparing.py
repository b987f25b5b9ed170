"""`ingest` against the peers, for speed and accuracy."""

from pathlib import Path

import commands
import orjson
import public

from timing.bench import Bench
from timing.inputs import KINDS, Input
from timing.tables import duration, figure, score, table, trying

INPUTS = "headlines-dev", "mind-small", "live-tweets-dev", "three-sides-dev", "full-articles"
BASELINE = "single_pass"
PEERS = {
    BASELINE: "sentence-transformers, single pass",
    "textclust": "river's TextClust",
    "bertopic": "BERTopic",
}
HEADER = "Input", "Tool", "Time", "÷ `ingest`", "Without its start", "÷ `ingest`", "Memory", "F1"


def peers(bench: Bench) -> None:
    chosen, results = bench.chosen(*INPUTS), {}
    for given in chosen:
        bench.ingested(given, bench.options.runs)
    for peer in bench.options.peers:
        # The others are there for their accuracy, and take minutes on long articles.
        its = [each for each in chosen if peer == BASELINE or each.name in public.SCORED_ON]
        with trying(peer):
            results |= _run(bench, peer, its)

    with table("peers", *HEADER) as rows:
        for given in chosen:
            cost, store = bench.ingested(given)
            work = max(cost.seconds - bench.one_item[0].seconds, 0.01)
            ours = cost.seconds, work, cost.megabytes, given.f1(store.export("items"))
            theirs = {PEERS[peer]: its for (each, peer), its in results.items() if each is given}
            for tool, (seconds, working, megabytes, f1) in {"`ingest`": ours, **theirs}.items():
                rows.append(
                    [
                        f"{given.name}, {len(given):,}" if tool == "`ingest`" else "",
                        tool,
                        duration(seconds),
                        figure(seconds / cost.seconds),
                        duration(working),
                        figure(working / work),
                        f"{megabytes:,.0f} MB",
                        score(f1),
                    ]
                )


def _run(bench: Bench, peer: str, chosen: list[Input]) -> dict[tuple[Input, str], tuple]:
    """One process takes all the inputs, and each is charged the whole of its start."""
    if not chosen:
        return {}
    output, files = bench.scratch / "groups", (f"{KINDS[x.name]}={x.file}" for x in chosen)
    command = bench.options.peer_python, "-m", "peers", peer, *files
    cost = commands.timed(*command, output=output, cwd=Path(__file__).parents[1])
    found = list(map(orjson.loads, output.read_bytes().splitlines()))
    start, results = cost.seconds - sum(each["seconds"] for each in found), {}
    for given, its in zip(chosen, found, strict=True):
        pairs = zip(given.records, its["groups"], strict=True)
        placed = [{"id": record["id"], "event": group, "story": group} for record, group in pairs]
        work = its["seconds"] + its["saved"]
        results[given, peer] = start + work, work, cost.megabytes, given.f1(placed)
    return results
