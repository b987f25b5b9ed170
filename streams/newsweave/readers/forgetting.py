"""Deletes a reader."""

import time

from newsweave.store import readers, rejects
from newsweave.store.database import Store
from newsweave.store.locks import lock_desks


def forget_reader(store: Store, desk: str, reader: str) -> None:
    """One who is not known is deleted too, since their clicks may be on the way."""
    with store.writing() as connection:
        # Rejects are kept under the desk's own lock.
        lock_desks(connection, [desk, readers.lock_name(desk)])
        readers.forget(connection, desk, reader, int(time.time()))
        rejects.forget_reader(connection, desk, reader)
    store.scrub()


def forget_visitor(store: Store, desk: str, reader: str) -> None:
    """A reader of the pages, of whom anyone who may read can make and delete any number.

    So one with no shared clicks, which could come again, leaves no tombstone.
    """
    with store.reading() as connection:
        known = readers.load(connection, desk, [reader])
        shared = readers.has_clicks(connection, desk, reader)
    if shared:
        forget_reader(store, desk, reader)
    elif known:
        with store.writing() as connection:
            lock_desks(connection, [readers.lock_name(desk)])
            readers.drop(connection, desk, [reader])
        store.scrub()
