import random
import sqlite3
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
import sqlalchemy as sa

from newsweave.errors import InputError, StoreError
from newsweave.keeping import archive, backups
from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.settings import Settings
from newsweave.store import facts, schema
from newsweave.store.database import FILE, Store, upgrade

EXPORTS = ("items", "events", "stories", "updates", "rejects")
MODELS = {"calibration.safetensors": b"links", "rankers/default.safetensors": b"clicks"}


def at(directory, url=None):
    return Settings(data=directory, database=url)


def every_row(store):
    with store.migrating() as connection:
        names = sa.inspect(connection).get_table_names()
        rows = {name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names}
    return {name: sorted(map(repr, its)) for name, its in rows.items() if name != "facts"}


@pytest.fixture(scope="module")
def saved(open_newsroom, tmp_path_factory, days_of):
    """A backup of a SQLite store that has models beside it."""
    folder = tmp_path_factory.mktemp("saved")
    with open_newsroom(folder / "data") as newsroom:
        newsroom.feed(*days_of(1))
    (folder / "data/rankers").mkdir()
    for name, content in MODELS.items():
        (folder / "data" / name).write_bytes(content)
    backups.back_up(at(folder / "data"), folder / "backup.zip")
    return folder / "backup.zip"


@pytest.mark.both_databases
def test_the_commands_bring_back_every_row_and_the_store_goes_on(
    newsroom, newsweave, open_newsroom, tmp_path, url, new_url, dialect, days_of
):
    newsroom.feed(*days_of(2), {"id": "no words"}, {"action": "delete", "id": "0-0-1"})
    newsroom.feed(*days_of(1), desk="other")
    other = new_url(dialect)
    newsweave("backup", "news.zip", *(["--database", url] if url else []))
    assert stat.S_IMODE((tmp_path / "news.zip").stat().st_mode) == 0o600
    newsweave("restore", "news.zip", "--data", "new", *(["--database", other] if url else []))

    with open_newsroom(tmp_path / "new", url=other) as restored:
        assert every_row(restored.store) == every_row(newsroom.store)
        for each in newsroom, restored:
            each.feed(*days_of(4), {"id": "none either"})
        assert list(map(restored.export, EXPORTS)) == list(map(newsroom.export, EXPORTS))
    assert not list(tmp_path.rglob("*partial*"))


@pytest.mark.both_databases
def test_a_backup_in_the_middle_of_writes_is_of_one_moment(
    newsroom, open_newsroom, tmp_path, url, new_url, dialect, news_of, replay, monkeypatch
):
    days, stop, committed = count(1), threading.Event(), threading.Semaphore(0)
    newsroom.feed(*news_of(0))

    def write():
        while not stop.is_set():
            newsroom.feed(*news_of(next(days)))
            committed.release()

    def member(writer, name, opened=archive.Writer.member):
        # A batch is sure to come between the tables that must agree.
        if name.endswith(("items", "updates", FILE)):
            while committed.acquire(blocking=False):
                pass
            assert committed.acquire(timeout=60)
        return opened(writer, name)

    monkeypatch.setattr(archive.Writer, "member", member)
    with ThreadPoolExecutor(1) as threads:
        writing = threads.submit(write)
        try:
            backups.back_up(at(newsroom.store.directory, url), tmp_path / "news.zip")
        finally:
            stop.set()
        writing.result()

    backups.restore(at(tmp_path / "new", other := new_url(dialect)), tmp_path / "news.zip")
    with open_newsroom(tmp_path / "new", url=other) as restored:
        items, events, stories, updates, _ = map(restored.export, EXPORTS)
        replay(updates).check(items, events, stories)
        assert 0 < len(items) < len(newsroom.items())
        found, _ = Searcher(Settings(), restored.store).search("default", SearchRequest(q="fire"))
        assert {each["id"] for each in found} <= {item["id"] for item in items}
        assert found


@pytest.mark.both_databases
def test_an_older_store_is_saved_as_it_is_and_migrated_when_restored(
    tmp_path, url, new_url, dialect
):
    with Store(tmp_path, writer=True, url=url, as_found=True) as old:
        with old.migrating() as connection:
            upgrade(connection, "0010")
            connection.exec_driver_sql("INSERT INTO desks VALUES ('sport', 7, 0, 7)")
        assert backups.back_up(at(tmp_path, url), tmp_path / "old.zip").revision == "0010"
        assert old.version() == "0010"
    backups.restore(at(tmp_path / "new", other := new_url(dialect)), tmp_path / "old.zip")
    with Store(tmp_path / "new", url=other, as_found=True) as new:
        assert (new.version(), facts.desks(new)) == (schema.REVISION, ["sport"])


@pytest.mark.both_databases
def test_a_store_that_is_there_is_never_restored_over(open_newsroom, tmp_path, url, days_of):
    settings, file = at(tmp_path / "data", url), tmp_path / "news.zip"
    with open_newsroom(settings.data, url=url) as newsroom:
        backups.back_up(settings, file)
        newsroom.feed(*days_of(1))
        with pytest.raises(StoreError, match="another newsweave process is writing"):
            backups.restore(settings, file)
    with pytest.raises(InputError, match="already a store"):
        backups.restore(settings, file)
    with Store.open(settings) as store:
        assert facts.has_items(store)


def test_the_log_of_a_database_that_was_moved_away_is_not_applied(saved, tmp_path):
    (tmp_path / f"{FILE}-wal").write_bytes(b"pages")
    with pytest.raises(InputError, match=f"Move {FILE}-wal away"):
        backups.restore(at(tmp_path), saved)


def test_models_come_back_and_replace_no_other(saved, tmp_path):
    (tmp_path / "rankers").mkdir()
    (newer := tmp_path / "rankers/default.safetensors").write_bytes(b"newer")
    with pytest.raises(InputError, match="differs from the backup's"):
        backups.restore(at(tmp_path), saved)
    assert {path.name for path in tmp_path.rglob("*")} <= {"rankers", newer.name, "writer.lock"}

    newer.unlink()
    backups.restore(at(tmp_path), saved)
    assert {name: (tmp_path / name).read_bytes() for name in MODELS} == MODELS


def test_damage_anywhere_is_refused_before_anything_is_made(saved, tmp_path):
    whole, draw, file = saved.read_bytes(), random.Random(0), tmp_path / "damaged.zip"
    with zipfile.ZipFile(saved) as source:
        contents = {name: source.read(name) for name in source.namelist()}
    for size in 0, 100, len(whole) // 2, len(whole) - 1:
        file.write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged, cut short, or not"):
            backups.restore(at(tmp_path / "new"), file)
    assert not (tmp_path / "new").exists()

    refused = 0
    for place in (*draw.sample(range(len(whole)), 50), *range(len(whole) - 500, len(whole), 3)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            with archive.verified(file) as (source, _):
                assert {name: source.read(name) for name in source.namelist()} == contents
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(("name", "later"), [("REVISION", "0002"), ("FORMAT", 0)])
def test_a_newer_backup_is_refused(saved, tmp_path, monkeypatch, name, later):
    monkeypatch.setattr(archive, name, later)
    with pytest.raises(InputError, match="backup of a newer Newsweave"):
        backups.restore(at(tmp_path), saved)


def test_a_backup_goes_back_to_its_own_kind_of_database(saved, tmp_path):
    with pytest.raises(InputError, match="Give --data DIR"):
        backups.restore(at(tmp_path, "postgresql:///unused"), saved)


def test_only_a_backup_is_written_over_and_only_by_a_sound_one(saved, tmp_path):
    settings, file = at(tmp_path / "data"), tmp_path / "news.zip"
    with pytest.raises(StoreError, match="there is no store"):
        backups.back_up(settings, file)
    backups.restore(settings, saved)
    with pytest.raises(InputError, match="is not a backup"):
        backups.back_up(settings, settings.data / FILE)
    backups.back_up(settings, file)
    backups.back_up(settings, file)
    good = file.read_bytes()

    with closing(sqlite3.connect(settings.data / FILE)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'items'")
    with (settings.data / FILE).open("r+b") as damaged:
        damaged.seek((page - 1) * 4096)
        damaged.write(b"\xff" * 4096)
    with pytest.raises(StoreError, match="is damaged"):
        backups.back_up(settings, file)
    assert file.read_bytes() == good


def test_a_restored_store_believes_no_earlier_index(open_newsroom, tmp_path):
    with open_newsroom(tmp_path / "data") as newsroom:
        facts.put(newsroom.store, "id", "the collection's")
    backups.back_up(at(tmp_path / "data"), tmp_path / "news.zip")
    backups.restore(at(tmp_path / "new"), tmp_path / "news.zip")
    with Store(tmp_path / "data") as old, Store(tmp_path / "new") as new:
        assert all(facts.get(old, name) and not facts.get(new, name) for name in ("id", "index"))
