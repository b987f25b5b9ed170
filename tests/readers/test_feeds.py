import random
from collections import Counter

import pytest

from newsweave.errors import InputError
from newsweave.readers import chains
from newsweave.readers.forgetting import forget_visitor
from newsweave.records import Click
from newsweave.store import readers

QUAKE = {
    "id": "quake",
    "source": "A",
    "published": "2025-03-14T10:00:00Z",
    "title": "At least 12 dead as earthquake hits Valdora",
}
AGAIN = QUAKE | {"id": "again", "source": "B", "title": "Earthquake hits Valdora, at least 12 dead"}
TOLL = {
    "id": "toll",
    "source": "C",
    "published": "2025-03-14T18:00:00Z",
    "title": "At least 31 dead as earthquake hits Valdora",
}


def test_a_new_reader_gets_recent_and_widely_reported_news_with_reasons(news):
    feed, sources = (
        news.feed("new"),
        {e["id"]: e["sources"] for e in news.newsroom.export("events")},
    )
    assert len(feed) == len({entry["event"] for entry in feed}) > 20
    assert {entry["reason"].split()[0] for entry in feed} == {"Reported", "Recent"}
    top, bottom = feed[:5], feed[-5:]
    assert len({entry["story"] for entry in top}) == 5
    assert sum(sources[e["event"]] for e in top) > sum(sources[e["event"]] for e in bottom)
    assert sorted(e["published"] for e in top)[2] > sorted(e["published"] for e in bottom)[2]


def test_an_empty_desk_has_an_empty_feed_even_after_clicks(empty):
    assert empty.feed("ann") == []
    empty.click("ann", "a", shown=["a", "b"])
    empty.click("ann", "c")
    assert (empty.feed("ann"), empty.page("ann")["next"]) == ([], None)


def test_reprints_and_chatter_stay_out_and_a_clicked_reprint_counts_for_its_original(empty):
    text = "The harbour bridge will be closed until Friday, the city council said. " * 4
    wire = {"title": "Harbour bridge closed after lorry crash", "text": text}
    copies = [
        wire | {"id": f"w{n}", "source": f"Paper {n}", "published": 10**9 + n} for n in range(9)
    ]
    empty.publish(*copies, {"id": "wow", "kind": "post", "text": "wow", "published": 10**9})
    assert empty.ids("ann") == ["w0"]
    empty.click("ann", "w5")
    assert empty.ids("ann") == []


@pytest.mark.both_databases
def test_an_event_that_was_read_returns_only_with_news(news):
    news.publish(QUAKE, AGAIN)
    news.click("ann", "quake")
    event = news.items()["quake"]["event"]
    assert news.items()["again"]["event"] == event
    assert event not in news.events("ann")
    news.publish(TOLL)
    first = news.feed("ann")[0]
    assert (first["id"], first["reason"]) == ("toll", "News in a story that you have read")


def test_clicked_items_never_return_however_many_they_are(news):
    first = news.ids("ann", 3)
    news.click("ann", *first)
    news.send(*({"reader": "ann", "clicked": [f"other {n}"]} for n in range(400)))
    assert set(first).isdisjoint(news.ids("ann"))


def test_an_event_sinks_each_time_it_is_passed_over(news):
    top, places = news.feed("ann")[0], [0]
    for _ in range(2):
        news.click("ann", shown=[top["id"]])
        places.append(news.events("ann").index(top["event"]))
    assert places[0] < places[1] < places[2]
    assert news.events("bob")[0] == top["event"]


def test_what_is_passed_over_sinks_even_where_readers_click_on_second_sight(news):
    ids, rng = news.ids("ann"), random.Random(0)
    for reader in range(150):
        seen, *others = rng.sample(ids, 6)
        passed = {"reader": reader, "shown": [seen]}
        news.send(passed, {"reader": reader, "clicked": [seen], "shown": others})
    top = news.feed("ann")[0]
    news.click("ann", shown=[top["id"]])
    assert news.events("ann")[0] != top["event"]


@pytest.mark.parametrize("with_shown", [True, False])
def test_what_others_click_rises(news, with_shown):
    ids = news.ids("new")
    shown = {"shown": ids[:4]} if with_shown else {}
    news.send(*({"reader": n, "clicked": ids[-1:], **shown} for n in range(30)))
    first = news.feed("new")[0]
    assert (first["id"], first["reason"]) == (ids[-1], "Popular with other readers")


def test_clicks_with_no_list_teach_the_weights(news, sample):
    def mean_place_of_the_oldest():
        feed = [entry for entry in news.feed("new") if entry["id"] not in read]
        oldest = sorted(feed, key=lambda entry: entry["published"])[:4]
        return sum(map(feed.index, oldest))

    read = [entry["id"] for entry in sorted(news.feed("new"), key=lambda e: e["published"])[:8]]
    before = mean_place_of_the_oldest()
    # A day apart, so that it is their age that tells, and not how popular they are.
    for day, id_ in enumerate(read * 2):
        news.click(day, id_, time=news.now + day * 10 * 86_400)
    assert mean_place_of_the_oldest() < before


def test_a_reader_gets_more_of_the_category_that_they_read(empty, sample):
    categories = {item["id"]: ["home", "money", "world"][n % 3] for n, item in enumerate(sample)}
    empty.publish(*(item | {"category": categories[item["id"]]} for item in sample))
    empty.send(*({"reader": "ann", "clicked": [id_]} for id_ in list(categories)[1:30:3]))
    assert Counter(entry["category"] for entry in empty.feed("ann", 6))["money"] >= 5


def test_a_click_that_comes_before_its_item_is_not_lost(news):
    news.click("ann", "quake")
    news.feed("ann")
    news.publish(QUAKE, TOLL)
    assert "quake" not in news.ids("ann")
    assert news.feed("ann")[0]["reason"] == "News in a story that you have read"


def test_a_repeated_click_counts_once(news):
    ids = news.ids("ann", 5)
    click = {"reader": "ann", "time": news.now, "clicked": ids[4:], "shown": ids}
    with_id = {"reader": "ann", "id": 7, "shown": ids[:1]}
    assert news.send(click, click, with_id) == 2
    once = news.feed("ann"), news.feed("bob")
    assert news.send(click, with_id) == 0
    for later in range(1, 5):
        news.send(click | {"time": news.now + later})
    assert (news.feed("ann"), news.feed("bob")) == once


def test_one_undated_item_does_not_empty_the_feeds_of_a_replay(news):
    before = news.ids("ann")
    news.publish({"id": "today", "title": "Lighthouse keeper retires after forty years"})
    assert [id_ for id_ in news.ids("ann") if id_ != "today"][:5] == before[:5]


def test_old_items_are_not_offered(news):
    news.publish(QUAKE | {"published": "2025-02-01"})
    assert "quake" not in news.ids("ann")


def test_no_item_or_event_comes_twice_in_a_chain_while_the_desk_changes(empty, sample):
    empty.publish(*sample[:50])
    entries, cursor, rest = [], None, iter(sample[50:])
    while cursor or not entries:
        page = empty.page("ann", 3, cursor)
        entries += page["results"]
        cursor = page["next"]
        empty.publish(*(item for _, item in zip(range(8), rest, strict=False)))
        empty.click("bob", entries[-1]["id"])
        if len(entries) == 6:
            empty.publish({"action": "delete", "id": entries[0]["id"]})
    assert len(entries) > 20
    assert len({e["id"] for e in entries}) == len({e["event"] for e in entries}) == len(entries)


def test_a_chain_ends_before_its_cursor_grows_too_long(news, monkeypatch):
    monkeypatch.setattr(chains, "LONGEST", 7)
    second = news.page("ann", 5, news.page("ann", 5)["next"])
    assert (len(second["results"]), second["next"]) == (5, None)


@pytest.mark.parametrize("cursor", ["x", "é", "AAAAAAAAAAAAAAAA", "WzEsICJhIl0"])
def test_a_cursor_from_elsewhere_is_refused(empty, cursor):
    with pytest.raises(InputError, match="cursor"):
        empty.page("ann", 5, cursor)


@pytest.mark.both_databases
@pytest.mark.parametrize("seed", range(2))
def test_a_restart_or_another_worker_gives_the_same_feed(empty, sample, seed):
    rng, ids = random.Random(seed), [item["id"] for item in sample]
    items = [item | {"category": rng.choice("abc")} for item in sample]
    other = type(empty)(empty.newsroom)
    for start in range(0, len(items), 15):
        empty.publish(*items[start : start + 15])
        edited, deleted = rng.sample(items[: start + 15], 2)
        empty.publish(
            edited | {"title": "Otters return"}, {"action": "delete", "id": deleted["id"]}
        )
        for site in empty, other:
            lists = [rng.sample(ids, rng.choice([1, 6])) for _ in range(10)]
            site.send(*({"reader": rng.randrange(3), "clicked": s[:1], "shown": s} for s in lists))
        fresh = type(empty)(empty.newsroom)
        for reader in "012":
            assert empty.page(reader, 12) == other.page(reader, 12) == fresh.page(reader, 12)


def test_a_batch_that_fails_leaves_nothing_learned(news, monkeypatch):
    ids = news.ids("ann")
    news.click("bob", ids[0])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("newsweave.store.deliveries.owe", lambda *_: 1 / 0)
        news.send(*({"reader": n, "clicked": ids[-1:], "shown": ids[:5]} for n in range(30)))
    news.click("bob", ids[1], shown=ids[-1:])
    assert ids[-1] not in news.ids("ann", 10)


def test_a_deleted_item_leaves_feeds_and_no_longer_shapes_them(news):
    news.publish(QUAKE, TOLL)
    news.click("ann", "quake")
    assert "quake" in news.ids("bob") or "toll" in news.ids("bob")
    news.publish({"action": "delete", "id": "quake"})
    assert "quake" not in news.ids("bob")
    assert not any("you" in entry["reason"].lower() for entry in news.feed("ann"))


def test_visitors_are_bounded_and_only_the_long_idle_give_way(news, monkeypatch):
    monkeypatch.setattr(readers, "MOST_VISITORS", 2)
    item, ids = news.ids("other")[0], [f"{readers.VISITOR}{digit}f" for digit in "09af"]

    def held_after(*clicks):
        news.learner.process([Click(news.desk, r, t, [item], [], shared=False) for r, t in clicks])
        with news.store.reading() as connection:
            return sorted(readers.load(connection, news.desk, ids))

    assert held_after(*((id_, news.now) for id_ in ids)) == ids[:2]
    later = news.now + readers.IDLE_VISITOR_SECONDS
    assert held_after((ids[0], later), (ids[2], later)) == ids[:2]
    assert held_after((ids[2], later + 1), (ids[3], later + 1)) == [ids[0], ids[2]]

    forget_visitor(news.store, news.desk, ids[0])
    assert held_after() == [ids[2]]
    with news.store.reading() as connection:
        assert readers.deleted(connection, news.desk, ids) == {}


def test_a_click_that_is_not_shared_changes_only_its_readers_feed(news):
    before = news.feed("other")
    ids = [entry["id"] for entry in before]
    clicks = [
        Click(news.desk, f"r{n}", news.now, [ids[5]], ids[:6], shared=False) for n in range(9)
    ]
    assert news.learner.process(clicks) == 9
    assert news.feed("other") == before
    own = news.ids("r0")
    assert ids[5] not in own and own[0] != ids[0]
    news.restart()
    assert (news.feed("other"), news.ids("r0")) == (before, own)
    with news.store.reading() as connection:
        assert list(readers.impressions(connection, news.desk)) == []
