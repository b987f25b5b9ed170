"""Copies a SQLite store out with the database's backup API, and puts the copy back."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from zipfile import ZipFile

from newsweave.errors import InputError, StoreError
from newsweave.index.opening import disown_indexes
from newsweave.keeping.archive import Manifest, Writer, extract, move
from newsweave.settings import Settings
from newsweave.store.database import FILE, Store
from newsweave.store.sqlite import is_damage


def copy_out(store: Store, archive: Writer, scratch: Path, taken: str) -> Manifest:
    with store.reading() as connection, closing(sqlite3.connect(scratch / FILE)) as copy:
        revision = store.revision(connection) or ""
        try:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            # In one step, from this transaction's moment. Writers are not held up.
            connection.connection.backup(copy)
        except sqlite3.Error as error:
            raise StoreError(f"cannot copy the store to {scratch.parent}: {error}") from error
        # Pages are copied unread, and a damaged store must not take the place of a good backup.
        if not _is_sound(copy):
            raise StoreError(f"the store in {store.place} is damaged, so no backup was written")
    archive.add(FILE, scratch / FILE)
    return Manifest(database="SQLite", revision=revision, taken=taken)


def _is_sound(database: sqlite3.Connection) -> bool:
    try:
        return database.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise StoreError(f"cannot check the copy of the store: {error}") from error


@contextmanager
def copy_in(settings: Settings, archive: ZipFile, _: Manifest) -> Iterator[str]:
    """Gives the store's place. The store is there once the block has ended well."""
    with Store.open(settings, writer=True, as_found=True) as store, ExitStack() as stack:
        # SQLite would apply a log that an earlier database left to the restored one.
        if there := sorted(path.name for path in settings.data.glob(f"{FILE}*")):
            raise InputError(
                f"there is already a store in {store.place}. "
                f"Move {' and '.join(there)} away, or name {store.option}."
            )
        # Only the holder of the lock uses this folder, so one that is there was left by a crash.
        scratch = settings.data / "restoring"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        extract(archive, FILE, scratch / FILE)
        with Store(scratch) as copy, copy.writing() as connection:
            disown_indexes(connection)
        # Closing leaves the log behind if the disk had no room to apply it.
        if (scratch / f"{FILE}-wal").exists():
            raise StoreError(f"cannot finish writing to {store.place}. Is the disk full?")
        yield store.place
        move(scratch / FILE, settings.data / FILE)
