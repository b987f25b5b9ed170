"""A deleted post leaves no trace of its words."""

import json

import pytest

from newsweave.reading.files import read_files
from newsweave.reading.items import Reading
from newsweave.store.schema import metadata

pytestmark = pytest.mark.both_databases

SECRET = "zanzibarquux"
NO_DATE = "2014-13-45"
ID = "443000000000000001"
WORDS = f"Police confirm the Valdora harbour bridge is closed after tanker {SECRET} struck a pier"
POST = {
    "id_str": ID,
    "full_text": WORDS,
    "created_at": "Mon Mar 10 08:00:00 +0000 2014",
    "user": {"id": 7, "screen_name": "harbourwatch"},
}
EDIT = POST | {"full_text": f"{WORDS}, officials say"}
RETWEET = {
    "created_at": "Mon Mar 10 08:05:00 +0000 2014",
    "id_str": "443000000000000002",
    "text": f"RT @harbourwatch: {WORDS[:40]}…",
    "user": {"id": 8, "screen_name": "ilka"},
    "retweeted_status": POST,
}
DELETE = {"delete": {"status": {"id_str": ID}}}
REPORT = {
    "id": "report",
    "title": "Valdora harbour bridge closed after tanker strikes pier",
    "published": "2014-03-10T08:30:00Z",
}


def traces(newsroom):
    """Where the secret can be read."""
    exports = ("items", "events", "stories", "updates", "rejects")
    found = [what for what in exports if SECRET in json.dumps(newsroom.export(what))]
    with newsroom.store.reading() as connection:
        for table in metadata.tables.values():
            found += [table.name] * (
                SECRET in repr(list(map(tuple, connection.execute(table.select()))))
            )
    files = newsroom.store.directory.glob("newsweave.db*")
    return found + [file.name for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    "history",
    [[POST], [POST, EDIT], [POST, RETWEET], [RETWEET, POST], [RETWEET]],
    ids=["alone", "edited", "retweeted", "retweeted first", "only retweeted"],
)
def test_a_deleted_post_leaves_summaries_updates_and_files(newsroom, replay, history):
    newsroom.feed(*history, REPORT, POST | {"created_at": NO_DATE}, batch=1)
    assert {"items", "updates", "rejects"} < set(traces(newsroom))

    newsroom.feed(DELETE)

    assert traces(newsroom) == []
    assert [story["title"] for story in newsroom.front_page()] == [REPORT["title"]]
    updates = newsroom.export("updates")
    replay(updates).check(*map(newsroom.export, ("items", "events", "stories")))
    assert "item.removed" in {update["type"] for update in updates}

    newsroom.feed(*history, RETWEET | {"id_str": "3"}, POST | {"created_at": NO_DATE})
    assert traces(newsroom) == []


def test_deleting_a_retweet_leaves_its_post(desk):
    desk.feed(POST, RETWEET)
    desk.feed({"delete": {"status": {"id_str": RETWEET["id_str"]}}})
    assert list(desk.items()) == [ID]
    assert [story["title"] for story in desk.front_page()] == [WORDS]


def test_a_retweet_of_a_retweet_goes_too(desk):
    desk.feed(POST, RETWEET, {"id": "third", "text": WORDS, "repost_of": RETWEET["id_str"]})
    assert desk.feed(DELETE).deleted == 3
    assert desk.items() == {}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"source": {"id": "x"}, "tweet_id": int(ID), "text": WORDS, "date": NO_DATE}),
        json.dumps(POST)[:-20],
        json.dumps(RETWEET)[:-20],
        json.dumps(RETWEET | {"created_at": NO_DATE}),
        f"text,ID,date\n{WORDS},{ID},{NO_DATE}",
        f"id,text\n{ID},{WORDS}, unquoted",
    ],
    ids=["another name", "cut off", "cut-off retweet", "retweet", "row", "ragged row"],
)
def test_a_deletion_reaches_the_post_s_rejects_and_no_others(desk, tmp_path, content):
    (tmp_path / "input").write_text(content)
    desk.pipeline.process(list(read_files([tmp_path / "input"], Reading(), id)), desk.desk)
    desk.feed({"id": "other", "text": f"Replying to {ID}", "date": NO_DATE})
    assert len(desk.export("rejects")) == 2

    desk.feed(DELETE)
    assert [SECRET in reject["payload"] for reject in desk.export("rejects")] == [False]


def test_a_deletion_reaches_a_reject_that_another_desk_was_reading(desk):
    elsewhere = {"desk": "forgetting elsewhere"}
    desk.feed(POST | {"created_at": NO_DATE} | elsewhere)
    desk.feed(DELETE)
    assert len(desk.export("rejects")) == 1
    desk.feed(DELETE | elsewhere)
    assert desk.export("rejects") == []
