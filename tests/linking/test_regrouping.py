"""Merges and splits, brought about by a judge that changes its mind when the test says so."""

import numpy as np
import pytest

from newsweave.keys import key
from newsweave.linking import rules


class Mind:
    """Holds that items belong together if one of its groups has them all."""

    def __init__(self):
        self.groups = {"event": [], "story": []}

    def __call__(self, pairs):
        groups = [{key(id_) for id_ in group} for group in self.groups[pairs.level]]
        both = (
            {*pairs.profiles[small].witnesses, *pairs.profiles[large].witnesses}
            for small, large in zip(pairs.small, pairs.large, strict=True)
        )
        return np.where([any(keys <= group for group in groups) for keys in both], 0.99, 0.01)


@pytest.fixture
def mind():
    return Mind()


@pytest.fixture
def newsroom(open_newsroom, tmp_path, mind, replay):
    with open_newsroom(tmp_path / "newsweave-data", mind) as newsroom:
        yield newsroom
        replay(newsroom.export("updates")).check(
            *map(newsroom.export, ("items", "events", "stories"))
        )


@pytest.fixture
def add(newsroom, item):
    def add(ids):
        newsroom.feed(*(item(id_, f"Harbour bridge closed, report {id_}") for id_ in ids))
        return newsroom.items()

    return add


def logged(newsroom, type_):
    return [update for update in newsroom.export("updates") if update["type"] == type_]


def test_an_item_that_bridges_two_events_merges_them(newsroom, newsweave, mind, add, item):
    mind.groups = {"event": ["ab"], "story": []}
    add("abc")
    newsroom.feed(item("copy", "Harbour bridge closed, report c", 1))
    before = newsroom.items()
    mind.groups = {"event": ["abcd"], "story": []}
    after = add("d")

    for level in "event", "story":
        kept, lost = before["a"][level], before["c"][level]
        assert {each[level] for each in after.values()} == {kept}
        [merge] = logged(newsroom, f"{level}.merged")
        assert (merge[level], merge["into"]) == (lost, kept)
        assert f"{lost} was merged into {kept}." in newsweave("show", lost).stdout
    shown = newsweave("show", before["c"]["event"]).stdout
    assert shown.count("Why: started the event") == 1
    assert "Why: started another event, which joined with probability 0.99" in shown
    assert "Why: a reprint: it has the same text" in shown


def test_an_event_that_bridges_two_stories_merges_them(newsroom, mind, add):
    mind.groups["story"] = ["ab"]
    before = add("abc")
    mind.groups["story"] = ["abcd"]
    after = add("d")

    assert {each["story"] for each in after.values()} == {before["a"]["story"]}
    assert after["c"]["event"] == before["c"]["event"]
    hows = [event["reason"]["how"] for event in newsroom.export("events")]
    assert sorted(hows) == ["joined", "joined", "merged", "started"]


def test_a_review_splits_an_event_and_the_larger_part_keeps_its_id(newsroom, mind, add, item):
    mind.groups = {"event": ["abcdef"], "story": ["abcdef"]}
    add("abc")
    newsroom.feed(item("copy", "Harbour bridge closed, report a", 1))
    before = add("def")
    mind.groups["event"] = ["ab", "cdef"]
    after = add("x")

    assert {after[id_]["event"] for id_ in "cdef"} == {before["a"]["event"]}
    [split] = logged(newsroom, "event.split")
    assert (split["event"], split["into"]) == (before["a"]["event"], after["a"]["event"])
    assert sorted(split["items_removed"]) == ["a", "b", "copy"]
    assert after["a"]["story"] == after["c"]["story"] == before["a"]["story"]


def test_a_review_splits_a_story_and_the_larger_part_keeps_its_id(newsroom, mind, add):
    mind.groups["story"] = ["abcdef"]
    add("abc")
    before = add("def")
    mind.groups = {"event": ["fg"], "story": ["a", "bcdefg"]}
    after = add("g")

    assert {after[id_]["story"] for id_ in "bcdefg"} == {before["a"]["story"]}
    [split] = logged(newsroom, "story.split")
    assert (split["into"], split["events"]) == (after["a"]["story"], [after["a"]["event"]])


def test_an_event_too_large_to_review_whole_loses_the_times_of_deleted_items(newsroom, mind, item):
    ids = [f"{n}" for n in range(rules.REVIEW_PARTS["event"] + 10)]
    mind.groups["event"] = [ids]
    newsroom.feed(*(item(id_, f"Harbour bridge, report {id_}", int(id_) / 60) for id_ in ids))
    newsroom.feed(*({"action": "delete", "id": id_} for id_ in (ids[0], ids[-1])))

    items = newsroom.items()
    event = max(newsroom.export("events"), key=lambda event: event["size"])
    times = [items[id_]["published"] for id_ in event["items"]]
    assert event["size"] > rules.REVIEW_PARTS["event"]
    assert (event["first"], event["last"]) == (times[0], times[-1])
