"""Workers with one role each, on PostgreSQL."""

import json

import numpy as np
import pytest

from newsweave.cluster import parcels
from newsweave.reading.items import Reading, parse_record
from newsweave.timelines import summariser
from newsweave_models.encoders import catalogue
from newsweave_models.linking.scorer import shipped

CREDULOUS = """
import numpy as np
from newsweave.linking.linker import Linker
start = Linker.__init__
Linker.__init__ = lambda self, index, _: start(self, index, lambda p: np.full(len(p.small), 0.99))
"""
FAILS_ONCE = """
from newsweave.timelines import summariser
summarise, failures = summariser.summarise, [ZeroDivisionError]
def failing(store, desk, joined):
    if desk == "unlucky" and failures:
        raise failures.pop()
    summarise(store, desk, joined)
summariser.summarise = failing
"""
FIRST = {
    "id": "first",
    "source": "A",
    "published": "2025-03-10T08:00:00Z",
    "title": "At least 12 dead as earthquake hits Valdora",
    "text": "A strong earthquake struck the city of Valdora on Monday, killing at least 12 people.",
}
TOLL = {
    "id": "toll",
    "source": "B",
    "published": "2025-03-10T11:00:00Z",
    "title": "Valdora earthquake death toll rises to 31",
    "text": "The death toll from Monday's earthquake in Valdora rose to 31, the mayor said.",
}
FEED = "<rss><channel><item><guid>f</guid><title>Ferry runs aground</title></item></channel></rss>"


@pytest.fixture(scope="module")
def split(open_cluster, postgres):
    with open_cluster(postgres.new_database()) as cluster:
        workers = [cluster.worker("link", bug=CREDULOUS) for _ in range(2)]
        workers += [cluster.worker("summarise", bug=FAILS_ONCE)]
        workers += [cluster.worker("enrich"), cluster.worker("http")]
        cluster.workers = [worker.ready() for worker in workers]
        cluster.api = workers[-1].http
        yield cluster
        for worker in workers:
            worker.process.terminate()
        assert [worker.exits() for worker in workers] == [0] * 5


def grow(split, desk):
    for item in FIRST, TOLL:
        split.send(item | {"desk": desk})
        split.stored(item["id"], desk=desk)


def says(split, desk, words):
    return all(words in json.dumps(split.export(what, desk)) for what in ("events", "stories"))


def test_a_separate_summariser_revises_what_the_linker_left(split, name, eventually, replay):
    grow(split, name)
    eventually(lambda: says(split, name, "rose to 31"))
    updates = split.relayed(name)
    [joined] = (one for one in updates if one.get("items_added") == ["toll"])
    assert "headline" not in joined
    replay(updates).check(*(split.export(what, name) for what in ("items", "events", "stories")))


def test_a_linker_respects_a_correction_that_another_worker_made(split, name, replay):
    grow(split, name)
    asked = {"params": {"desk": name}, "json": {"into": None}}
    place = split.api.post("/v1/items/toll/move", **asked).raise_for_status().json()
    split.send(TOLL | {"desk": name, "id": "more", "text": "Some 40 are missing."})
    items = split.stored("more", desk=name)
    assert [items[id_]["event"] for id_ in ("first", "toll")] == [place["left"], place["event"]]
    assert items["more"]["event"] in (place["left"], place["event"])
    assert replay(split.relayed(name)).event_of["toll"] == place["event"]


def test_the_linker_keeps_current_a_topic_that_another_worker_followed(split, name, eventually):
    topic = split.api.post("/v1/topics", params={"desk": name}, json={"keywords": ["Valdora"]})
    grow(split, name)
    eventually(lambda: any(each.get("entries") for each in split.export("updates", name)))
    *_, last = (each for each in split.relayed(name) if each.get("topic") == topic.json()["id"])
    assert last["dates_changed"] == ["2025-03-10"]


def test_an_event_that_fails_the_summariser_can_be_sent_again(split, newsweave, eventually):
    grow(split, "unlucky")
    [letter] = eventually(lambda: split.records("dead-letters"))
    assert letter["reason"] == "rewording failed (ZeroDivisionError)"
    assert not says(split, "unlucky", "rose to 31")
    newsweave("redrive", env=split.env)
    eventually(lambda: says(split, "unlucky", "rose to 31"))


def test_words_drafted_before_a_deletion_are_not_written_after_it(
    open_newsroom, tmp_path, database, monkeypatch
):
    def judge(pairs):
        return np.full(len(pairs.small), 0.99)

    with open_newsroom(tmp_path, judge, url=database, shared=True) as newsroom:
        newsroom.pipeline.defer = True
        newsroom.feed(FIRST, TOLL, TOLL | {"id": "more", "text": "Some 40 are missing."}, batch=1)
        reworded, deletions = summariser.reworded, [{"action": "delete", "id": "toll"}]

        def overtaken(*arguments):
            draft = reworded(*arguments)
            if deletions:
                assert "rose to 31" in json.dumps(draft)
                newsroom.feed(deletions.pop())
            return draft

        monkeypatch.setattr(summariser, "reworded", overtaken)
        for _ in "delivered", "delivered again":
            summariser.summarise(newsroom.store, "default", ["toll", "more"])
        everything = [newsroom.export(what) for what in ("events", "stories", "updates")]
        assert not deletions and "rose to 31" not in json.dumps(everything)


def test_items_are_posted_and_forgotten_through_an_http_worker(split, name, eventually):
    desk = {"desk": name}
    receipt = split.api.post("/v1/items", params=desk, json=[FIRST, TOLL, {}]).json()
    assert (receipt["accepted"], receipt["rejected"]) == (2, 1)
    assert {"first", "toll"} <= {r["id"] for r in split.records("articles") if r["desk"] == name}
    eventually(lambda: split.api.get("/v1/items/toll", params=desk).is_success)
    assert split.api.delete("/v1/items/toll", params=desk).status_code == 204
    eventually(lambda: split.api.get("/v1/items/toll", params=desk).is_client_error)
    assert eventually(lambda: split.export("rejects", name))
    assert "rose to 31" not in json.dumps(split.export("updates", name))


def test_an_item_can_be_forgotten_while_it_is_still_on_its_way(split, name):
    assert split.api.delete("/v1/items/toll", params={"desk": name}).status_code == 204
    # With its key, these follow the deletion.
    with split.producer() as producer:
        for item in TOLL, FIRST:
            producer.send(
                split.topic("articles"), json.dumps(item | {"desk": name}).encode(), b"toll"
            )
    assert split.stored("first", desk=name).keys() == {"first"}


def test_only_an_http_worker_serves_the_api_and_all_serve_probes(split):
    assert [worker.http.get("/readyz").status_code for worker in split.workers] == [200] * 5
    assert [w.http.get("/v1/stories").status_code for w in split.workers] == [404] * 4 + [200]


def test_one_linker_delivers_a_desk_s_webhook(split, site, name):
    hook = {"url": site.url, "after": 0}
    split.api.post("/v1/webhooks", params={"desk": name}, json=hook).raise_for_status()
    grow(split, name)
    seqs = []
    while "rose to 31" not in (body := site.message()[0].decode()):
        seqs += [update["seq"] for update in json.loads(body)["data"]]
    seqs += [update["seq"] for update in json.loads(body)["data"]]
    assert seqs == list(range(1, len(seqs) + 1))
    metric = "newsweave_webhook_deliveries_total"
    assert sum(bool(each.metric(metric, outcome="delivered")) for each in split.workers) <= 1


def test_a_worker_with_another_encoder_than_the_store_s_does_not_start(
    split, newsweave, downloaded
):
    downloaded("sentence-transformers/all-MiniLM-L6-v2")
    arguments = "worker", "enrich", "--encoder", "minilm", "--port", 0
    arguments += "--calibration", shipped(catalogue.DEFAULT)
    assert "Keep that encoder" in newsweave(*arguments, env=split.env, fails=True).stderr


def test_work_from_another_encoder_is_done_again_by_the_linker(split, name, enrich, eventually):
    item = parse_record(FIRST, Reading(name), 2**31)
    parcel = parcels.pack([parcels.Enriched(item, {}, 0, 1, b"of no use")], -enrich.signature)
    with split.producer() as producer:
        producer.send(split.topic("enriched"), parcel, name.encode()).get()
    split.stored("first", desk=name)
    assert split.export("events", name)[0]["headline"] == FIRST["title"]
    assert any("has another encoder" in worker.log for worker in split.workers)


def test_the_active_linker_polls_the_feeds_and_its_standby_takes_over(
    open_cluster, database, site, eventually
):
    site.pages["/feed"] = FEED
    with open_cluster(database) as cluster:
        options = "enrich", "link", "--feeds", f"{site.url}/feed"
        workers = [cluster.worker(*options, poll_seconds=1, kafka_partitions=1) for _ in range(2)]
        for worker in workers:
            worker.ready()
        eventually(lambda: cluster.export("items"))
        before = [each.log.count("entries are new") for each in workers]
        site.pages["/feed"] = FEED.replace("<guid>f", "<guid>g")
        eventually(lambda: len(cluster.export("items")) == 2)
        [active] = (
            w for w, n in zip(workers, before, strict=True) if w.log.count("entries are new") > n
        )
        assert active.stop() == 0
        site.pages["/feed"] = FEED.replace("<guid>f", "<guid>h")
        eventually(lambda: len(cluster.export("items")) == 3)


def test_some_roles_alone_need_postgresql(cluster, newsweave):
    assert "--database" in newsweave("worker", "link", env=cluster.env, fails=True).stderr
