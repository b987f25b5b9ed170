"""Makes a calibration from a user's items."""

from collections.abc import Callable, Sequence
from pathlib import Path

from newsweave.calibration.labels import Label, read_labels
from newsweave.calibration.scoring import b_cubed
from newsweave.calibration.training import Stream, link, train
from newsweave.enriching import Enricher
from newsweave.errors import InputError
from newsweave.inference.opening import open_encoder
from newsweave.reading.files import read_files
from newsweave.records import Item, Reject
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.store.encoder import chosen_encoder, refuse_other_vectors
from newsweave_models.encoders import catalogue
from newsweave_models.encoders.remembering import Remembering
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import LEVELS, Calibration, Level, shipped

FEWEST_ITEMS = 30
MOST_ITEMS = 100_000
"""Training holds the items in memory, and links them several times."""


def calibrate(
    settings: Settings,
    files: Sequence[Path],
    label_file: Path | None,
    multilingual: bool,
    on_progress: Callable[[float], None],
) -> dict[Level, tuple[float, float]]:
    """Save new weights, and return the scores before and after."""
    items = _read(files, settings)
    return refit(settings, items, _labels(items, label_file, settings), multilingual, on_progress)


def refit(
    settings: Settings,
    items: list[Item],
    labels: dict[str, Label],
    multilingual: bool,
    on_progress: Callable[[float], None],
) -> dict[Level, tuple[float, float]]:
    with Store.open(settings, writer=True, shared=True) as store:
        store.make_directory()
        choice = chosen_encoder(settings, store)
        encoder = open_encoder(settings, choice)
        multilingual = encoder is not None and (multilingual or choice.multilingual)
        profiler = Profiler(encoder and Remembering(encoder), multilingual)
        # Weights for another encoder would leave the store unable to take items.
        refuse_other_vectors(store, choice.name, profiler, multilingual)
    if not (folder := settings.own_calibration.parent).is_dir():
        raise InputError(f"cannot save the calibration: there is no directory {folder}")
    enrich = Enricher(profiler, Informativeness())

    like = catalogue.choose("multilingual" if multilingual else "minilm")
    start = Calibration.load(shipped(choice if choice in catalogue.SUPPORTED else like)).scorer
    scorer = train([Stream(items, labels)], enrich, start, on_progress)
    Calibration(scorer, choice.name, multilingual, profiler.signature).save(
        settings.own_calibration
    )

    before, after = link(items, enrich, start), link(items, enrich, scorer)
    scores = {
        level: (b_cubed(before, labels, level), b_cubed(after, labels, level)) for level in LEVELS
    }
    return {level: (old, new) for level, (old, new) in scores.items() if old and new}


def _read(files: Sequence[Path], settings: Settings) -> list[Item]:
    items, why = [], ""
    for record in read_files(files, settings.reading, lambda _: None):
        if isinstance(record, Item):
            items.append(record)
        elif isinstance(record, Reject):
            why = why or f" (the first reject: {record.reason})"
        if len(items) > MOST_ITEMS:
            raise InputError(f"calibrating takes at most {MOST_ITEMS:,} items; give it a few days'")
    if len(items) < FEWEST_ITEMS:
        raise InputError(f"calibrating takes {FEWEST_ITEMS} items or more, not {len(items)}{why}")
    return items


def _labels(items: list[Item], path: Path | None, settings: Settings) -> dict[str, Label]:
    if path is None:
        teacher = Calibration.load(shipped(catalogue.DEFAULT)).scorer
        return link(items, Enricher(Profiler(), Informativeness()), teacher)
    given = read_labels(path, settings.reading)
    labels = {item.id: given[item.id] for item in items if item.id in given}
    if len(labels) < FEWEST_ITEMS:
        raise InputError(
            f"only {len(labels)} ids in {path} are ids of the items; {FEWEST_ITEMS} are needed"
        )
    return labels
