"""The encoder that a store's vectors are from."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from newsweave.settings import Settings
from newsweave.store import facts
from newsweave.store.database import Store
from newsweave_models.encoders import catalogue
from newsweave_models.errors import ModelError
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import Calibration


def recorded_encoder(store: Store | None) -> dict[str, Any]:
    """A store is bound to an encoder once it has vectors, or workers that are about to add some."""
    if store and (store.shared or facts.has_items(store)):
        return facts.get(store, "encoder") or {}
    return {}


def chosen_encoder(settings: Settings, store: Store | None) -> catalogue.Choice:
    """The one in the settings, or else the store's, or else the one that was calibrated."""
    recorded = recorded_encoder(store)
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


def refuse_other_vectors(store: Store, name: str, profiler: Profiler, multilingual: bool) -> None:
    if not (recorded := recorded_encoder(store)):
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
