"""Scores each way of growing a list.

python benchmarks/lexicon.py DATA

DATA/queries has the log `trec.txt.xz`, and a list of each category's members in `gold/`.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import public

from newsweave_models.encoders.static import WordVectors
from newsweave_models.lexicon.growing import PUBLISHED, grow
from newsweave_models.lexicon.log import Log
from newsweave_models.lexicon.spelling import spelled

SEEDS = {
    "countries": ["china", "france", "mexico", "india", "italy"],
    "us_cities": ["chicago", "houston", "boston", "seattle", "atlanta"],
    "car_makes": ["honda", "toyota", "ford", "nissan", "bmw"],
}
MODEL_LABELLED = Path(__file__).with_name("labels") / "categories.tsv"


def categories(gold: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    for name, seeds in SEEDS.items():
        yield name, seeds, (gold / f"{name}.txt").read_text().splitlines()
    with MODEL_LABELLED.open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield row["category"], row["seeds"].split(","), row["members"].split(",")


def precision(queries: list[str], gold: Path) -> None:
    log = Log(Counter(queries))
    ways = {"likeness": {"vectors": WordVectors().of}, "no vectors": {}}
    ways |= {name: {"scoring": name} for name in PUBLISHED}
    print("right / proposed", *ways, sep="\t")
    for name, seeds, members in categories(gold):
        right, cells = set(map(spelled, members)), []
        for options in ways.values():
            found = grow(log, seeds, top=50, **options).proposals
            cells.append(f"{sum(one.term in right for one in found)} / {len(found)}")
        print(name, *cells, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    precision(public.queries(data), data / "queries" / "gold")


if __name__ == "__main__":
    main()
