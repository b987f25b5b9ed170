import random
import socket
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import psycopg
import pytest
import sqlalchemy as sa

from newsweave.embedded import open_enricher
from newsweave.errors import InputError, RecordError, StoreError
from newsweave.pipeline import Counts
from newsweave.reading.labels import MAX_LABEL_CHARS
from newsweave.reading.limits import MAX_ID_BYTES, MAX_ID_CHARS
from newsweave.records import Item
from newsweave.settings import Settings
from newsweave.store import facts, feeds
from newsweave.store.database import Store
from newsweave_models.errors import ModelError

FERRY = {"id": "a", "title": "Ferry sinks off Valdora"}


@pytest.fixture(scope="module")
def dialect():
    return "postgresql"


def wide(characters, seed=0):
    """Four bytes each, which do not compress."""
    draw = random.Random(seed)
    return "".join(chr(draw.randrange(0x20000, 0x2A6D0)) for _ in range(characters))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql"])
def test_reading_makes_no_store_and_no_directory(tmp_path, url, scheme):
    settings = Settings(data=tmp_path / "data", database=url.replace("postgresql", scheme, 1))
    with pytest.raises(StoreError, match=r"there is no store in the database 127\.0\.0\.1"):
        Store.open(settings)
    with Store.open(settings, writer=True, shared=True), Store.open(settings) as store:
        assert not facts.has_items(store)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "password", ["hunter2", "x@hunter2", "x/hunter2", "1/?hunter2=", "%hunter2", "[hunter2"]
)
def test_no_failure_shows_the_password(tmp_path, url, password):
    wrong = url.replace(urlsplit(url).password, password)
    for each in wrong, wrong.replace("postgresql", "mysql"):
        with pytest.raises((StoreError, InputError)) as failure:
            Store(tmp_path, url=each)
        assert "hunter2" not in "".join(traceback.format_exception(failure.value))


def test_a_server_that_never_answers_is_given_up_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/news"
        with pytest.raises(StoreError, match="timeout"):
            Store(tmp_path, url=url)


def test_a_database_that_cannot_hold_all_text_is_refused(tmp_path, postgres):
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(
            "CREATE DATABASE latin ENCODING LATIN1 LOCALE_PROVIDER libc TEMPLATE template0"
        )
    with pytest.raises(InputError, match="must be UTF8"):
        Store(tmp_path, writer=True, url=postgres.url("latin"))


def test_workers_that_start_together_migrate_once(tmp_path, url):
    def start(number):
        with Store(tmp_path, writer=True, shared=True, url=url) as store:
            return facts.settle(store, "first", number)

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(start, range(4)))) == 1


@pytest.mark.parametrize(("first", "second"), [(False, False), (False, True), (True, False)])
def test_only_workers_share_a_store(tmp_path, url, first, second):
    with (
        Store(tmp_path, writer=True, shared=first, url=url),
        pytest.raises(StoreError, match="another newsweave process is writing"),
    ):
        Store(tmp_path, writer=True, shared=second, url=url)
    with Store(tmp_path, writer=True, shared=second, url=url):
        pass


def test_the_first_worker_s_encoder_binds_an_empty_store(tmp_path, url):
    with Store(tmp_path, writer=True, shared=True, url=url) as store:
        open_enricher(Settings(data=tmp_path), store)
        recorded = facts.get(store, "encoder")
        facts.put(store, "encoder", recorded | {"signature": recorded["signature"][::-1]})
        with pytest.raises(ModelError, match="has vectors from"):
            open_enricher(Settings(data=tmp_path), store)


def test_a_writer_goes_on_after_a_crash_of_the_server_and_is_alone_again(newsroom, postgres, url):
    newsroom.feed(FERRY)
    with pytest.raises(StoreError), newsroom.views() as views:
        views.seq()
        postgres.kill()
        views.seq()
    for use in newsroom.items, lambda: newsroom.feed(FERRY):
        with pytest.raises(StoreError):
            use()
    postgres.start()
    newsroom.feed(FERRY | {"id": "b"})
    assert [event["items"] for event in newsroom.export("events")] == [["a", "b"]]
    with pytest.raises(StoreError, match="another newsweave process"):
        Store(newsroom.store.directory, writer=True, url=url)


def test_a_writer_whose_place_was_taken_during_a_restart_waits(newsroom, postgres, url):
    postgres.restart()
    with ExitStack() as stack:
        stack.enter_context(Store(newsroom.store.directory, writer=True, url=url))
        with pytest.raises(StoreError, match="another newsweave process"):
            newsroom.feed(FERRY)
    assert newsroom.feed(FERRY) == Counts(taken=1)


@pytest.mark.parametrize(
    "fault",
    [{"id": "a\0"}, {"source": "a\0"}, {"id": wide(1000)}],
    ids=["NUL sought", "NUL copied", "too long to index"],
)
def test_bad_data_is_not_taken_for_an_outage(desk, fault):
    fields = {"id": "a", "kind": "article", "title": "Ferry sinks", "text": "", "published": 0}
    with pytest.raises(RecordError, match="the store refuses"):
        desk.pipeline.process([Item(desk.desk, version="1", **fields | fault)], desk.desk)
    assert desk.feed(FERRY) == Counts(taken=1)


@pytest.mark.parametrize("id_", [wide(MAX_ID_BYTES // 4), "語" * MAX_ID_CHARS], ids=["4", "3"])
def test_the_longest_id_fits_in_the_longest_desk(newsroom, id_):
    desk = wide(MAX_LABEL_CHARS, 1)
    item = FERRY | {"id": id_, "desk": desk}
    history = [item, item | {"text": "Edited."}, {"id": id_, "desk": desk}]
    history += [item | {"id": f"{id_}x"}, {"action": "delete", "id": id_, "desk": desk}]
    assert newsroom.feed(*history, batch=1) == Counts(1, 1, 1, 0, 2)


def test_a_feed_s_state_is_kept_whatever_its_address_and_its_server_s_words(desk):
    name, address = wide(MAX_LABEL_CHARS), f"https://wire.example/{wide(2000)}"
    for error in "none", "bad \0 header":
        feeds.save(desk.store, name, {address: {"health": {"error": error}}})
    assert list(feeds.load(desk.store, name)) == [address]
    assert feeds.load_part(desk.store, name, "health") == [{"error": "bad  header"}]


def test_all_text_sorts_by_its_bytes(desk):
    query = """SELECT DISTINCT collation_name FROM information_schema.columns
        WHERE table_schema = 'public' AND data_type = 'text' AND table_name <> 'search_words'"""
    with desk.store.reading() as connection:
        assert connection.scalars(sa.text(query)).all() == ["C"]
