"""Invented streams, model-written and model-labelled.

No public set labels both events and the stories above them, and none has everyday chatter.
"""

import csv
import zlib
from pathlib import Path

from public import Dataset

from newsweave.calibration.labels import Label
from newsweave.reading.items import Reading, parse_record

ENGLISH = ("world", "national", "social")
_START = 1_500_000_000


def load(name: str, fold: int | None = None) -> Dataset:
    """The folds share no story."""
    with (Path(__file__).parent / "invented" / f"{name}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    items, labels, chatter = [], {}, {}
    for number, row in enumerate(rows):
        id_ = f"{name}-{number}"
        event, story = (id_, id_) if row["story"] == "-" else (row["event"], row["story"])
        if fold not in (None, zlib.crc32(story.encode()) % 2):
            continue
        record = {field: row[field] for field in ("source", "title", "text")} | {
            "id": id_,
            "kind": "article" if row["kind"] == "article" else "post",
            "published": _START + round(float(row["hour"]) * 3600),
        }
        items.append(parse_record(record, Reading(), 2 * _START))
        labels[id_], chatter[id_] = Label(event, story), row["kind"] == "chatter"
    items.sort(key=lambda item: (item.published, item.id))
    return Dataset(name, items, labels, chatter)
