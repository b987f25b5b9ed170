"""The streams that are timed, and simulated clicks on them."""

import csv
import lzma
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, count, cycle, islice
from pathlib import Path

import commands
import public
import service

from newsweave.calibration.labels import Label
from newsweave.calibration.scoring import b_cubed
from newsweave.records import timestamp

KINDS = {
    "mind-small": "headlines",
    "mind": "headlines",
    "headlines-dev": "headlines",
    "live-tweets-dev": "posts",
    "crisis-tweets-dev": "posts",
    "stance-small": "articles",
    "three-sides-dev": "articles",
    "full-articles": "articles",
}
TYPICAL = {"headlines": "headlines-dev", "posts": "crisis-tweets-dev", "articles": "full-articles"}
"""The input that stands for each kind in sizing."""
MIND = {"mind-small": slice(500), "mind": slice(500, 6500)}
MIND_GAP = 20
"""MIND has no times. These seconds between headlines make a day as busy as the other sets'."""
STANCE_SMALL = 200

START, SPAN = 1_394_409_600, 48 * 3600
READERS, SHOWN = 2000, 10


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    records: list[dict]
    file: Path
    labels: dict[str, Label]

    def f1(self, placed: list[dict]) -> float | None:
        return b_cubed(
            commands.placed(placed), self.labels, public.SCORED_ON.get(self.name, "story")
        )

    def __len__(self) -> int:
        return len(self.records)


def load(data: Path, name: str, most: int | None, folder: Path) -> Input:
    labels = {}
    if name in MIND:
        records = _mind(data)[MIND[name]]
    elif name == "stance-small":
        articles = public.read_items(data / "stance" / "articles.jsonl.xz")
        records = list(map(public.record, articles[-STANCE_SMALL:]))
    elif name == "full-articles":
        records = _unsampled(data)[::2]
    else:
        dataset = public.load(data, name)
        records, labels = list(map(public.record, dataset.items)), dataset.labels
    records = records[:most]
    return Input(name, records, service.written(records, folder / f"{name}.jsonl"), labels)


def _mind(data: Path) -> list[dict]:
    with lzma.open(data / "clicks" / "mind" / "news.tsv.xz", "rt", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        {"id": row[0], "title": row[3], "published": timestamp(START + at * MIND_GAP)}
        for at, row in enumerate(rows)
    ]


def _unsampled(data: Path) -> list[dict]:
    """The timelines' articles that the link scorer was not trained on."""
    trained = {id_ for sample in public.long_samples(data) for id_ in sample.labels}
    paths = sorted(data.glob("timelines/*/*/items.jsonl.xz"))
    items = {item.id: item for path in paths for item in public.read_items(path)}
    unseen = (item for id_, item in items.items() if id_ not in trained)
    return list(map(public.record, sorted(unseen, key=lambda item: (item.published, item.id))))


def crowded(data: Path, size: int) -> list[dict]:
    """The headline sets squeezed into the same two days, and older news if they are too few."""
    squeezed = []
    for name in "headlines-train", "headlines-dev":
        items = public.read_items(data / "stories" / name / "items.jsonl.xz")
        squeezed += [
            replace(item, published=START + SPAN * at // len(items))
            for at, item in enumerate(items)
        ]
    squeezed.sort(key=lambda item: item.published)
    older = islice(service.stream(data), max(0, size - len(squeezed)))
    return [*older, *map(public.record, squeezed[-size:])]


def arrivals(data: Path) -> Iterator[dict]:
    """Headlines that no crowded store has, one a second from its end."""
    for at, record in enumerate(cycle(_mind(data))):
        yield record | {"id": f"new-{at}", "published": timestamp(START + SPAN + at)}


def clicks(live: list[tuple[str, str]]) -> Iterator[dict]:
    """Ten a second, on (id, story) pairs by Zipf's law. Each reader favours some stories."""
    chance = random.Random(0)
    chance.shuffle(live := sorted(live))
    weights = list(accumulate(1 / (rank + 100) for rank in range(len(live))))
    for number in count():
        reader = chance.randrange(READERS)
        shown = chance.choices(live, cum_weights=weights, k=SHOWN)
        clicked, _ = min(shown, key=lambda item: (int(item[1][1:], 16) + reader) % 7)
        made = {"reader": f"r{reader}", "time": START + SPAN + number // 10}
        yield made | {"clicked": [clicked], "shown": [id_ for id_, _ in shown]}


def enlarged(queries: list[str], size: int) -> list[str]:
    """Distinct queries: the real ones, and copies in which a word is swapped for another."""
    draw = random.Random(0)
    words = [word for query in queries for word in query.split()]
    made = dict.fromkeys(queries[:size])
    while len(made) < size:
        if parts := draw.choice(queries).split():
            parts[draw.randrange(len(parts))] = draw.choice(words)
            made[" ".join(parts)] = None
    return list(made)
