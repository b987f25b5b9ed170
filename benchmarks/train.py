"""Trains the weights that ship, or checks how they do on halves that training never saw.

python benchmarks/train.py DATA [--encoder NAME] [--validate]
"""

import argparse
from pathlib import Path

import invented
import numpy as np
import public
import variations as vary
from public import Dataset

from newsweave.calibration.scoring import b_cubed
from newsweave.calibration.training import Stream, link, train
from newsweave.enriching import Enricher, text_of
from newsweave_models import informativeness
from newsweave_models.encoders import catalogue
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import LEVELS, Calibration, shipped
from newsweave_models.text import vocabulary

FOLDED = ("three-sides-dev", "live-tweets-dev", "crisis-tweets-dev")
ALL = (*invented.ENGLISH, "languages")
HEADLINES = 21_000
"""Four whole days. Training on more did not raise the score."""


def build_vocabulary(data: Path, headlines: Dataset) -> None:
    titles = [(headlines.labels[item.id].story, item.title) for item in headlines.items]
    paths = sorted(data.glob("timelines/*/*/items.jsonl.xz"))
    prose = (item.text for path in paths for item in public.read_items(path))
    vocabulary.SHIPPED.write_bytes(vocabulary.build(titles, prose))


def train_informativeness(
    headlines: Dataset, live: Dataset, crisis: Dataset, fold: int | None
) -> Informativeness:
    """Posts on other subjects are added to the crises', or all but disasters would be chatter."""
    weighted = [(crisis, 1), (live, 0.05), (vary.as_posts(vary.thinned(headlines, 0.04)), 0.02)]
    weighted += [(invented.load(name, fold), 0.2 if name == "social" else 0.02) for name in ALL]
    items, chatter, weights = [], [], []
    for dataset, weight in weighted:
        own = [item for item in dataset.items if item.kind == "post"]
        items += own
        chatter += [dataset.chatter.get(item.id, False) for item in own]
        weights += [weight / len(own)] * len(own)
    texts = [text_of(item) for item in items]
    inputs = informativeness.features(texts, Profiler().read(texts), range(len(items)))
    return Informativeness.train(inputs, np.array(chatter, float), np.array(weights))


def streams(
    data: Path, sides: Dataset, live: Dataset, crisis: Dataset, fold: int | None, multilingual: bool
) -> list[Stream]:
    headlines = public.load(data, "headlines-train")
    running = public.load(data, "headlines-train", running=True)
    languages = 4 if multilingual else 1
    dense = Dataset(headlines.name, headlines.items[:HEADLINES], headlines.labels, {})
    weighted = [
        (dense, 3),
        (vary.thinned(running, 0.08), 1),
        (vary.thinned(running, 0.015), 0.5),
        (vary.as_posts(vary.thinned(running, 0.02)), 0.3),
        (vary.translated(vary.thinned(running, 0.025), languages), 0.5),
        (sides, 1),
        (vary.overlaid(sides, 2), 0.5),
        (vary.trimmed(vary.overlaid(sides, 5)), 0.7),
        (vary.translated(vary.trimmed(vary.overlaid(sides, 1)), languages), 0.5),
        *zip(public.long_samples(data), (0.6, 0.4), strict=True),
        (live, 1),
        (vary.overlaid(live, 2), 0.7),
        (crisis, 1),
        (vary.staggered(vary.thinned(crisis, 0.25)), 0.7),
        (vary.relocated(vary.thinned(crisis, 0.3)), 0.7),
    ]
    for name in invented.ENGLISH:
        made_up = invented.load(name, fold)
        weighted += [(made_up, 1.2), (vary.overlaid(made_up, 2), 0.5)]
    if multilingual:
        weighted.append((invented.load("languages", fold), 3))
    return [Stream(each.items, each.labels, weight) for each, weight in weighted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/ and timelines/")
    parser.add_argument("--encoder", default=catalogue.DEFAULT.name)
    parser.add_argument("--validate", action="store_true", help="score two folds; write nothing")
    options = parser.parse_args()
    choice = catalogue.choose(options.encoder)
    headlines = public.load(options.data, "headlines-train")
    folded = [public.load(options.data, name) for name in FOLDED]
    writes_all = choice == catalogue.DEFAULT and not options.validate
    if writes_all:
        build_vocabulary(options.data, headlines)
    encoder = choice.load(None)
    profiler = Profiler(encoder and vary.Polyglot(encoder), choice.multilingual)

    for fold in (0, 1) if options.validate else (None,):
        sides, live, crisis = (dataset.half(fold) for dataset in folded)
        informative = train_informativeness(headlines, live, crisis, fold)
        enrich = Enricher(profiler, informative)
        every = streams(options.data, sides, live, crisis, fold, choice.multilingual)
        scorer = train(every, enrich)
        if fold is None:
            calibration = Calibration(scorer, choice.name, choice.multilingual, profiler.signature)
            calibration.save(shipped(choice))
            if writes_all:
                informative.save()
            return
        for name in ALL:
            made_up = invented.load(name, 1 - fold)
            found = link(made_up.items, enrich, scorer)
            scores = (f"{level} {b_cubed(found, made_up.labels, level):.3f}" for level in LEVELS)
            print(f"fold {fold}  invented {name:9}", *scores)
        for unseen in (dataset.half(1 - fold) for dataset in folded):
            found = link(unseen.items, enrich, scorer)
            score = b_cubed(found, unseen.labels, public.SCORED_ON[unseen.name])
            print(f"fold {fold}  {unseen.name:18} {score:.3f}", flush=True)
        marked = [one.id for one in enrich(unseen.items) if not one.substance]
        right = sum(unseen.chatter[id_] for id_ in marked)
        wanted = sum(unseen.chatter[item.id] for item in unseen.items)
        precision, recall = right / len(marked), right / wanted
        print(f"fold {fold}  uninformative: {precision:.3f} right, {recall:.3f} found")


if __name__ == "__main__":
    main()
