"""`publish`, `subscribe` and `redrive`, with no worker."""

import json
import re
import signal
import socket
from itertools import cycle

import pytest


def update(seq, desk="default"):
    return {"desk": desk, "seq": seq}


def seqs(done):
    return [json.loads(line)["seq"] for line in done.stdout.splitlines()]


def test_files_are_published_in_time_order_and_by_kind(cluster, newsweave):
    first = newsweave.write([{"id": n, "title": "A", "published": f"2025-01-0{n}"} for n in (3, 1)])
    (second := newsweave.folder / "more.csv").write_text(
        "id,title,text,date\n2,B,,2025-01-02\n4,,C,\n"
    )
    done = newsweave("publish", first, second, env=cluster.settings(kafka_partitions=1))
    assert done.stdout == "4 published, 0 rejected\n"
    assert [message.key for message in cluster.messages("articles")] == [b"1", b"2", b"3"]
    assert [record["id"] for record in cluster.records("posts")] == ["4"]


def test_a_pipe_is_published_as_it_comes(cluster, newsweave, eventually):
    cluster.make_topics("articles")
    process = newsweave.start("publish", "-", env=cluster.env)
    for number in 1, 2:
        print(json.dumps({"title": f"Number {number}"}), file=process.stdin, flush=True)
        eventually(lambda n=number: len(cluster.records("articles")) == n)
    assert process.communicate() == ("2 published, 0 rejected\n", "")


def test_subscribe_prints_one_desk_once_from_where_it_is_asked_to(cluster, newsweave):
    assert newsweave("subscribe", "--to-end", env=cluster.env).stdout == ""
    junk = [None, b"junk", b"[]", {"desk": "default", "seq": "9"}]
    updates = [*map(update, (1, 2, 1, 2)), update(7, "other"), *junk, update(3)]
    cluster.send(*updates, topic="timeline-updates")
    for options, wanted in [
        ((), [1, 2, 3]),
        (("--after", 2), [3]),
        (("--desk", "other"), [7]),
        (("--from-now",), []),
    ]:
        assert seqs(newsweave("subscribe", "--to-end", *options, env=cluster.env)) == wanted


@pytest.mark.parametrize("ending", ["Ctrl-C", "closed pipe"])
def test_subscribe_follows_the_topic_and_ends_quietly(cluster, newsweave, ending):
    cluster.make_topics("timeline-updates")
    process = newsweave.start("subscribe", env=cluster.env)
    for seq in 1, 2:
        cluster.send(update(seq), topic="timeline-updates")
        assert json.loads(process.stdout.readline()) == update(seq)
    if ending == "Ctrl-C":
        process.send_signal(signal.SIGINT)
    else:
        process.stdout.close()
        cluster.send(update(3), topic="timeline-updates")
    assert process.stderr.read().strip() == ""


def test_redrive_sends_each_letter_once_and_names_those_that_it_cannot(cluster, newsweave):
    cluster.make_topics("articles")
    (file := newsweave.folder / "items.jsonl").write_bytes(
        b'{"title": "A"}\n{"title": "Caf\xe9"}\n'
    )
    (table := newsweave.folder / "items.csv").write_text("title,date\nB,03/04/2014\n")
    newsweave("publish", file, table, env=cluster.env)
    letter = {"origin": {"topic": cluster.topic("articles")}, "reason": "", "payload": "{"}
    large = letter | {"payload": "a" * 2_000_000}
    cluster.send(letter | {"truncated": True}, large, b"junk", letter, topic="dead-letters")

    done = newsweave("redrive", env=cluster.env)
    assert done.stdout == "2 sent again, 4 left\n"
    assert "items.csv, line 2" in done.stderr and "max.message.bytes" in done.stderr
    assert newsweave("redrive", env=cluster.env).stdout == "0 sent again, 0 left\n"
    again = [message.value for message in cluster.messages("articles")[1:]]
    assert again == [b'{"title": "Caf\xe9"}', b"{"]


def test_a_bad_line_in_a_file_of_letters_is_named_before_any_is_sent(cluster, newsweave):
    file = newsweave.write([{"origin": {}, "reason": "", "payload": {"title": "A"}}, {}])
    assert "line 2" in newsweave("redrive", file, env=cluster.env, fails=True).stderr
    assert cluster.messages("articles") == []


def test_what_a_topic_has_no_room_for_is_a_dead_letter_and_the_rest_goes_on(cluster, newsweave):
    cluster.make_topics("articles", "dead-letters")
    sizes = {"a": 10, "large": 2_000_000, "b": 10, "larger": 3_000_000, "c": 900_000}
    file = newsweave.write({"id": id_, "title": "A", "text": "x" * n} for id_, n in sizes.items())
    assert newsweave("publish", file, env=cluster.env).stdout == "3 published, 2 rejected\n"
    assert sorted(record["id"] for record in cluster.records("articles")) == ["a", "b", "c"]
    letters = {one["origin"]["id"]: one["truncated"] for one in cluster.records("dead-letters")}
    assert letters == {"large": True, "larger": True}


@pytest.fixture
def secure(kafka):
    names = "kafka", "kafka_user", "kafka_password", "kafka_ca_file"
    values = kafka.secure_address, kafka.user, kafka.password, kafka.certificate
    return dict(zip(names, values, strict=True))


def test_everything_works_with_sasl_over_tls(cluster, newsweave, secure):
    worker, env = cluster.worker("all", log_level="debug", **secure), cluster.settings(**secure)
    subscriber = newsweave.start("subscribe", env=env)
    newsweave("publish", "-", stdin='{"title": "Quake hits Bohol"}', env=env)
    assert json.loads(subscriber.stdout.readline())["headline"] == "Quake hits Bohol"
    assert worker.stop() == 0
    assert secure["kafka_password"] not in worker.log


def test_a_broker_that_cannot_be_used_is_named_without_the_password(cluster, newsweave, secure):
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = [
            ({"kafka_password": "a-wrong-password"}, "(?i)authentication"),
            ({"kafka_ca_file": ""}, "(?i)certificate"),
            ({"kafka": f"127.0.0.1:{closed.getsockname()[1]}"}, "Check the address"),
            ({"kafka": f"127.0.0.1:{silent.getsockname()[1]}"}, "Check the address"),
            ({"kafka": "127.0.0.1:port"}, "HOST:PORT"),
            ({"kafka": ""}, "--kafka HOST:PORT"),
            ({"kafka_password": ""}, "must be set together"),
            ({"kafka_ca_file": "missing.pem"}, "kafka_ca_file"),
        ]
        # Side by side, since some wait for an answer.
        commands = cycle([("worker", "all", "--port", 0), ("subscribe",), ("publish", "-")])
        started = [
            newsweave.start(*next(commands), env=cluster.settings(**secure | wrong))
            for wrong, _ in cases
        ]
        for process, (_, cause) in zip(started, cases, strict=True):
            errors = process.communicate(timeout=120)[1]
            assert process.returncode == 1 and re.search(cause, errors.splitlines()[-1]), errors
            assert not re.search(f"Traceback|a-wrong-password|{secure['kafka_password']}", errors)
