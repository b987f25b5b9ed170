"""Scores `newsweave ingest --llm` with simulated models, and with a small real one.

python benchmarks/oracle.py DATA [good|weak|paper|real|slow]...
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import commands
import public
import service

from newsweave.calibration.scoring import b_cubed
from newsweave.enriching import Enricher
from newsweave.oracle.checking import scorer_says
from newsweave_models.encoders import catalogue
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import LEAD_CHARACTERS, Profiler
from newsweave_models.linking.scorer import Calibration, shipped
from newsweave_models.oracle import probes
from newsweave_models.oracle.asking import Report, question

sys.path.append(str(Path(__file__).parents[1] / "deploy"))
from servers.inference import SmallLlm
from servers.llm import Response, ScriptedLlm

SETS = "headlines-dev", "three-sides-dev", "live-tweets-dev"
SEEDS = 3
WRONG = 0.1
EASY = 0.8
"""A pair is easy if the scorer gives the right answer this probability."""
REAL_ITEMS = 1000
SLOW_SECONDS = 2
_SHIPPED = set(probes.shipped())


class Asked(NamedTuple):
    level: str
    one: Report
    other: Report
    truth: bool


class Labels:
    """Knows the right answer to a prompt: from the labels, or from the shipped probes."""

    def __init__(self, dataset: public.Dataset) -> None:
        self._probes = {str(probe.prompt.messages): probe for probe in probes.shipped()}
        self._items = {}
        for item in dataset.items:
            report = Report(item.title[:LEAD_CHARACTERS], item.text, item.published)
            self._items[str(report.shown())] = report, dataset.labels[item.id]
        self._about_events = question("event", report, report).instruction

    def __call__(self, messages: list[dict[str, str]]) -> Asked:
        if probe := self._probes.get(str(messages)):
            return Asked(*probe[:4])
        sides = json.loads(messages[1]["content"]).values()
        (one, ours), (other, theirs) = (self._items[str(side)] for side in sides)
        level = "event" if messages[0]["content"] == self._about_events else "story"
        if level == "event" and ours.event:
            return Asked(level, one, other, ours.event == theirs.event)
        return Asked(level, one, other, ours.story == theirs.story)


@cache
def _scorer():
    weights = Calibration.load(shipped(catalogue.DEFAULT))
    return Enricher(Profiler(), Informativeness()), weights.scorer


def _easy_only(asked: Asked, chance: float) -> bool:
    [probability] = scorer_says([probes.Probe(*asked)], *_scorer())
    easy = (probability if asked.truth else 1 - probability) >= EASY
    return asked.truth if easy else chance < 0.5


def _shipped_only(asked: Asked, chance: float) -> bool:
    return asked.truth if probes.Probe(*asked) in _SHIPPED else chance < 0.5


def good(asked: Asked, chance: float) -> bool:
    return asked.truth != (chance < WRONG)


WEAK = {
    "a coin toss": lambda asked, chance: chance < 0.5,
    "always yes": lambda asked, chance: True,
    "always no": lambda asked, chance: False,
    "right on easy pairs only": _easy_only,
    "right on shipped probes only": _shipped_only,
}


def simulated(dataset: public.Dataset, model, seed: int) -> ScriptedLlm:
    labels = Labels(dataset)

    def script(messages: list[dict[str, str]]) -> str:
        chance = random.Random(f"{seed} {messages}").random()
        return "yes" if model(labels(messages), chance) else "no"

    return ScriptedLlm(script)


def score(dataset: public.Dataset, file: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        commands.ingest(file, store := Path(scratch, "store"), *options)
        placed = commands.placed(commands.export(store, "items"))
    return b_cubed(placed, dataset.labels, public.SCORED_ON[dataset.name])


class Bench:
    def __init__(self, data: Path) -> None:
        self.data = data

    @cache  # noqa: B019
    def plain(self, name: str) -> tuple[public.Dataset, Path, float]:
        dataset, file = (
            public.load(self.data, name),
            self.data / "stories" / name / "items.jsonl.xz",
        )
        return dataset, file, score(dataset, file)

    def run(self, name: str, what: str, model, seeds: int = 1) -> None:
        dataset, file, before = self.plain(name)
        scores, calls = [], []
        for seed in range(seeds):
            with simulated(dataset, model, seed) as server:
                scores.append(score(dataset, file, "--llm", server.url))
                calls.append(len(server.chats) / len(dataset.items))
        after = statistics.mean(scores)
        print(
            f"{name:16} {what:28} F1 {before:.3f} -> {after:.3f} "
            f"({min(scores):.3f} to {max(scores):.3f}), {(after - before) / (1 - before):4.0%} of "
            f"the error removed, {max(calls):.3f} calls an item",
            flush=True,
        )

    def good(self) -> None:
        for name in SETS:
            self.run(name, "10% wrong", good, SEEDS)

    def weak(self) -> None:
        for name in SETS:
            for what, model in WEAK.items():
                self.run(name, what, model)

    def paper(self) -> None:
        os.environ |= {
            "NEWSWEAVE_ORACLE": "every-candidate",
            "NEWSWEAVE_LLM_CALLS_PER_HOUR": str(10**9),
            "NEWSWEAVE_LLM_TOKENS_PER_HOUR": str(10**12),
        }
        self.run(SETS[0], "every candidate", good)
        del os.environ["NEWSWEAVE_ORACLE"]

    def real(self) -> None:
        dataset = public.load(self.data, SETS[0])
        with tempfile.TemporaryDirectory() as scratch, SmallLlm() as server:
            file = Path(scratch, "slice.jsonl")
            file.write_text("\n".join(map(json.dumps, _records(dataset)[:REAL_ITEMS])))
            llm = "--llm", server.url, "--llm-model", server.model
            before, after = score(dataset, file), score(dataset, file, *llm)
            check = *commands.NEWSWEAVE, "oracle", "check", "--data", scratch, *llm
            subprocess.run(check, check=True)
        print(f"the first {REAL_ITEMS} headlines, {server.model}: F1 {before:.3f} -> {after:.3f}")

    def slow(self) -> None:
        """Items are posted to `run` as fast as it takes them, with the summaries on as well."""
        dataset, seconds = public.load(self.data, SETS[0]), {False: [], True: []}
        del os.environ["NEWSWEAVE_SUMMARY_CALLS"]
        labels, calls = Labels(dataset), 0

        def script(messages: list[dict[str, str]]) -> Response:
            right = '"A"' in messages[1]["content"][:8] and labels(messages).truth
            return Response("yes" if right else "no", delay=SLOW_SECONDS)

        records = _records(dataset)
        for with_llm in (False, True) * SEEDS:
            with tempfile.TemporaryDirectory() as scratch, ScriptedLlm(script) as server:
                options = ("--llm", server.url) if with_llm else ()
                with service.running(Path(scratch, "store"), *options) as port:
                    # The clock starts once the model has been probed and is being asked.
                    asyncio.run(service.unthrottled(port, records[:REAL_ITEMS]))
                    while with_llm and len(server.chats) < 150:
                        time.sleep(0.1)
                    before = len(server.chats)
                    took = asyncio.run(service.unthrottled(port, records[REAL_ITEMS:]))
                    seconds[with_llm].append(took)
                    calls += len(server.chats) - before
        ratio = statistics.median(seconds[True]) / statistics.median(seconds[False])
        print(
            f"with a server that takes {SLOW_SECONDS} s, placing items takes {ratio:.2f} times as "
            f"long, while {calls / SEEDS:.0f} calls are made"
        )
        os.environ["NEWSWEAVE_SUMMARY_CALLS"] = "0"


def _records(dataset: public.Dataset) -> list[dict]:
    return list(map(public.record, dataset.items))


def main() -> None:
    parts = "good", "weak", "paper", "real", "slow"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    # Summaries have their own benchmark.
    os.environ["NEWSWEAVE_SUMMARY_CALLS"] = "0"
    bench = Bench(options.data)
    for part in options.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
