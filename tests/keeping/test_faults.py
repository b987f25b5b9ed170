import resource
import socket
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from qdrant_stand_in import Qdrant

from newsweave.errors import OutageError, StoreError
from newsweave.index import edge
from newsweave.keeping import backups
from newsweave.reading.ordering import TimeOrder
from newsweave.records import Reject
from newsweave.service import waiting
from newsweave.settings import Settings
from newsweave.store import facts
from newsweave.store.database import FILE, Store


class Panic(BaseException):
    """As one from Rust is."""


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def together(newsroom):
    """Whether the first two reports of the first event are in one."""
    return len({newsroom.items()[id_]["event"] for id_ in ("0-0-0", "0-0-1")}) == 1


@pytest.mark.parametrize("server", ["postgres", "qdrant"])
def test_ingest_waits_for_a_server_that_goes_and_loses_nothing(
    newsweave, postgres, database, days_of, eventually, server
):
    def is_started():
        try:
            with Store(newsweave.folder, url=database) as store:
                return facts.get(store, "id")
        except StoreError:
            return False

    with Qdrant() as qdrant:
        env = {"NEWSWEAVE_DATABASE": database, "NEWSWEAVE_QDRANT": qdrant.url, "no_proxy": "*"}
        ingest, gone = (
            newsweave.start("ingest", "-", env=env),
            (qdrant if server == "qdrant" else postgres),
        )
        eventually(is_started)
        gone.stop()
        ingest.stdin.write(newsweave.write(days_of(2)).read_text())
        ingest.stdin.close()
        assert ingest.stderr.readline().startswith("trying again for up to")
        gone.start()
        assert ingest.stdout.read().startswith("30 taken, 0 repeated")
        assert (ingest.wait(), ingest.stderr.read()) == (0, "")


def test_a_command_waits_only_for_an_outage_and_not_for_ever(monkeypatch):
    def fail(errors):
        raise errors.pop()

    monkeypatch.setattr(waiting, "RETRY_SECONDS", 0)
    with pytest.raises(StoreError, match="full"):
        waiting.outlast(fail, [OutageError("gone"), StoreError("full")])
    monkeypatch.setattr(waiting, "OUTAGE_SECONDS", -1)
    with pytest.raises(OutageError, match="gone"):
        waiting.outlast(fail, [OutageError("gone")])


def test_a_qdrant_server_that_comes_back_empty_is_filled_again(open_newsroom, tmp_path, news_of):
    first, second, *others = news_of(0)
    with (
        Qdrant() as qdrant,
        open_newsroom(tmp_path, settings=Settings(qdrant=qdrant.url)) as newsroom,
    ):
        newsroom.feed(first, *others[1:])
        qdrant.stop()
        with pytest.raises(OutageError, match="cannot use the Qdrant server"):
            newsroom.feed(second)
        [collection] = qdrant.client.get_collections().collections
        qdrant.client.delete_collection(collection.name)
        qdrant.start()
        newsroom.feed(second)
        assert together(newsroom)


def test_the_index_is_left_alone_while_the_disk_is_nearly_full(newsroom, news_of, monkeypatch):
    first, second, *_ = news_of(0)
    newsroom.feed(first)
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="the disk is full"):
        patch.setattr(edge, "FREE_MEGABYTES", 10**12)
        newsroom.feed(second)
    assert newsroom.feed(second).taken == 1
    assert together(newsroom)


def test_an_index_that_panics_in_use_is_replaced(open_newsroom, tmp_path, news_of, monkeypatch):
    def panic(_):
        raise Panic

    first, second, *_ = news_of(0)
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(first)
    with open_newsroom(tmp_path) as newsroom:
        with monkeypatch.context() as patch, pytest.raises(OutageError, match="the index"):
            patch.setattr(edge.edge, "QueryBatchRequest", panic)
            newsroom.feed(second)
        newsroom.feed(second)
        assert together(newsroom)


def test_an_index_that_ends_the_process_as_it_loads_is_not_loaded_again(
    open_newsroom, tmp_path, news_of, monkeypatch
):
    def crash(*_):
        raise SystemExit

    first, second, *_ = news_of(0)
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(first)
    monkeypatch.setattr(edge.edge.EdgeShard, "load", crash)
    with pytest.raises(SystemExit), open_newsroom(tmp_path):
        pass
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(second)
        assert together(newsroom)


def test_with_no_room_a_backup_or_a_restore_leaves_nothing_half_made(newsroom, tmp_path, news_of):
    newsroom.feed(*news_of(0))
    settings, file = Settings(data=newsroom.store.directory), tmp_path / "news.zip"
    backups.back_up(settings, file)
    good = file.read_bytes()
    with files_up_to(100_000), pytest.raises(StoreError, match="cannot copy the store to"):
        backups.back_up(settings, file)
    with files_up_to(100_000), pytest.raises(StoreError, match="cannot write"):
        backups.restore(Settings(data=tmp_path / "new"), file)
    assert file.read_bytes() == good
    assert {path.name for path in tmp_path.iterdir()} == {"new", "news.zip", "newsweave-data"}
    backups.restore(Settings(data=tmp_path / "new"), file)


def test_with_no_room_to_sort_in_the_place_is_named(tmp_path):
    large = (Reject({}, "", "x" * 1_000_000) for _ in range(40))
    with (
        TimeOrder(tmp_path) as ordered,
        files_up_to(100_000),
        pytest.raises(StoreError, match=f"cannot sort the input in {tmp_path}"),
    ):
        ordered.extend(large)


def test_a_damaged_database_is_named_as_such_and_left_alone(open_newsroom, tmp_path, news_of):
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(*news_of(0))
    (tmp_path / FILE).write_bytes(half := (tmp_path / FILE).read_bytes()[:100_000])
    with pytest.raises(StoreError, match=r"damaged.*newsweave restore"), open_newsroom(tmp_path):
        pass
    assert (tmp_path / FILE).read_bytes() == half


@pytest.mark.both_databases
def test_a_writer_stops_writing_when_a_newer_version_migrates_its_store(newsroom, news_of):
    with newsroom.store.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="a newer Newsweave has migrated"):
        newsroom.feed(*news_of(0))
    assert newsroom.items() == {}


def test_a_model_that_cannot_be_downloaded_binds_no_store(newsweave, news_of):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}
        arguments = newsweave.write(news_of(0)), "--encoder", "minilm", "--models", "none"
        said = newsweave("ingest", *arguments, env=env, fails=True).stderr
    assert "could not be downloaded" in said
    with Store(newsweave.folder / "newsweave-data") as store:
        assert facts.get(store, "encoder") is None
