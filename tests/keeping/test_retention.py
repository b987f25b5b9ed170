import json
import time

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.editing.editor import editing
from newsweave.errors import ExpiredError
from newsweave.keeping import expiring
from newsweave.keeping.horizon import DAY, first_kept
from newsweave.keeping.retention import Round
from newsweave.queries import saved as queries
from newsweave.readers.learning import Learner
from newsweave.records import Click, Query
from newsweave.search.entries import entries
from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.search.vectors import Vectors
from newsweave.settings import Settings
from newsweave.store import outbox, schema, webhooks
from newsweave.topics.following import follow, followed
from newsweave.topics.making import Timelines
from newsweave.topics.request import TimelineRequest
from newsweave.watchlists.definition import Definition
from newsweave.watchlists.saved import Watchlists

KEPT = 3


def expire(newsroom, **options):
    round_ = Round(newsroom.store, newsroom.desk, KEPT, **{"relayed": False} | options)
    list(round_.steps())
    return round_


def days_in(newsroom):
    return {int(id_.split("-")[0]) for id_ in newsroom.items() if "-" in id_}


class Subscriber:
    """It keeps up, so it has every update."""

    def __init__(self, newsroom, replay):
        self._newsroom, self.replay = newsroom, replay()

    def check(self):
        with self._newsroom.views() as views:
            for body in views.updates_after(self.replay.seq, 10**6):
                self.replay.apply(json.loads(body))
        self.replay.check(*map(self._newsroom.export, ("items", "events", "stories")))


def sizes(store):
    with store.reading() as connection:
        count = sa.select(sa.func.count())
        tables = *schema.metadata.tables.values(), entries
        return {table.name: connection.scalar(count.select_from(table)) for table in tables}


@settings(derandomize=True, deadline=None)
@given(st.integers(3, 40), st.integers(1, 60), st.sets(st.integers(100, 5000), max_size=50))
def test_stray_days_cost_no_day_of_news(days, busy, strays):
    news = dict.fromkeys(range(busy), 200)
    assert first_kept(news | dict.fromkeys(strays, 1), days) == first_kept(news, days)
    assert first_kept(news, days) == (busy - 1 - days if busy > days else None)


def test_wrong_dates_in_a_replay_cost_one_day(desk, days_of):
    desk.feed(*days_of(6), *({"title": f"Pier {n} is closed"} for n in range(50)))
    expire(desk)
    assert days_in(desk) == {3, 4, 5}


@pytest.mark.both_databases
def test_every_table_goes_flat_and_a_subscriber_keeps_in_step(newsroom, news_of, replay):
    store, subscriber, seen = newsroom.store, Subscriber(newsroom, replay), []
    learner = Learner(Settings(), store)
    with store.writing() as connection:
        Watchlists(connection, "default").put("trouble", Definition.checked("fire OR recall", ()))
    for day in range(12):
        items = news_of(day)
        newsroom.feed(*items, items[0] | {"title": f"{items[0]['title']} again"})
        now, ids = items[-1]["published"], [item["id"] for item in items]
        readers = "regular", f"visitor {day}"
        learner.process([Click("default", who, now, ids[:1], ids[:5]) for who in readers])
        queries.keep(store, [Query("default", f"query {day}", now)])
        with editing(store, "default") as editor:
            editor.name("event", newsroom.items()[ids[0]]["event"], "A fire")
        subscriber.check()
        expire(newsroom)
        subscriber.check()
        seen.append(sizes(store))
    assert days_in(newsroom) == {8, 9, 10, 11}
    for table, rows in seen[-1].items():
        assert rows <= 1.25 * max(each[table] for each in seen[4:8]), table
    assert [seen[-1][table] for table in ("readers", "queries", "tags")] == [5, 4, 24]
    assert seen[-1]["pins"]

    # A process that starts now meets a reader whose first clicks name nothing that is left.
    assert Learner(Settings(), store).process([Click("default", "regular", now, ids[1:2], ids)])
    newsroom.feed(*news_of(12))
    probe = np.ones((1, newsroom.pipeline._index._dimensions), np.float32)
    [indexed] = newsroom.pipeline._index.search("default", probe, [(0, 2 * now)], 1000)
    assert set(indexed) <= {event["id"] for event in newsroom.export("events")}


@pytest.mark.both_databases
def test_a_long_story_goes_on_and_cites_only_what_is_kept(desk, news_of):
    for day in range(8):
        desk.feed(*news_of(day))
    story = desk.items()["7-4-0"]["story"]
    assert desk.items()["0-4-0"]["story"] == story
    with editing(desk.store, desk.desk) as editor:
        editor.name("story", story, "The recall")
    timelines, request = Timelines(Settings(), desk.store, None), TimelineRequest(keywords=["fire"])
    topic = follow(desk.store, timelines, desk.desk, request)
    expire(desk)

    with desk.views() as views:
        now = views.story(story)
        assert (now["title"], now["size"], len(views.timeline(story))) == ("The recall", 12, 4)
    cited = {id_ for sentence in now["summary"] for id_ in sentence["items"]}
    assert set() < cited <= desk.items().keys()
    assert len(followed(desk.store, desk.desk, topic["id"])["entries"]) < len(topic["entries"])
    kept = json.dumps([desk.export(what) for what in ("items", "events", "stories", "updates")])
    assert [item for day in range(4) for item in news_of(day) if item["title"] in kept] == []
    found, _ = Searcher(Settings(), desk.store).search(desk.desk, SearchRequest(q="dockers"))
    assert {each["id"][0] for each in found} == set("4567")
    desk.feed(*news_of(8))
    assert desk.items()["8-4-0"]["story"] == story


def test_a_large_event_goes_in_short_steps(desk, days_of, replay, monkeypatch):
    monkeypatch.setattr(expiring, "ITEMS_A_STEP", 7)
    news = days_of(5)
    crowd = [
        news[0] | {"id": f"crowd {n}", "title": f"{news[0]['title']}, say {n % 15}", "source": n}
        for n in range(40)
    ]
    desk.feed(*news, *crowd)
    subscriber, size = Subscriber(desk, replay), len(desk.items())
    subscriber.check()
    assert max(event["size"] for event in desk.export("events")) > 30
    for _ in Round(desk.store, desk.desk, KEPT, relayed=False).steps():
        subscriber.check()
        items = desk.items()
        assert {item["reprint_of"] for item in items.values()} <= {None, *items}
        assert size - (size := len(items)) <= 7
    assert size == len(days_of(4))


def test_a_new_retweet_keeps_its_old_post(desk, days_of):
    news = days_of(6)
    post = {"id": "post", "text": "Bridge at Ansel has fallen", "published": news[0]["published"]}
    retweet = post | {"id": "retweet", "repost_of": "post", "published": news[-1]["published"]}
    desk.feed(post, *news, retweet)
    expire(desk)
    assert desk.items()["retweet"]["event"] == desk.items()["post"]["event"]


@pytest.mark.both_databases
def test_an_expired_item_that_comes_again_is_never_news(desk, news_of, days_of, monkeypatch):
    old, undated = news_of(0)[0], {"id": "undated", "title": "Bridge at Ansel has fallen"}
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: old["published"])
        desk.feed(undated)
    desk.feed(*days_of(6))
    expire(desk)
    kept = desk.items().keys()

    counts = desk.feed(undated, old)
    assert (counts.repeated, counts.taken) == (1, 1)
    expire(desk)
    assert desk.items().keys() == kept
    assert desk.feed(undated | {"title": "Bridge at Ansel is rebuilt"}).taken == 1


@pytest.mark.both_databases
@pytest.mark.parametrize("who", ["webhook", "topic", "Kafka"])
def test_undelivered_updates_are_kept_until_they_are_given_up(desk, days_of, who):
    desk.feed(*days_of(3))
    desk.feed(*days_of(3, 7))
    had = 0 if who == "Kafka" else 5
    if who == "webhook":
        webhooks.add(desk.store, webhooks.Webhook("wh1", desk.desk, "", "", None, had))
    elif who == "topic":
        outbox.sent(desk.store, "updates", desk.desk, had)

    assert who in expire(desk, relayed=who == "Kafka").warning
    assert desk.export("updates")[0]["seq"] == had + 1
    assert days_in(desk) == {3, 4, 5, 6}

    assert not expire(desk, undelivered_too=True).warning
    assert outbox.pending(desk.store, "updates")[desk.desk] + 1 == desk.export("updates")[0]["seq"]
    with desk.views() as views, pytest.raises(ExpiredError):
        views.updates_after(had, 10)


def test_an_id_that_was_merged_away_lasts_as_long_as_its_heir(open_newsroom, tmp_path, days_of):
    verdict = [0.01]
    with open_newsroom(tmp_path, lambda pairs: np.full(len(pairs.small), verdict[0])) as newsroom:
        one, third, _, other, *_ = days_of(1)
        newsroom.feed(one, other)
        merged = {item["story"] for item in newsroom.items().values()}
        verdict[0] = 0.99
        newsroom.feed(third)
        for day in range(1, 7):
            newsroom.feed(*days_of(day, day + 1))
        expire(newsroom)
        with newsroom.views() as views:
            assert len(merged) == 2
            assert len({views.story(id_)["id"] for id_ in merged}) == 1


def test_the_id_of_a_story_that_a_webhook_follows_is_kept(desk, days_of):
    desk.feed(*days_of(1), {"id": "a", "title": "Chess champion retires", "published": DAY})
    story = desk.items()["a"]["story"]
    webhooks.add(desk.store, webhooks.Webhook("wh2", desk.desk, "", "", story, 0))
    desk.feed(*days_of(1, 6))
    expire(desk)
    with desk.views() as views:
        assert "a" not in desk.items()
        assert views.lineage(story) == [story]


def test_rejects_age_by_the_wall_clock_and_deletions_are_remembered(desk, days_of, monkeypatch):
    news = days_of(6)
    desk.feed(*news, {"id": "no words"}, {"action": "delete", "id": news[0]["id"]})
    assert expire(desk).removed["rejects"] == 0
    later = time.time() + (KEPT + 1) * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert expire(desk).removed["rejects"] == 1
    assert desk.feed(news[0]).repeated == 1


def test_the_vectors_of_search_stop_growing(desk, news_of):
    vectors = Vectors(desk.desk, desk.pipeline.enrich.dimensions)
    for day in range(12):
        desk.feed(*news_of(day))
        expire(desk)
        with desk.store.reading() as connection:
            vectors.catch_up(connection)
    assert len(desk.items()) <= vectors._columns.size <= 2 * len(desk.items())


def test_the_command_says_what_it_would_do_and_does_it_beside_a_writer(
    newsroom, newsweave, days_of
):
    newsroom.feed(*days_of(6))
    newsroom.feed(*days_of(6), desk="other")
    assert "would remove 30 items" in newsweave("expire", "--days", KEPT, "--dry-run").stdout
    said = newsweave("expire", env={"NEWSWEAVE_RETENTION_DAYS": str(KEPT)}).stdout
    assert "from 2014-03-12T00:00:00Z on is kept\nremoved 30 items" in said
    assert (len(newsroom.items()), len(newsroom.items("other"))) == (60, 90)
