"""Qdrant Edge holds the days that are searched, whatever else the store has."""

import shutil

import numpy as np
import pytest

from newsweave.index import edge, holdings
from newsweave.linking.neighbours import TERM_DIMENSIONS

START, MONTH = 1_394_438_400, 30 * 86_400
MONTHS = 8


def recall(month, id_="first", title="Kestrel Motors recalls 40,000 vans over brakes"):
    return {"id": f"{id_}-{month}", "title": title, "published": START + month * MONTH}


def sequel(month):
    return recall(month, "second", "Brakes force Kestrel Motors to recall 40,000 vans")


def held(newsroom):
    """The months that the index has an event of."""
    probe = np.ones((1, newsroom.pipeline.enrich.dimensions + TERM_DIMENSIONS), np.float32)
    times = [START + month * MONTH for month in range(MONTHS)]
    searches = [(0, 2 * START)], *([(time - 1, time + 1)] for time in times)
    search = newsroom.pipeline._index.search
    ids = {id_ for windows in searches for id_ in search("default", probe, windows, 100)[0]}
    return {
        int(id_.split("-")[1]) for id_, item in newsroom.items().items() if item["event"] in ids
    }


def joined(newsroom, month):
    items = newsroom.items()
    return items[f"first-{month}"]["event"] == items[f"second-{month}"]["event"]


def follow_up(month):
    title = "Kestrel Motors widens recall of vans over brakes"
    return recall(month, "third", title) | {"published": START + month * MONTH + 2 * 86_400}


def test_a_lost_index_loads_only_the_present_and_the_time_of_a_late_item(open_newsroom, tmp_path):
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(*map(recall, range(MONTHS)))
    shutil.rmtree(tmp_path / "index")
    with open_newsroom(tmp_path) as newsroom:
        newsroom.feed(sequel(7))
        assert held(newsroom) == {7}
        newsroom.feed(sequel(2))
        assert held(newsroom) == {2, 7}
        assert joined(newsroom, 7)
        assert joined(newsroom, 2)


def test_days_that_are_held_are_not_read_again(newsroom, monkeypatch):
    newsroom.feed(recall(0))
    monkeypatch.delattr("newsweave.store.groups.Groups.events_ending")
    newsroom.feed(sequel(0))
    assert joined(newsroom, 0)


def test_an_event_finds_its_story_after_a_clean_stop(open_newsroom, tmp_path):
    for item in recall(0), follow_up(0):
        with open_newsroom(tmp_path) as newsroom:
            newsroom.feed(item)
            events, stories = newsroom.export("events"), newsroom.export("stories")
    assert (len(events), len(stories)) == (2, 1)


@pytest.fixture
def thrifty(monkeypatch):
    monkeypatch.setattr(edge, "SEARCHES_A_CHECK", 1)
    monkeypatch.setattr(edge, "SPARE_POINTS", 0)
    monkeypatch.setattr(holdings, "IN_USE", 1)


def test_old_events_leave_the_index_and_a_late_item_still_finds_them(newsroom, thrifty):
    for month in range(MONTHS):
        newsroom.feed(recall(month))
        assert len(held(newsroom)) <= 3
    assert held(newsroom).isdisjoint({0, 1})
    newsroom.feed(follow_up(1))
    assert len(newsroom.export("stories")) == MONTHS
    newsroom.feed(sequel(0))
    assert joined(newsroom, 0)
