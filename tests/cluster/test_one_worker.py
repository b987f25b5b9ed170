"""One `worker all` on SQLite, as in the first lines of docs/kafka.md."""

import json
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import jsonschema
import pytest

from newsweave.cluster import lag, topics

ROOT = Path(__file__).parents[2]
HARBOUR = ROOT / "tests/fixtures/harbour/items.jsonl"

POISON = """
from pathlib import Path
from newsweave.linking.linker import Linker
link = Linker.link
def failing(self, archive, arrivals, *more):
    if any("Poison" in one.title for one in arrivals) and not Path("mended").exists():
        raise ZeroDivisionError
    return link(self, archive, arrivals, *more)
Linker.link = failing
"""


@pytest.fixture(scope="module")
def solo(open_cluster):
    # The examples know only the default prefix.
    with open_cluster(prefix="newsweave") as cluster:
        cluster.running = cluster.worker("all", bug=POISON, kafka_partitions="").ready()
        yield cluster
        assert cluster.running.stop() == 0


def conform(schema, records):
    validator = jsonschema.Draft202012Validator(
        json.loads((ROOT / f"docs/schemas/{schema}.json").read_text())
    )
    for record in records:
        validator.validate(record)
        assert record.keys() <= validator.schema["properties"].keys()
    return len(records)


def test_missing_topics_are_made_as_the_manual_says(solo):
    names = ["articles", "posts", "enriched", "to-summarise", "timeline-updates", "dead-letters"]
    with solo.admin() as admin:
        found = admin.describe_topics(list(map(solo.topic, names)))
    partitions = {topic["name"]: len(topic["partitions"]) for topic in found}
    assert partitions == {solo.topic(n): 1 if n == "dead-letters" else 6 for n in names}


def test_the_two_examples_run_as_they_are(solo):
    subprocess.run([sys.executable, ROOT / "examples/produce.py", solo.address], check=True)
    solo.stored("a1")
    command = [sys.executable, ROOT / "examples/consume.py", solo.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as consumer:
        try:
            assert "event.created Quake hits Bohol\n" in consumer.stdout
        finally:
            consumer.kill()


def test_publish_stores_what_ingest_does_and_subscribe_replays_to_it(solo, newsweave, name, replay):
    records = list(map(json.loads, HARBOUR.read_text().splitlines()))
    gone = {"action": "delete", "id": records[0]["id"], "desk": name}
    file = newsweave.write([*records, {"no": "words"}])
    done = newsweave("publish", file, "--desk", name, env=solo.env)
    assert done.stdout == f"{len(records)} published, 1 rejected\n"
    solo.stored(*(record["id"] for record in records), desk=name)
    solo.send(gone, {"id": "last", "title": "The end", "published": "2026-01-01", "desk": name})
    newsweave("ingest", newsweave.write([*records, gone], "with-deletion.jsonl"), "--desk", name)

    def cleaned(item):
        linked = ("event", "story", "role", "reason", "reprint", "reprint_of")
        return {field: value for field, value in item.items() if field not in linked}

    stored = solo.stored("last", desk=name)
    del stored["last"]
    ingested = newsweave.export("items", "--desk", name)
    assert {k: cleaned(v) for k, v in stored.items()} == {i["id"]: cleaned(i) for i in ingested}

    solo.relayed(name)
    lines = newsweave("subscribe", "--desk", name, "--to-end", env=solo.env).stdout.splitlines()
    updates = list(map(json.loads, lines))
    replay(updates).check(*(solo.export(what, name) for what in ("items", "events", "stories")))
    [reject] = solo.export("rejects", name)
    assert reject["origin"] == {"file": str(file), "line": len(records) + 1}

    published = [one for one in solo.records("articles") + solo.records("posts") if one != gone]
    assert conform("item", [one for one in published if one.get("desk") == name] + records)
    assert conform("deletion", [gone]) and conform("update", updates)


def test_the_topic_gives_the_kind_and_a_header_the_desk(solo, name):
    headers = [("newsweave-desk", name.encode())]
    page = {"articles": [{"id": "p", "title": "A"}, {"id": "a", "title": "B", "kind": "article"}]}
    solo.send(page, topic="posts", headers=headers)
    solo.send({"id": "t", "text": "Short"}, headers=headers)
    kinds = {id_: item["kind"] for id_, item in solo.stored("p", "a", "t", desk=name).items()}
    assert kinds == {"p": "post", "a": "article", "t": "article"}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        pytest.param(None, "has no value", id="null"),
        pytest.param(b"<html>", "not valid JSON", id="not JSON"),
        pytest.param(b"[1, 2]", "must be an object", id="a list"),
        pytest.param(b'{"title": {"a": 1}}', "`title` must be a string", id="wrong shape"),
        pytest.param(b'{"title": "Caf\xe9"}', "expected encoding", id="undecodable"),
        pytest.param(b"\0\0\0\0\x07\x02a", "not valid JSON", id="Avro"),
        pytest.param(b"[" * 100_000, "nested deeper", id="too deep"),
        pytest.param(b'{"text": "%s"}' % (b"a" * 5_000_000), "longer than", id="too large"),
    ],
)
def test_a_bad_message_is_set_aside_and_its_partition_goes_on(
    solo, name, eventually, value, reason
):
    origin, _ = solo.send(value, {"id": "next", "title": "All is well", "desk": name})
    solo.stored("next", desk=name)
    letter = solo.letter(origin)
    assert reason in letter["reason"] and conform("dead-letter", [letter])
    kept = b64decode(letter.get("payload_base64", "")) or letter["payload"].encode()
    assert letter.get("truncated", False) == (reason == "longer than")
    assert kept == (value[:1000] if letter.get("truncated") else value or b"")
    eventually(lambda: origin in [reject["origin"] for reject in solo.export("rejects")])


@pytest.mark.parametrize("topic", ["enriched", "to-summarise"])
def test_junk_on_the_workers_own_topics_is_set_aside(solo, topic):
    junk = [None, b"\xff\xfe", b"nwvp\x01\0\x02\0\0\0[]", {"desk": "a\0", "items": ["b"]}]
    for origin in solo.send(*junk, topic=topic):
        assert "may write to this topic" in solo.letter(origin)["reason"]


def test_junk_among_the_dead_letters_stops_no_one(solo, newsweave, name, eventually):
    odd = {"origin": {"n": 1e30, "\0": None}, "reason": "\0", "payload": [], "desk": name}
    solo.send(b"junk", b"[]", json.dumps(odd, indent=1).encode(), topic="dead-letters")
    assert eventually(lambda: solo.export("rejects", name))
    lines = newsweave("subscribe", "--dead-letters", "--to-end", env=solo.env).stdout.splitlines()
    assert json.loads(lines[-1]) == odd
    assert "junk" not in lines


def test_records_that_fail_the_linker_are_set_aside_and_can_be_sent_again(solo, newsweave, name):
    titles = {f"p{n}": f"Poison number {n}" for n in range(5)} | {"good": "Ferry runs aground"}
    origins = solo.send(*({"id": id_, "title": t, "desk": name} for id_, t in titles.items()))
    assert solo.stored("good", desk=name).keys() == {"good"}
    for origin in origins[:-1]:
        assert solo.letter(origin)["reason"] == "linking it failed (ZeroDivisionError)"
    assert len(solo.export("events", name)) == 1 and not solo.export("updates", f"{name}~")

    (solo.folder / "mended").touch()
    newsweave("redrive", env=solo.env)
    assert solo.stored(*titles, desk=name).keys() == titles.keys()


def test_mended_letters_keep_their_desk_and_kind(solo, newsweave, name):
    file = newsweave.write([{"id": "a", "text": "Short and late", "published": "03/04/2014"}])
    refusal = newsweave("publish", file, "--desk", name, env=solo.env, fails=True).stderr
    assert "line 1" in refusal and "no record could be read" in refusal
    lines = newsweave("subscribe", "--dead-letters", "--to-end", env=solo.env).stdout.splitlines()
    [letter] = (one for one in map(json.loads, lines) if one["desk"] == name)
    mended = letter | {"payload": {"id": "a", "text": "Short and late"}}
    done = newsweave("redrive", newsweave.write([letter, mended], "letters.jsonl"), env=solo.env)
    assert done.stdout == "2 sent again, 0 left\n"
    assert solo.stored("a", desk=name)["a"]["kind"] == "post"
    # The one that was not mended is a new letter, still on its desk.
    [origin] = (
        {"topic": one.topic, "partition": one.partition, "offset": one.offset}
        for one in solo.messages("posts")
        if one.value == letter["payload"].encode()
    )
    assert solo.letter(origin)["desk"] == name


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_are_read(solo, name, codec):
    solo.send({"id": "a", "text": "Squeeze this. " * 200, "desk": name}, compression_type=codec)
    assert solo.stored("a", desk=name)


def test_aborted_transactions_are_skipped_and_leave_no_lag(solo, name, eventually):
    with solo.producer(transactional_id=name) as producer:
        producer.init_transactions()
        for id_ in "aborted", "committed", "aborted too":
            producer.begin_transaction()
            value = json.dumps({"id": id_, "title": id_, "desk": name}).encode()
            producer.send(solo.topic("posts"), value, partition=1).get()
            producer.commit_transaction() if id_ == "committed" else producer.abort_transaction()
    assert solo.stored("committed", desk=name).keys() == {"committed"}

    with solo.admin() as admin:
        eventually(lambda: not any(lag.measure(admin, topics.Topics(solo.prefix)).values()))
    assert solo.running.metric("newsweave_consumer_lag", role="enrich") is not None


def test_an_article_of_four_million_characters_is_stored_whole(solo, newsweave, name):
    text = "Le pont de l’été est fermé. " * 143_000 + "Fin."
    file = newsweave.folder / "long.jsonl"
    file.write_text(json.dumps({"id": "a", "title": "Long", "text": text}, ensure_ascii=False))
    newsweave("publish", file, "--desk", name, env=solo.env)
    assert solo.stored("a", desk=name)["a"]["text"] == text


def test_a_compression_bomb_becomes_a_dead_letter_and_the_rest_go_on(solo, name):
    [origin] = solo.send(bytes(70_000_000), topic="posts", partition=2, compression_type="zstd")
    after = {"id": "after", "title": "Ferry service resumes", "desk": name}
    solo.send(after, topic="posts", partition=2, compression_type="zstd")
    assert "unpacks to over 64,000,000 bytes" in solo.letter(origin)["reason"]
    assert solo.stored("after", desk=name)


def test_an_item_is_counted_as_enriched_once(solo, name, eventually):
    def passed(stage):
        return solo.running.metric("newsweave_stage_records_total", stage=stage) or 0

    enriched, linked = passed("enrich"), passed("link")
    solo.send({"id": "a", "title": "Ferry service resumes", "desk": name})
    eventually(lambda: passed("link") > linked)
    assert passed("enrich") == enriched + 1
