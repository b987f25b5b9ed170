"""Puts together a pipeline for this process: its models, and its index."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from newsweave.enriching import Enricher
from newsweave.index.opening import open_index
from newsweave.inference.opening import open_encoder
from newsweave.linking.neighbours import TERM_DIMENSIONS
from newsweave.pipeline import Pipeline
from newsweave.settings import Settings
from newsweave.store import facts
from newsweave.store.database import Store
from newsweave_models.encoders import catalogue
from newsweave_models.errors import ModelError
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import Calibration, Judge, shipped


def _recorded_encoder(store: Store | None) -> dict[str, Any]:
    """A store is bound to an encoder once it has vectors, or workers that are about to add some."""
    if store and (store.shared or facts.has_items(store)):
        return facts.get(store, "encoder") or {}
    return {}


def chosen_encoder(settings: Settings, store: Store | None) -> catalogue.Choice:
    """The one in the settings, or else the store's, or else the one that was calibrated."""
    recorded = _recorded_encoder(store)
    name = settings.encoder or recorded.get("name")
    if not name and settings.own_calibration.exists():
        # `calibrate` must be able to replace a file that cannot be read.
        with suppress(ModelError):
            name = Calibration.load(settings.own_calibration).encoder
    choice = catalogue.choose(name or catalogue.DEFAULT.name)
    if choice in catalogue.SUPPORTED:
        return choice
    # The name is kept in the store, and a later command may run in another directory.
    if (folder := Path(choice.name).expanduser()).is_dir():
        choice = catalogue.choose(str(folder.absolute()))
    return replace(choice, multilingual=recorded.get("multilingual", False))


def calibration_for(settings: Settings, choice: catalogue.Choice) -> Calibration:
    own = settings.own_calibration
    return Calibration.load(own if settings.calibration or own.exists() else shipped(choice))


def refuse_other_vectors(store: Store, name: str, profiler: Profiler, multilingual: bool) -> None:
    if not (recorded := _recorded_encoder(store)):
        return
    if not profiler.has_signature(np.array(recorded["signature"], np.float32)):
        other = f"those of {name} are different"
    elif recorded["multilingual"] != multilingual:
        other = f"it was calibrated {'without' if multilingual else 'with'} --multilingual"
    else:
        return
    raise ModelError(
        f"the store in {store.place} has vectors from the encoder {recorded['name']}, and "
        f"{other}. Keep that encoder, or export the items and name {store.option}."
    )


def open_models(settings: Settings, store: Store | None) -> tuple[Enricher, Judge]:
    choice = chosen_encoder(settings, store)
    calibration = calibration_for(settings, choice)
    profiler = Profiler(open_encoder(settings, choice), calibration.multilingual)
    if store:
        refuse_other_vectors(store, choice.name, profiler, calibration.multilingual)
    if not profiler.has_signature(calibration.signature):
        raise ModelError(
            f"the calibration is for the encoder {calibration.encoder}, whose vectors differ from "
            f"those of {choice.name}. Run `newsweave calibrate --encoder {choice.name} FILE`."
        )
    if store and store.may_write and not _recorded_encoder(store):
        used = {"name": choice.name, "multilingual": calibration.multilingual}
        record = facts.settle if store.shared else facts.put
        record(store, "encoder", used | {"signature": profiler.signature.tolist()})
        # A worker that started at the same moment may have recorded another.
        refuse_other_vectors(store, choice.name, profiler, calibration.multilingual)
    return Enricher(profiler, Informativeness()), calibration.scorer


def open_enricher(settings: Settings, store: Store) -> Enricher:
    return open_models(settings, store)[0]


@contextmanager
def open_pipeline(settings: Settings, store: Store) -> Iterator[Pipeline]:
    with assembled(store, *open_models(settings, store), settings) as pipeline:
        yield pipeline


@contextmanager
def assembled(
    store: Store, enrich: Enricher, judge: Judge, settings: Settings | None = None
) -> Iterator[Pipeline]:
    """Its index is Qdrant Edge, unless `settings` name a server."""
    with open_index(store, enrich.dimensions + TERM_DIMENSIONS, settings) as index:
        yield Pipeline(store, index, enrich, judge)
