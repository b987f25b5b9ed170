"""Each correction, on a desk whose scorer joins only what the test tells it to."""

import json

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command, config

from newsweave.calibration.judged import judged_items
from newsweave.calibration.labels import Label, read_labels
from newsweave.editing.relating import relate
from newsweave.errors import ConflictError, InputError, NotFoundError
from newsweave.inference.opening import open_chat
from newsweave.keys import key
from newsweave.linking.explaining import explain
from newsweave.oracle.exhaustive import Exhaustive
from newsweave.reading.items import Reading
from newsweave.service.chores import finish
from newsweave.settings import Settings
from newsweave.store import schema
from newsweave.timelines import events as revising
from newsweave.timelines.writer import Writer

pytestmark = pytest.mark.both_databases

START = 1_394_438_400
GROUPS = schema.events, schema.stories


def report(id_, words=None, **more):
    title = f"Harbour bridge closed after a storm, says report {words or id_ * 2}"
    return {"id": id_, "title": title, "source": f"Outlet {id_}", "published": START} | more


class Room:
    """The story of the events `ab` and `cd`, and that of `ef`."""

    def __init__(self, desk, edit):
        self.desk = desk
        self.edit = lambda *arguments: edit(desk, *arguments)
        self.believe(event=["ab", "cd", "ef"], story=["abcd", "ef"])

    def believe(self, **groups):
        self.groups = groups

    def judge(self, pairs):
        groups = [set(map(key, group)) for group in self.groups.get(pairs.level, ())]
        both = (
            {*pairs.profiles[small].witnesses, *pairs.profiles[large].witnesses}
            for small, large in zip(pairs.small, pairs.large, strict=True)
        )
        return np.where([any(keys <= group for group in groups) for keys in both], 0.99, 0.01)

    def event(self, item):
        return self.desk.items()[item]["event"]

    def story(self, item):
        return self.desk.items()[item]["story"]

    def grouped(self, level):
        groups = {}
        for id_, item in sorted(self.desk.items().items()):
            groups[item[level]] = groups.get(item[level], "") + id_
        return sorted(groups.values())

    def view(self, level, id_):
        with self.desk.views() as views:
            return views.items([id_])[id_] if level == "item" else getattr(views, level)(id_)


@pytest.fixture
def room(desk, edit, check_whole, monkeypatch):
    room = Room(desk, edit)
    monkeypatch.setattr(desk.pipeline._linker, "_judge", room.judge)
    desk.feed(*map(report, "abcdef"))
    assert room.grouped("event") == ["ab", "cd", "ef"]
    assert room.grouped("story") == ["abcd", "ef"]
    yield room
    check_whole(desk)


def test_merged_stories_go_out_as_an_update_and_a_retry_changes_nothing(room):
    kept, lost = room.story("e"), room.story("a")
    place = room.edit("merge", "story", lost, kept)
    assert (place["story"], place["left"]) == (kept, None)
    assert room.grouped("story") == ["abcdef"]
    assert room.view("story", lost)["id"] == kept
    [merged] = (u for u in room.desk.export("updates") if u["type"] == "story.merged")
    assert (merged["story"], merged["into"]) == (lost, kept)
    assert room.edit("merge", "story", lost, kept) == place


def test_merging_a_storys_only_event_away_merges_the_story_too(room):
    lost = room.story("e")
    room.edit("merge", "event", room.event("e"), room.event("a"))
    assert room.grouped("event") == ["abef", "cd"]
    assert room.view("story", lost)["sources"] == 6


@pytest.mark.parametrize("level", ["event", "story"])
def test_a_bridging_item_joins_one_half_of_a_split_and_leaves_the_other(room, level):
    source, parts = getattr(room, level)("a"), ["a" if level == "event" else room.event("a")]
    place = room.edit("split", level, source, parts)
    assert (place[level], place["left"]) == (getattr(room, level)("a"), source)
    assert room.edit("split", level, source, parts) == place

    room.believe(event=["abcdx"], story=["abcdx"])
    room.desk.feed(report("x"))
    halves = {getattr(room, level)(id_) for id_ in ("ab" if level == "event" else "ac")}
    assert len(halves) == 2
    assert getattr(room, level)("x") in halves


def test_the_linker_still_merges_the_events_of_a_corrected_story(room):
    room.edit("merge", "story", room.story("e"), room.story("a"))
    room.believe(event=["abefx", "cd"])
    room.desk.feed(report("x"))
    assert room.grouped("event") == ["abefx", "cd"]
    assert room.grouped("story") == ["abcdefx"]


def test_a_moved_item_takes_its_reprints_and_stays_when_it_is_edited_into_a_copy(room):
    room.desk.feed(report("r", "aa"))
    room.edit("move", "event", "a", room.event("e"))
    assert room.grouped("event") == ["aefr", "b", "cd"]
    assert "an editor moved it here" in explain(room.view("item", "a")["reason"], "", "event")
    assert "correction keeps it here" in explain(room.view("item", "b")["reason"], "", "event")

    room.desk.feed(report("a", "bb"), report("r", "bb"))
    assert room.grouped("event") == ["aefr", "b", "cd"]
    assert [room.desk.items()[id_]["reprint_of"] for id_ in "ar"] == [None, "a"]


def test_a_reprint_that_is_moved_alone_becomes_a_report_of_its_own(room):
    room.desk.feed(report("r", "aa"))
    place = room.edit("move", "event", "r", None)
    assert room.view("event", place["event"])["sources"] == 1
    assert place["story"] == room.story("a")


def test_a_post_takes_the_place_of_the_retweets_that_an_editor_moved(room):
    room.desk.feed(*(report(id_, "pp", kind="post", repost_of="p") for id_ in "rs"))
    room.edit("move", "event", "r", room.event("e"))
    room.believe(event=["abp"])
    room.desk.feed(report("p", kind="post"))
    assert room.grouped("event") == ["ab", "cd", "efprs"]
    assert room.view("event", room.event("e"))["sources"] == 3


def test_a_later_correction_overrules_an_earlier_one_and_its_verdict(room):
    room.edit("split", "event", room.event("a"), ["a"])
    room.edit("merge", "event", room.event("a"), room.event("b"))
    room.believe()
    room.desk.feed(report("a", "edited"), report("x"))
    assert "ab" in room.grouped("event")
    room.edit("move", "event", "c", None)
    room.edit("move", "event", "c", room.event("d"))
    assert [(v["same"], v["model"]) for v in room.desk.export("verdicts")] == [(True, None)]


def test_a_name_outlasts_a_model_merges_and_splits_until_it_is_taken_away(room, llm_server):
    story = room.story("a")
    own = room.view("story", story)["headline"]
    assert room.edit("name", "story", story, " The  <b>storm\n")["headline"] == "The <b>storm"
    llm_server.script = lambda _: "Headline: Storm closes harbour bridge [1]"
    with open_chat(Settings(llm=[llm_server.url], llm_model="scripted"), None) as chat:
        finish([Writer(room.desk.store, chat, 1)], [room.desk.desk])
    assert "headline" in room.view("event", room.event("a"))["written"]
    named = room.view("story", story)
    assert (named["title"], named["named"], named["written"]) == ("The <b>storm", True, [])

    assert room.edit("split", "story", story, [room.event("c")])["headline"] != "The <b>storm"
    place = room.edit("merge", "story", story, room.story("e"))
    assert place["headline"] == "The <b>storm"
    room.edit("name", "story", story, None)
    assert room.view("story", story)["headline"][:20] in (own[:20], "Storm closes harbour")
    assert "named" not in room.view("story", story)


def test_named_stories_do_not_merge_until_one_loses_its_name(room):
    room.edit("name", "story", room.story("a"), "One")
    room.edit("name", "story", other := room.story("e"), "Other")
    room.believe(story=["abcdefxy"])
    room.desk.feed(report("x"))
    assert len(room.grouped("story")) == 2
    room.edit("name", "story", other, None)
    room.believe(event=["efy"], story=["abcdefxy"])
    room.desk.feed(report("y"))
    assert [story["headline"] for story in room.desk.export("stories")] == ["One"]


def test_a_model_that_is_always_believed_undoes_nothing(room, llm_server):
    room.edit("split", "event", room.event("a"), ["a"])
    room.edit("merge", "event", room.event("c"), room.event("e"))
    for answer in "yes", "no":
        llm_server.script = lambda _, answer=answer: answer
        with open_chat(Settings(llm=[llm_server.url], llm_model="scripted"), None) as chat:
            finish([Exhaustive(room.desk.store, room.desk.pipeline, chat)], [room.desk.desk])
        assert room.grouped("event") == ["a", "b", "cdef"]
    assert llm_server.chats


def test_an_event_that_loses_all_of_its_latest_items_is_told_by_the_rest(room, monkeypatch):
    monkeypatch.setattr(revising, "REREAD", 1)
    room.edit("merge", "event", room.event("c"), event := room.event("a"))
    room.edit("split", "event", event, ["c", "d"])
    assert room.view("event", event)["sources"] == 2


def test_corrections_are_labels_to_export_and_to_retrain_on(room, monkeypatch, tmp_path):
    room.edit("move", "event", "a", room.event("c"))
    room.edit("name", "story", room.story("e"), "A name says nothing of links")
    room.desk.feed({"action": "delete", "id": "d"})
    labels = {id_: Label(room.event(id_)) for id_ in "abc"}
    (file := tmp_path / "labels.jsonl").write_text(
        "\n".join(map(json.dumps, room.desk.export("labels")))
    )
    assert read_labels(file, Reading()) == labels
    monkeypatch.setattr("newsweave.calibration.judged.FEWEST_ITEMS", 3)
    with room.desk.store.reading() as connection:
        assert judged_items(connection, room.desk.desk)[1] == labels
        pinned = sa.select(schema.pins.c.item).where(schema.pins.c.desk == room.desk.desk)
        assert "d" not in connection.scalars(pinned).all()


def test_a_correction_that_cannot_be_made_says_why_and_changes_nothing(room):
    event, story, before = room.event("a"), room.story("a"), room.desk.export("updates")
    for error, words, *asked in [
        (InputError, "into itself", "merge", "event", event, event),
        (NotFoundError, "no event with the id", "merge", "event", event, story),
        (NotFoundError, "no item with the id z", "split", "event", event, ["a", "z"]),
        (ConflictError, "the item c is not in", "split", "event", event, ["c"]),
        (InputError, "some of it must stay", "split", "event", event, ["a", "b"]),
        (InputError, "at least one event", "split", "story", story, []),
        (InputError, "empty", "name", "story", story, " \u200b"),
        (InputError, "empty", "name", "story", story, "\u3164 \u2800\u0301"),
        (InputError, "control", "name", "story", story, "a\x1b[2J"),
        (InputError, "at most 300", "name", "story", story, "a" * 301),
    ]:
        with pytest.raises(error, match=words):
            room.edit(*asked)
    assert room.desk.export("updates") == before
    assert room.desk.export("labels") == []


def test_the_corrections_of_an_older_store_become_pins(newsroom):
    newsroom.feed(*map(report, "abc"))
    relate(newsroom.store, "default", ("a", "b"), "story")
    before = newsroom.export("labels"), newsroom.export("verdicts")
    marks = [sa.select(*table.c["id", "held"]).where(table.c.held) for table in GROUPS]
    with newsroom.store.migrating() as connection:
        held = [set(connection.execute(query)) for query in marks]
        connection.execute(schema.verdicts.update().values(weight=30))
        connection.exec_driver_sql("DROP TABLE pins")
        for column in "events.pinned", *(f"{t.name}.{c}" for t in GROUPS for c in ("name", "held")):
            connection.exec_driver_sql("ALTER TABLE {} DROP COLUMN {}".format(*column.split(".")))
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "newsweave.store:migrations")
        command.stamp(settings, "0010")
        command.upgrade(settings, "0011")
        assert [set(connection.execute(query)) for query in marks] == held
    assert (newsroom.export("labels"), newsroom.export("verdicts")) == before
