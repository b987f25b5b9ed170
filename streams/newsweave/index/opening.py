"""Opens the index that the settings name."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from newsweave.errors import StoreError
from newsweave.index.edge import EdgeIndex
from newsweave.index.protocol import EventIndex
from newsweave.settings import Settings
from newsweave.store import facts, schema, statements
from newsweave.store.database import Store

_KEPT = "index"


@contextmanager
def open_index(store: Store, dimensions: int, settings: Settings | None) -> Iterator[EventIndex]:
    """It may be behind the store, or empty. The pipeline brings each desk up to date."""
    if settings and settings.qdrant:
        # The client takes a second or more to import.
        from newsweave.index.server import ServerIndex, connect

        api_key = settings.qdrant_key.get_secret_value() if settings.qdrant_key else None
        with closing(connect(settings.qdrant, api_key)) as client:
            own = facts.settle(store, "id", uuid.uuid4().hex)
            yield ServerIndex(client, f"newsweave-{own}-{dimensions}", dimensions)
        return
    with _free_folder(store) as folder:
        opened = _kept if folder.name == _KEPT else _scratch
        with opened(store, folder, dimensions) as index:
            yield index


def disown_indexes(connection: sa.Connection) -> None:
    """For a restored store. An index of the store that it was copied from has other events."""
    statements.delete(connection, schema.facts, [{"name": "id"}, {"name": "index"}])


@contextmanager
def _free_folder(store: Store) -> Iterator[Path]:
    """A folder left by a killed worker is the first that its replacement tries."""
    store.make_directory()
    with ExitStack() as held:
        for name in chain([] if store.shared else [_KEPT], (f"index-{n}" for n in count(1))):
            try:
                held.enter_context(FileLock(store.directory / f"{name}.lock", blocking=False))
                break
            except Timeout:
                continue
            except OSError as error:
                raise StoreError(f"cannot write to {store.directory}: {error.strerror}") from error
        yield store.directory / name


@contextmanager
def _kept(store: Store, folder: Path, dimensions: int) -> Iterator[EdgeIndex]:
    # From before it is loaded it matches no state, so files that crash Edge do so only once.
    closed_at = facts.get(store, "index")
    facts.put(store, "index", None)
    index, state = EdgeIndex(folder, dimensions, closed_at), None
    try:
        yield index
        with suppress(StoreError):
            facts.put(store, "index", state := uuid.uuid4().hex)
    finally:
        index.close(state)


@contextmanager
def _scratch(_: Store, folder: Path, dimensions: int) -> Iterator[EdgeIndex]:
    index = EdgeIndex(folder, dimensions, None)
    try:
        yield index
    finally:
        index.close(None)
        shutil.rmtree(folder, ignore_errors=True)
