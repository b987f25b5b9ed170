import jsonschema
import pytest
import sqlalchemy as sa

from newsweave.errors import NotFoundError
from newsweave.schemas.published import json_schema
from newsweave.service.chores import finish
from newsweave.settings import Settings
from newsweave.store.log import Log
from newsweave.store.schema import topics
from newsweave.topics import following
from newsweave.topics.making import Timelines
from newsweave.topics.request import TimelineRequest
from newsweave_models.language.chat import Reply

pytestmark = pytest.mark.both_databases


class Followed:
    def __init__(self, desk, chat=None):
        self._desk = desk
        self.timelines = Timelines(Settings(), desk.store, chat)
        request = TimelineRequest(keywords=["dam"])
        self.id = following.follow(desk.store, self.timelines, desk.desk, request)["id"]

    def catch_up(self):
        finish([following.Follower(self._desk.store, self.timelines)], [self._desk.desk])

    def now(self):
        return following.followed(self._desk.store, self._desk.desk, self.id)

    def updates(self):
        return [each for each in self._desk.export("updates") if each.get("topic") == self.id]

    def all_that_is_kept(self):
        with self._desk.store.reading() as connection:
            rows = connection.execute(sa.select(topics).where(topics.c.id == self.id)).all()
        return str([rows, self.updates()])


def test_a_followed_timeline_is_kept_current_and_its_changes_go_out(desk, dam, timeline):
    topic = Followed(desk)
    for records in dam[:2], dam[4:], dam[2:4], []:
        desk.feed(*records)
        topic.catch_up()
    assert Followed(desk).id == topic.id
    assert topic.now()["entries"] == timeline("dam")["entries"] == topic.updates()[-1]["entries"]
    following.unfollow(desk.store, desk.desk, topic.id)

    created, first, second, removed = updates = topic.updates()
    assert (created["type"], created["entries"]) == ("topic.created", [])
    assert (first["type"], first["dates_changed"]) == ("topic.updated", ["2014-03-11"])
    assert {"2014-03-12", "2014-03-17"} <= set(second["dates_changed"])
    assert removed["type"] == "topic.removed"
    for update in updates:
        jsonschema.validate(update, json_schema("update"))
    with pytest.raises(NotFoundError):
        topic.now()


def test_those_who_read_the_log_for_events_pass_over_topics(desk, dam, replay):
    desk.feed(*dam[:2])
    Followed(desk)
    desk.feed(*dam[2:])
    exports = [desk.export(what) for what in ("items", "events", "stories")]
    replay(desk.export("updates")).check(*exports)
    with desk.store.writing() as connection:
        assert Log(connection, desk.desk).events_after(0) == {each["id"] for each in exports[1]}


def test_a_forgotten_item_leaves_the_timeline_and_the_log_at_once(desk, dam):
    desk.feed(*dam)
    topic = Followed(desk)
    assert "arrested" in topic.all_that_is_kept()
    desk.feed({"action": "delete", "id": "c"})
    assert "arrested" not in topic.all_that_is_kept()
    assert topic.updates()[-1]["dates_changed"] == ["2014-03-12"]
    assert topic.updates()[-1]["entries"] == topic.now()["entries"]


def test_written_text_goes_with_any_item_that_the_model_was_shown(desk, dam):
    class Model:
        def ask(self, prompts):
            said = {"report": "2014-03-11: The Karst dam burst.", "A": "yes"}
            prose = "Four villages flooded when the dam burst. [1]"
            return [Reply(next((said[k] for k in p.material if k in said), prose)) for p in prompts]

    desk.feed(*dam)
    topic = Followed(desk, Model())
    [sentence] = topic.now()["entries"][0]["sentences"]
    assert (sentence["items"], sentence["written"]) == (["a"], True)
    desk.feed({"action": "delete", "id": "b"})
    assert sentence["text"] not in topic.all_that_is_kept()


def test_an_item_forgotten_while_a_timeline_is_made_is_not_stored(desk, dam, monkeypatch):
    topic = Followed(desk)
    desk.feed(*dam)
    make = topic.timelines.make

    def overtaken(gathered):
        desk.feed({"action": "delete", "id": "c"})
        return make(gathered)

    monkeypatch.setattr(topic.timelines, "make", overtaken)
    topic.catch_up()
    assert "arrested" not in topic.all_that_is_kept()
    topic.catch_up()
    assert len(topic.now()["entries"]) == 2
