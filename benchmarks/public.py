"""The public streams that the benchmarks and the shipped weights are made from."""

import csv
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


def _table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def load(data: Path, name: str) -> Dataset:
    items = read_items(data / "stories" / name / "items.jsonl.xz")
    rows = {row["id"]: row for row in _table(data / "stories" / name / "labels.tsv")}
    # Two sets are labelled by event. The stories over those events are model-labelled.
    above = Path(__file__).parent / "labels" / f"{name}.tsv"
    stories = {row["event"]: row["story"] for row in _table(above)} if above.exists() else None
    labels = {}
    for item in items:
        group = rows[item.id]["story"]
        event, story = (None, group) if stories is None else (group, stories.get(group, "-"))
        # The headlines' labels were cut at every midnight.
        day = timestamp(item.published)[:10] if name.startswith("headlines") else None
        labels[item.id] = Label(event, None if story == "-" else story, day)
    chatter = {
        id_: row["informativeness"] in CHATTER
        for id_, row in rows.items()
        if "informativeness" in row
    }
    return Dataset(name, items, labels, chatter)
