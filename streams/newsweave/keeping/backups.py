"""A backup is one moment of the store, with the models that its user trained."""

import filecmp
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from newsweave.errors import InputError, StoreError
from newsweave.keeping import archive
from newsweave.keeping.archive import Manifest
from newsweave.records import timestamp
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave.training.places import rankers_folder

_CALIBRATION, _TIMELINES = "calibration.safetensors", "timeline-weights.json"
_RANKER = re.compile(r"rankers/([\w.-]+\.(?:safetensors|descriptions\.json))")


def back_up(settings: Settings, path: Path) -> Manifest:
    """`path` keeps what it had until the new backup is whole."""
    if str(path) == "-" or path.is_dir():
        raise InputError(f"name a file for the backup, and not {path}")
    if path.exists() and not (path.is_file() and archive.may_replace(path)):
        raise InputError(f"{path} is there already, and is not a backup. Name another file.")
    # Migrating here would change a store that is being saved from just that.
    with Store.open(settings, as_found=True) as store, _writing_to(path):
        store.version()
        with _beside(path) as scratch:
            with archive.writing(draft := scratch / "backup") as writer:
                taken = timestamp(int(time.time()))
                manifest: Manifest = _copies(settings).copy_out(store, writer, scratch, taken)
                for name, model in _trained(settings).items():
                    writer.add(name, model)
                writer.finish(manifest)
            archive.move(draft, path.resolve())
    return manifest


def check(path: Path) -> Manifest:
    with archive.verified(path) as (_, manifest):
        return manifest


def restore(settings: Settings, path: Path) -> tuple[Manifest, str, list[Path]]:
    """Returns the store's place, and the models' files."""
    with archive.verified(path) as (source, manifest), ExitStack() as stack:
        if (manifest.database == "PostgreSQL") != bool(settings.database):
            option = "--data DIR" if settings.database else "--database URL"
            raise InputError(f"{path} is the backup of a {manifest.database} store. Give {option}.")
        stack.enter_context(_writing_to(settings.data))
        place = stack.enter_context(_copies(settings).copy_in(settings, source, manifest))
        # The models go in before the store does, so a restore that was cut short can be repeated.
        with ExitStack() as folders:
            drafts = {}
            for name in manifest.members:
                if home := _home(settings, name):
                    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    drafts[home] = folders.enter_context(_beside(home)) / home.name
                    archive.extract(source, name, drafts[home])
                    if home.exists() and not filecmp.cmp(home, drafts[home], shallow=False):
                        raise InputError(f"{home} differs from the backup's. Move it away.")
            for home, draft in drafts.items():
                archive.move(draft, home)
    return manifest, place, list(drafts)


def _copies(settings: Settings) -> ModuleType:
    if settings.database:
        from newsweave.keeping import postgres_copies

        return postgres_copies
    from newsweave.keeping import sqlite_copies

    return sqlite_copies


def _trained(settings: Settings) -> dict[str, Path]:
    rankers = (f"rankers/{path.name}" for path in sorted(rankers_folder(settings).glob("*")))
    homes = {name: _home(settings, name) for name in (_CALIBRATION, _TIMELINES, *rankers)}
    return {name: home for name, home in homes.items() if home and home.is_file()}


def _home(settings: Settings, member: str) -> Path | None:
    """Where a model belongs. No other name in an archive is ever made a path."""
    if ranker := _RANKER.fullmatch(member):
        return rankers_folder(settings) / ranker[1]
    timelines = settings.timeline_weights or settings.data / _TIMELINES
    return {_CALIBRATION: settings.own_calibration, _TIMELINES: timelines}.get(member)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A private folder on the same disk, from which a draft can be moved in one step."""
    path = path.resolve()
    with TemporaryDirectory(prefix=f"{path.name}.partial-", dir=path.parent) as folder:
        yield Path(folder)


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        about = f" ({error.filename})" if error.filename else ""
        raise StoreError(f"cannot write {path}: {error.strerror}{about}") from error
