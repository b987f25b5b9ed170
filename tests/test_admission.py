"""Edits, redelivery and deletions."""

import pytest

from newsweave.pipeline import Counts

FIRST = {"id": "a", "title": "Ferry sinks off Valdora", "published": "2014-03-10T08:00:00Z"}
EDIT = FIRST | {"title": "Ferry runs aground off Valdora"}
DELETE = {"action": "delete", "id": "a"}

batch_sizes = pytest.mark.parametrize("batch", [1, 512])


@batch_sizes
def test_an_old_version_that_comes_again_does_not_undo_an_edit(desk, batch):
    assert desk.feed(FIRST, EDIT, FIRST, batch=batch) == Counts(taken=1, edited=1, repeated=1)
    assert desk.feed(FIRST, EDIT, FIRST) == Counts(repeated=3)
    assert [item["title"] for item in desk.export("items")] == [EDIT["title"]]
    assert [story["title"] for story in desk.front_page()] == [EDIT["title"]]


@batch_sizes
@pytest.mark.parametrize("older", [FIRST, FIRST | {"updated": "2014-03-10T08:30:00Z"}])
def test_the_version_updated_last_wins_though_it_comes_first(desk, older, batch):
    counts = desk.feed(EDIT | {"updated": "2014-03-10T09:00:00Z"}, older, batch=batch)
    assert counts == Counts(taken=1, repeated=1)
    assert desk.items()["a"]["title"] == EDIT["title"]


def test_an_edit_keeps_its_event_and_story(desk):
    desk.feed(FIRST)
    before = desk.items()["a"]
    desk.feed(EDIT)
    assert desk.items()["a"] == before | {"title": EDIT["title"]}


def test_an_edit_with_no_time_keeps_the_item_s_time(desk):
    desk.feed(FIRST)
    desk.feed(EDIT | {"published": None})
    assert desk.items()["a"]["published"] == FIRST["published"]


def test_an_undated_item_that_comes_again_is_a_repeat(desk):
    undated = {"title": FIRST["title"]}
    assert desk.feed(undated, undated, batch=1) == Counts(taken=1, repeated=1)


def test_one_page_under_several_addresses_is_one_item(desk):
    urls = [
        "https://www.herald.example/ferry?utm_source=feed",
        "https://m.herald.example/ferry#comments",
        "https://herald.example/ferry/amp",
        "https://herald.example/ferry?id=7",
    ]
    counts = desk.feed(*(FIRST | {"id": None, "url": url} for url in urls), batch=1)
    assert counts == Counts(taken=2, repeated=2)


@batch_sizes
@pytest.mark.parametrize("records", [(FIRST, DELETE, FIRST, EDIT), (DELETE, FIRST, EDIT)])
def test_a_deleted_item_never_comes_back(desk, records, batch):
    assert desk.feed(*records, batch=batch).deleted == 1
    assert not any(desk.export(what) for what in ("items", "events", "stories"))
