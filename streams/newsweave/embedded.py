"""Puts together a pipeline for this process: its models, and its index."""

from collections.abc import Iterator
from contextlib import contextmanager

from newsweave.enriching import Enricher
from newsweave.index.opening import open_index
from newsweave.inference.opening import open_encoder
from newsweave.linking.neighbours import TERM_DIMENSIONS
from newsweave.pipeline import Pipeline
from newsweave.settings import Settings
from newsweave.store import facts
from newsweave.store.database import Store
from newsweave.store.encoder import chosen_encoder, recorded_encoder, refuse_other_vectors
from newsweave_models.encoders import catalogue
from newsweave_models.errors import ModelError
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import Calibration, Judge, shipped


def calibration_for(settings: Settings, choice: catalogue.Choice) -> Calibration:
    own = settings.own_calibration
    return Calibration.load(own if settings.calibration or own.exists() else shipped(choice))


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
    if store and store.may_write and not recorded_encoder(store):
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
