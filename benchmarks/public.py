"""The public streams that the benchmarks and the shipped weights are made from."""

import csv
import lzma
import random
from dataclasses import dataclass, replace
from pathlib import Path

from newsweave.calibration.labels import Label
from newsweave.reading.files import read_files
from newsweave.reading.items import Reading
from newsweave.records import Item, timestamp

SCORED_ON = {
    "headlines-dev": "story",
    "three-sides-dev": "event",
    "live-tweets-dev": "event",
    "crisis-tweets-dev": "story",
}
LONG_STORIES = (
    "t17/h1n1",
    "t17/haiti",
    "t17/libya",
    "t17/mj",
    "people/charles_taylor",
    "people/phil_spector",
)
FIELDS = ("id", "kind", "title", "text", "url", "source", "language", "category", "stance")
CHATTER = ("Related - but not informative", "Not related")


@dataclass(frozen=True)
class Dataset:
    name: str
    items: list[Item]
    labels: dict[str, Label]
    chatter: dict[str, bool]

    def half(self, which: int | None) -> "Dataset":
        """One of two folds that share no crisis, or no stretch of time. None is the whole."""
        if which is None:
            return self
        if self.name.startswith("crisis"):
            crises = sorted({label.story for label in self.labels.values() if label.story})
            items = [
                item
                for at, item in enumerate(self.items)
                if (crises.index(story) if (story := self.labels[item.id].story) else at) % 2
                == which
            ]
        else:
            middle = len(self.items) // 2
            items = self.items[middle:] if which else self.items[:middle]
        return replace(self, items=items, labels={item.id: self.labels[item.id] for item in items})


def read_items(path: Path) -> list[Item]:
    records = read_files([path], Reading(), lambda _: None)
    items = (record for record in records if isinstance(record, Item))
    return sorted(items, key=lambda item: (item.published, item.id))


def record(item: Item, **changed: object) -> dict:
    """An item as a producer would send it."""
    fields = {name: value for name in FIELDS if (value := getattr(item, name)) not in (None, "")}
    return fields | {"published": timestamp(item.published)} | changed


def _long_stories(data: Path, each: int, days: int) -> Dataset:
    """Full articles on long-running subjects, sampled and squeezed into the same few weeks."""
    items, labels = [], {}
    for topic in LONG_STORIES:
        every = read_items(data / "timelines" / topic / "items.jsonl.xz")
        chance = random.Random(topic)
        for item in chance.sample(every, min(each, len(every))):
            items.append(replace(item, published=chance.randrange(days * 86_400)))
            labels[item.id] = Label(story=topic)
    return Dataset("long-stories", items, labels, {})


def long_samples(data: Path) -> tuple[Dataset, Dataset]:
    """A dense one and a sparse one."""
    return _long_stories(data, each=70, days=25), _long_stories(data, each=12, days=12)


def queries(data: Path) -> list[str]:
    return lzma.decompress((data / "queries" / "trec.txt.xz").read_bytes()).decode().splitlines()


def _table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def load(data: Path, name: str, running: bool = False) -> Dataset:
    """The headlines' groups end at each midnight. `running` joins them into stories across days."""
    items = read_items(data / "stories" / name / "items.jsonl.xz")
    rows = {row["id"]: row for row in _table(data / "stories" / name / "labels.tsv")}
    by_event = SCORED_ON.get(name) == "event"
    # The stories over the public groups are model-labelled.
    above = _table(Path(__file__).parent / "labels" / f"{name}.tsv") if by_event or running else []
    stories = {row["group"]: row["story"] for row in above}
    daily = name.startswith("headlines") and not running
    labels = {}
    for item in items:
        group = rows[item.id]["story"]
        story = stories.get(group, group)
        day = timestamp(item.published)[:10] if daily else None
        labels[item.id] = Label(group if by_event else None, None if story == "-" else story, day)
    chatter = {
        id_: row["informativeness"] in CHATTER
        for id_, row in rows.items()
        if "informativeness" in row
    }
    return Dataset(name, items, labels, chatter)
