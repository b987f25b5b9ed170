"""Whatever the index has missed, the next batch links as if it had missed nothing."""

from contextlib import ExitStack

import numpy as np
import pytest

from newsweave.errors import StoreError
from newsweave.index.edge import EdgeIndex
from newsweave.index.server import ServerIndex
from newsweave.linking.neighbours import TERM_DIMENSIONS
from newsweave.settings import Settings
from newsweave.store.log import Log
from newsweave.store.schema import metadata

START = 1_394_438_400
FIRST = {"id": "a", "title": "Kestrel Motors recalls 40,000 vans over brakes", "published": START}
SECOND = FIRST | {"id": "b", "title": "Brakes force Kestrel Motors to recall 40,000 vans"}
OTHERS = [
    {"id": title, "title": title, "published": START}
    for title in (
        "Dockers strike at Port Ansel over pay",
        "Chess champion retires after forty years",
        "Earthquake of magnitude 6.1 shakes Valdora",
        "Bank cuts interest rates to a record low",
    )
]


class Worker:
    """A newsroom, and a view of its index."""

    def __init__(self, newsroom):
        self.feed, self.export, self.store = newsroom.feed, newsroom.export, newsroom.store
        self.index, self.dimensions = newsroom.pipeline._index, newsroom.pipeline.enrich.dimensions

    def indexed(self):
        probe = np.ones((1, self.dimensions + TERM_DIMENSIONS), np.float32)
        return set(self.index.search("default", probe, [(0, 2 * START)], 100)[0])

    def check(self):
        events = self.export("events")
        assert ["a", "b"] in [event["items"] for event in events]
        assert self.indexed() == {event["id"] for event in events}


@pytest.fixture(params=["edge", "server"])
def worker(request, open_newsroom, tmp_path, database):
    settings = None
    if request.param == "server":
        request.getfixturevalue("qdrant")
        settings = Settings(qdrant="http://127.0.0.1")
    with ExitStack() as stack:
        options = {"url": database, "shared": True, "settings": settings}
        yield lambda: Worker(stack.enter_context(open_newsroom(tmp_path, **options)))


def forbid(monkeypatch, method, error=AssertionError):
    def fail(*_):
        raise error(method)

    for owner in EdgeIndex, ServerIndex, Log:
        if hasattr(owner, method):
            monkeypatch.setattr(owner, method, fail)


def test_a_standby_takes_over_and_hands_back_without_loading_the_desk_again(worker, monkeypatch):
    one, other = worker(), worker()
    one.feed(*OTHERS)
    other.feed(FIRST, {"action": "delete", "id": OTHERS[0]["id"]})
    forbid(monkeypatch, "clear")
    one.feed(SECOND)
    one.check()


@pytest.mark.parametrize("method", ["put", "remove", "mark"])
def test_a_batch_that_missed_the_index_is_caught_up(worker, monkeypatch, method):
    one = worker()
    one.feed(*OTHERS)
    with monkeypatch.context() as patch:
        forbid(patch, method, StoreError)
        assert one.feed(FIRST, {"action": "delete", "id": OTHERS[0]["id"]}).taken == 1
    one.feed(SECOND)
    one.check()


def test_nothing_is_linked_while_the_index_cannot_be_read(worker, monkeypatch):
    one = worker()
    forbid(monkeypatch, "watermark", StoreError)
    with pytest.raises(StoreError):
        one.feed(FIRST)
    assert one.export("items") == []


def test_updates_of_wording_alone_are_not_even_read(worker, monkeypatch):
    one = worker()
    one.feed(FIRST)
    with one.store.writing() as connection:
        Log(connection, "default").append([{"type": "story.updated", "event": None}] * 9, None)
    for method in "clear", "events_after":
        forbid(monkeypatch, method)
    one.feed(SECOND)
    one.check()


def test_an_index_that_is_ahead_of_a_restored_store_is_loaded_again(worker):
    one = worker()
    one.feed(FIRST)
    tables = [metadata.tables[name] for name in ("desks", "events", "stories", "items", "updates")]
    with one.store.reading() as connection:
        backup = {table: connection.execute(table.select()).mappings().all() for table in tables}
    one.feed(*OTHERS)
    with one.store.writing() as connection:
        connection.exec_driver_sql("DELETE FROM quotes")
        for table, rows in backup.items():
            connection.execute(table.delete())
            connection.execute(table.insert(), rows)
    one.feed(SECOND)
    one.check()


def test_a_collection_that_vanished_is_rebuilt(open_newsroom, tmp_path, qdrant):
    with open_newsroom(tmp_path, settings=Settings(qdrant="http://127.0.0.1")) as newsroom:
        newsroom.feed(FIRST)
        [collection] = qdrant.get_collections().collections
        qdrant.delete_collection(collection.name)
        newsroom.feed(SECOND)
        Worker(newsroom).check()


def test_each_store_keeps_to_a_collection_of_its_own(open_newsroom, tmp_path, qdrant):
    for name in "one", "other", "one":
        with open_newsroom(tmp_path / name, settings=Settings(qdrant="http://127.0.0.1")) as room:
            room.feed(FIRST)
    assert len(qdrant.get_collections().collections) == 2


def test_workers_in_one_directory_reuse_folders_and_leave_none(open_newsroom, tmp_path, database):
    def folders():
        return sorted(path.name for path in tmp_path.iterdir() if path.is_dir())

    (left := tmp_path / "index-1" / "left by a killed worker").mkdir(parents=True)
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(open_newsroom(tmp_path, url=database, shared=True))
        assert folders() == ["index-1", "index-2"]
        assert not left.exists()
    assert folders() == []
