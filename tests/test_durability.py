import random
import shutil
import time
from contextlib import suppress

import pytest

from newsweave.errors import StoreError
from newsweave.store.database import FILE, Store
from newsweave.store.views import Views

START = 1_394_438_400
ITEMS = 1600
FIRST = {"id": "a", "title": "Kestrel Motors recalls 40,000 vans over brakes", "published": START}
SECOND = FIRST | {"id": "b", "title": "Brakes force Kestrel Motors to recall 40,000 vans"}


def stream():
    """Several batches of reports on invented places, with edits, a deletion and a reject."""
    draw = random.Random(0)
    syllables = ["val", "dor", "kes", "tre", "mar", "sel", "qui", "ban", "zo", "lun"]
    forms = ["Fire destroys {} market", "{} dockers strike", "Floods cut off {}", "{} mayor quits"]
    endings = ["", ", officials say", " on Monday", " for a second time", " amid protests"]
    records = []
    for number in range(ITEMS):
        if number % 8 == 0:
            subject = draw.choice(forms).format("".join(draw.sample(syllables, 3)).title())
        published = START + number // 3 * 600 + draw.randrange(6) * 1800
        title = subject + draw.choice(endings)
        records.append({"id": number, "title": title, "source": number % 7, "published": published})
    edits = [
        each | {"title": f"{each['title']} again", "updated": "2014-04-01"}
        for each in records[::40]
    ]
    return [*records, *edits, {"action": "delete", "id": 1}, {"id": "no words"}]


def exported(directory, exports=("items", "events", "stories", "updates"), url=None):
    with Store(directory, url=url) as store, store.reading() as connection:
        return [list(getattr(Views(connection, "default"), f"all_{what}")()) for what in exports]


def has_updates_past(directory, seq):
    with suppress(StoreError), Store(directory) as store, store.reading() as connection:
        return bool(connection.exec_driver_sql(f"SELECT max(seq) > {seq} FROM desks").scalar())
    return False


def test_ingest_killed_again_and_again_ends_as_if_it_never_was(newsweave, tmp_path, replay):
    file, data = newsweave.write(stream()), tmp_path / "newsweave-data"
    newsweave("ingest", file, "--data", "undisturbed")

    def kill_when(moment):
        process = newsweave.start("ingest", file)
        while not moment() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        assert process.communicate()[1] == ""

    kill_when((data / FILE).exists)
    kill_when((data / "index" / "shard" / "segments").exists)
    seq, sizes = 0, []
    for _ in range(2):
        kill_when(lambda seq=seq: has_updates_past(data, seq))
        items, events, stories, updates = exported(data)
        replay(updates).check(items, events, stories)
        seq = len(updates)
        sizes.append(len(items))
    assert 0 < sizes[0] < ITEMS - 1
    newsweave("ingest", file)

    items, rejects = exported(data, ["items", "rejects"])
    assert sorted(int(item["id"]) for item in items) == [0, *range(2, ITEMS)]
    assert len(rejects) == 1
    assert exported(data) == exported(tmp_path / "undisturbed")
    assert {path.name for path in data.iterdir()} <= {FILE, "index", "index.lock", "writer.lock"}


def test_the_order_of_a_dated_input_does_not_matter(newsweave, tmp_path):
    records = stream()
    newsweave("ingest", newsweave.write(records), "--data", "one", env={"PYTHONHASHSEED": "1"})
    random.Random(1).shuffle(records)
    halves = newsweave.write(records[::2], "a"), newsweave.write(records[1::2], "b")
    newsweave("ingest", *halves, "--data", "two", env={"PYTHONHASHSEED": "2"})
    assert exported(tmp_path / "one") == exported(tmp_path / "two")


def test_ingest_gives_the_same_on_postgresql_as_on_sqlite(newsweave, tmp_path, database):
    # Ids that a language sorts otherwise than their bytes do, and many that share a time.
    records = [
        each | {"id": f"{'aB_é-Z'[int(each['id']) % 6]}{each['id']}"}
        if each["id"] != "no words"
        else each
        for each in stream()
    ]
    posts = [
        {"id": f"post {n}", "text": each["title"], "published": each["published"] + 600}
        for n, each in enumerate(records[:ITEMS:5])
    ]
    file, environment = newsweave.write(records + posts), {"NEWSWEAVE_DATABASE": database}
    newsweave("ingest", file, "--data", "sqlite", env=environment)
    newsweave("ingest", file, env=environment)
    every = ("items", "events", "stories", "updates", "rejects")
    assert exported(tmp_path, every, database) == exported(tmp_path / "sqlite", every)
    assert not (tmp_path / "newsweave-data" / FILE).exists()
    for command in ["stories"], ["show", "a0"], ["search", "dockers", "--order", "newest"]:
        on_sqlite = newsweave(*command, "--data", "sqlite").stdout
        assert newsweave(*command, "--database", database).stdout == on_sqlite != ""


def test_a_second_writer_is_turned_away_and_a_reader_is_not(newsroom, newsweave):
    newsroom.feed(FIRST)
    refused = newsweave("ingest", newsweave.write([SECOND]), fails=True)
    assert "another newsweave process is writing to newsweave-data" in refused.stderr
    assert [item["id"] for item in newsweave.export("items")] == ["a"]


def lose(index):
    shutil.rmtree(index)


def lose_a_file(index):
    next(index.rglob("*.mappings")).unlink()


def empty_some_files(index):
    for file in index.rglob("status.dat"):
        file.write_bytes(b"")


def overwrite_the_points(index):
    for file in index.rglob("flags_a.dat"):
        with file.open("r+b") as opened:
            opened.write(b"\xff" * 64)


@pytest.mark.parametrize("damage", [lose, lose_a_file, empty_some_files, overwrite_the_points])
def test_a_lost_or_damaged_index_is_rebuilt(open_newsroom, tmp_path, damage):
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(FIRST)
    damage(tmp_path / "index")
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(SECOND)
        assert [event["items"] for event in newsroom.export("events")] == [["a", "b"]]


def test_a_sound_index_is_kept_and_one_from_another_moment_is_not(open_newsroom, tmp_path):
    data, backup = tmp_path / "data", tmp_path / FILE
    with open_newsroom(data) as newsroom:
        newsroom.feed(FIRST)
    shutil.copy(data / FILE, backup)
    # Segments are named at random.
    segments = list((data / "index").rglob("segment.json"))
    with open_newsroom(data) as newsroom:
        newsroom.feed({"action": "delete", "id": "a"})
    assert list((data / "index").rglob("segment.json")) == segments != []

    shutil.copy(backup, data / FILE)
    with open_newsroom(data) as newsroom:
        newsroom.feed(SECOND)
        assert [event["items"] for event in newsroom.export("events")] == [["a", "b"]]
