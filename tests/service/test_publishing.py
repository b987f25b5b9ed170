import gzip
import json
import select
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from newsweave.api.guard import LARGEST_BODY
from newsweave.api.publishing import MOST_RECORDS, WAITING_BYTES
from newsweave.schemas.receipts import Receipt, Rejects

ONE = {"id": "a", "title": "Quake hits Bohol"}
TWO = {"id": "b", "text": "Orchestra cancels its spring tour"}
LINES = f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n"
SECRET = "zanzibarquux"


@pytest.mark.parametrize(
    ("body", "ids"),
    [
        (json.dumps(ONE), ["a"]),
        (json.dumps(ONE, indent=2), ["a"]),
        (json.dumps([TWO, ONE]), ["b", "a"]),
        (LINES, ["a", "b"]),
        (gzip.compress(LINES.encode()), ["a", "b"]),
        ("id,title\na,Quake hits Bohol\n", ["a"]),
        ('{"id": 9007199254740993, "text": "Quake"}', ["9007199254740993"]),
        ("[]", []),
    ],
    ids=["one", "indented", "list", "lines", "gzip", "csv", "large id", "none"],
)
def test_what_is_posted_can_be_read_at_once(api, body, ids):
    receipt = api.post("/v1/items", content=body).json()
    assert receipt == {"accepted": len(ids), "ids": ids, "rejected": 0, "rejects": []}
    assert [api.read(f"/v1/items/{id_}")["id"] for id_ in ids] == ids


@pytest.mark.parametrize("id_", ["https://a.example/b?c=1#d", "50% é/", "a.atom", None])
def test_any_id_can_be_read_and_deleted(api, id_):
    [stored] = api.publish(ONE | {"id": id_})["ids"]
    path = f"/v1/items/{quote(stored, safe='')}"
    assert api.read(path)["id"] == (id_ or stored)
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404


def test_a_retry_changes_nothing_and_undoes_no_edit(api):
    api.publish(ONE)
    api.publish(ONE | {"title": "Strong quake hits Bohol"})
    seq = api.head_seq()
    assert api.publish(ONE)["ids"] == ["a"]
    assert api.read("/v1/items/a")["title"] == "Strong quake hits Bohol"
    assert api.head_seq() == seq


def test_bad_records_are_named_and_kept_while_the_rest_go_on(api):
    receipt = api.post("/v1/items", content=f'{LINES}{{"id": "c"}}\n{{cut\n').json()
    Receipt.model_validate(receipt, extra="forbid")
    assert receipt["ids"] == ["a", "b"]
    assert [each["origin"]["line"] for each in receipt["rejects"]] == [3, 4]
    Rejects.model_validate(api.read("/v1/rejects"), extra="forbid")
    assert [each["payload"] for each in api.every("/v1/rejects", limit=1)] == [
        '{"id": "c"}',
        "{cut",
    ]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b" \n", 400),
        (b"{}", 422),
        (b"null", 422),
        (b"\xff\xfe\x00", 422),
        (b"[" * 5000, 422),
        (b'{"title": "Quake", "published": "2014-13-45 \\ud800"}', 422),
        (b"<rss><channel><item><title>Quake</title></item></channel></rss>", 422),
    ],
    ids=["empty", "blank", "no title", "null", "binary", "deep", "surrogate", "rss"],
)
def test_a_body_with_no_usable_record_is_refused(api, body, status):
    assert api.post("/v1/items", content=body).status_code == status
    assert api.head_seq() == 0


def test_a_list_s_order_does_not_change_the_result(api, news, harbour):
    def groups(client):
        events = {}
        for item in harbour:
            events.setdefault(client.read(f"/v1/items/{item['id']}")["event"], []).append(
                item["id"]
            )
        return list(events.values())

    api.publish(*reversed(harbour))
    assert groups(api) == groups(news)


def test_producers_at_once_each_get_their_own_receipt(api, harbour, replay):
    with ThreadPoolExecutor(16) as threads:
        receipts = list(threads.map(api.publish, harbour))
    assert [each["ids"] for each in receipts] == [[item["id"]] for item in harbour]
    assert replay(api.log()).event_of.keys() == {item["id"] for item in harbour}


def test_too_much_at_once_gets_413_and_nothing_is_taken(api):
    padded = LINES.encode() + b" " * LARGEST_BODY
    for body in padded, iter([padded]), gzip.compress(LINES.encode() * (MOST_RECORDS // 2 + 1)):
        assert api.post("/v1/items", content=body).status_code == 413
    assert api.post("/v1/webhooks", json={"url": "x" * 100_000}).status_code == 413
    assert api.head_seq() == 0


def test_a_full_queue_gets_429_until_there_is_room(server, api, eventually):
    unfinished = []

    def post():
        return api.post("/v1/items", content=b"[" + b" " * 8 + b"]")

    def is_full():
        # A post that is in hand as the last bytes arrive gets one of these refused instead.
        for refused in select.select(unfinished, [], [], 0)[0]:
            unfinished.remove(refused)
            refused.close()
        while len(unfinished) < WAITING_BYTES // LARGEST_BODY:
            start = f"POST /v1/items\nContent-Length: {LARGEST_BODY}\r\n\r\n"
            unfinished.append(server.connect(start))
            unfinished[-1].sendall(b" " * (LARGEST_BODY - 1))
            # The server reads a piece at each turn of its loop, so this makes that rare.
            for _ in range(30):
                api.get("/healthz")
        return post().status_code == 429

    eventually(is_full)
    refused = api.post("/v1/items", json=ONE)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert api.get("/v1/items/a").status_code == 404

    for connection in unfinished:
        connection.close()
    eventually(lambda: post().is_success)
    assert api.publish(ONE)["ids"] == ["a"]


def test_a_deleted_item_is_gone_from_every_route_and_file(server, api):
    item = {"id": "a", "title": f"Police close the harbour bridge after tanker {SECRET} hits pier"}

    def traces():
        paths = ["/v1/stories", "/v1/stories.atom", "/v1/items/a", "/v1/rejects"]
        paths += [f"/v1/search?q=harbour+bridge&by={by}" for by in ("words", "meaning")]
        found = ["updates"] * (SECRET in json.dumps(api.log()))
        found += [path for path in paths if SECRET in api.get(path).text]
        files = (file for file in server.data.rglob("*") if file.is_file())
        return found + ["files"] * any(SECRET.encode() in file.read_bytes() for file in files)

    # Another subscriber keeps recent updates in the server's memory.
    with api.subscribe() as up_to:
        api.publish(item, item | {"published": "2014-13-45"})
        up_to(api.head_seq())
        assert len(traces()) == 8
        assert api.delete("/v1/items/a").status_code == 204
        assert traces() == []

    api.publish(item)
    assert api.get("/v1/items/a").status_code == 404
    assert api.read("/v1/search", q=SECRET)["results"] == []
    assert api.delete("/v1/items/a").status_code == 204
    assert api.delete("/v1/items/never").status_code == 404
