"""Scores and trains `newsweave timeline` on timelines that journalists wrote.

python benchmarks/timelines.py DATA [scores | train]

DATA/timelines/SET/TOPIC has items.jsonl.xz, keywords.json and references.jsonl.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import commands
import public

from newsweave.records import timestamp
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.topics.making import Timelines
from newsweave.topics.request import TimelineRequest
from newsweave_models.topics import training, weights
from newsweave_models.topics.evidence import Evidence

MARGIN_DAYS = {"t17": 0, "people": 7}
COPIED_SENTENCES = 4
"""An article that has this many of a reference's sentences is that reference, or a draft of it."""

Reference = dict[date, list[str]]


def tokens(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", text.lower()))


@dataclass(frozen=True)
class Topic:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def items(self) -> Path:
        return self.folder / "items.jsonl.xz"

    def cases(self) -> list[tuple[dict, Reference]]:
        """Each reference, with what to ask for."""
        keywords = json.loads((self.folder / "keywords.json").read_text())
        margin, cases = timedelta(MARGIN_DAYS[self.folder.parent.name]), []
        for line in (self.folder / "references.jsonl").read_text().splitlines():
            days = {date.fromisoformat(day): its for day, its in json.loads(line).items()}
            span = {"from": min(days) - margin, "to": max(days) + margin}
            size = {
                "dates": len(days),
                "sentences": round(statistics.mean(map(len, days.values()))),
            }
            cases.append(({"keywords": keywords, **span, **size}, days))
        return cases

    def without_copies(self, file: Path) -> Path:
        """Several publishers' timelines are themselves among the articles."""
        written = (
            tokens(each) for _, days in self.cases() for its in days.values() for each in its
        )
        long = {each for each in written if each.count(" ") >= 7}
        with file.open("w") as lines:
            for item in public.read_items(self.items):
                if sum(map(tokens(item.text).__contains__, long)) < COPIED_SENTENCES:
                    fields = {
                        n: getattr(item, n) for n in ("id", "kind", "title", "text", "source")
                    }
                    print(json.dumps(fields | {"published": timestamp(item.published)}), file=lines)
        return file


def ingest_each(topics: list[Topic], scratch: Path) -> None:
    for topic in topics:
        commands.ingest(topic.items, scratch / f"alone-{topic.name}")
        pruned = topic.without_copies(scratch / "pruned.jsonl")
        commands.ingest(pruned, scratch / f"pruned-{topic.name}")


def examples(topic: Topic, scratch: Path) -> list[training.Example]:
    """With the copies and without, so that the weights neither lean on them nor ignore them."""
    made = []
    for kind in "alone", "pruned":
        settings = Settings(data=scratch / f"{kind}-{topic.name}")
        with Store.open(settings) as store:
            for asked, days in topic.cases():
                gathered = Timelines(settings, store).gather("default", TimelineRequest.of(asked))
                evidence = Evidence(gathered.sources, gathered.subject.keywords)
                reference = {day.toordinal(): its for day, its in days.items()}
                made.append(training.example(evidence, reference, *gathered.shape[:2]))
    return made


def timeline(store: Path, asked: dict, own_weights: Path) -> Reference:
    options = [f"--{name}={value}" for name, value in asked.items() if name != "keywords"]
    command = [*commands.NEWSWEAVE, "timeline", *asked["keywords"], *options, "--format=json"]
    env = os.environ | {"NEWSWEAVE_TIMELINE_WEIGHTS": str(own_weights)}
    entries = json.loads(subprocess.check_output([*command, "--data", store], env=env))["entries"]
    found = defaultdict(list)
    for entry in entries:
        found[date.fromisoformat(entry["date"])] += [each["text"] for each in entry["sentences"]]
    return found


def score(found: Reference, reference: Reference) -> tuple[float, float, float]:
    from tilse.data.timelines import GroundTruth, Timeline
    from tilse.evaluation.rouge import TimelineRougeEvaluator

    ours, theirs = (
        Timeline({day: list(map(tokens, its)) for day, its in each.items()})
        for each in (found, reference)
    )
    judge = TimelineRougeEvaluator({"rouge_1", "rouge_2"}, rouge_computation="reimpl")
    rouge = judge.evaluate_align_date_content_costs_many_to_one(ours, GroundTruth([theirs]))
    dates = 2 * len(found.keys() & reference.keys()) / (len(found) + len(reference))
    return rouge["rouge_1"]["f_score"], rouge["rouge_2"]["f_score"], dates


def scores(topics: list[Topic], scratch: Path) -> None:
    """Each topic is scored with weights that were fitted to the others."""
    ingest_each(topics, scratch)
    everything = (topic.items for topic in topics)
    command = *commands.NEWSWEAVE, "ingest", *everything, "--data", scratch / "together"
    commands.timed(*command, output=scratch / "report")
    known = {topic: examples(topic, scratch) for topic in topics}
    rows, file = defaultdict(list), scratch / "weights.json"
    for topic in topics:
        training.train([each for its in known if its != topic for each in known[its]]).save(file)
        stores = {
            "alone": f"alone-{topic.name}",
            "all in one store": "together",
            "without copies": f"pruned-{topic.name}",
        }
        for how, store in stores.items():
            for asked, reference in topic.cases():
                figures = score(timeline(scratch / store, asked, file), reference)
                rows[topic.folder.parent.name, how].append(figures)
                if how == "alone":
                    print(f"  {topic.name:15}", " / ".join(f"{each:.3f}" for each in figures))
    print("AR-1 / AR-2 / Date F1")
    for (name, how), figures in sorted(rows.items()):
        means = map(statistics.mean, zip(*figures, strict=True))
        print(f"{name:7} {how:17}", " / ".join(f"{each:.3f}" for each in means))


def train(topics: list[Topic], scratch: Path) -> None:
    ingest_each(topics, scratch)
    every = [each for topic in topics for each in examples(topic, scratch)]
    training.train(every).save(weights.SHIPPED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has timelines/")
    parser.add_argument("what", nargs="?", default="scores", choices=["scores", "train"])
    options = parser.parse_args()
    topics = list(map(Topic, sorted(options.data.glob("timelines/*/*"))))
    with tempfile.TemporaryDirectory() as scratch:
        {"scores": scores, "train": train}[options.what](topics, Path(scratch))


if __name__ == "__main__":
    main()
