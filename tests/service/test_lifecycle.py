import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2
import standardwebhooks

from newsweave.schemas.health import Feeds


def test_acknowledged_items_and_webhook_retries_survive_a_kill(start, site, eventually, replay):
    server = start()
    api, numbers, acknowledged = server.client(), count(), []
    site.status = 503
    hook = api.post("/v1/webhooks", json={"url": site.url}).json()

    def produce():
        with suppress(httpx2.TransportError):
            for n in numbers:
                acknowledged.extend(api.publish({"id": n, "title": f"Pier {n} is closed"})["ids"])

    with ThreadPoolExecutor(4) as threads:
        producers = [threads.submit(produce) for _ in range(4)]
        try:
            body, headers = site.message()
            eventually(lambda: len(acknowledged) >= 40)
        finally:
            server.kill()
    assert [producer.exception() for producer in producers] == [None] * 4

    site.status = 200
    api = start().client()
    assert [api.read(f"/v1/items/{id_}")["id"] for id_ in acknowledged] == acknowledged
    log = api.log()
    assert replay(log).event_of.keys() >= set(acknowledged)

    delivered = {}
    while sum(map(len, delivered.values())) < len(log):
        again, its = site.message()
        assert (again == body) == (its["webhook-id"] == headers["webhook-id"])
        message = standardwebhooks.Webhook(hook["secret"]).verify(again, its)
        delivered[its["webhook-id"]] = message["data"]
    assert [update for message in delivered.values() for update in message] == log


def test_a_signal_lets_requests_finish_and_ends_streams_cleanly(start, newsweave, bulky):
    server = start()
    api = server.client()
    api.publish(*bulky)
    stalled = server.connect("GET /v1/updates?after=0\n\r\n")
    with stalled.makefile("rb") as lines:
        assert any(line.startswith(b"data:") for line in lines)
    body = json.dumps({"id": "last", "title": "Quake hits Bohol"})
    posting = server.connect(f"POST /v1/items\nContent-Length: {len(body)}\r\n\r\n")
    with api.subscribe() as up_to:
        server.process.send_signal(signal.SIGTERM)
        assert up_to(10**9) == []
    posting.sendall(body.encode())

    assert posting.recv(1024).startswith(b"HTTP/1.1 200")
    assert server.process.wait(60) == 0
    assert server.errors() == []
    assert "last" in {item["id"] for item in newsweave.export("items")}


def test_it_is_alive_while_it_reads_its_files_and_ready_after(start, harbour, eventually):
    server = start("-")
    api = server.client()
    assert api.read("/healthz") == {"status": "ok"}
    assert api.get("/readyz").status_code == 503

    server.process.stdin.write(json.dumps(harbour).encode())
    server.process.stdin.close()
    eventually(lambda: api.get("/readyz").is_success)
    assert api.read(f"/v1/items/{harbour[-1]['id']}")["id"] == harbour[-1]["id"]


def test_feeds_become_live_news(start, site, tmp_path, eventually):
    def serve(*titles):
        entries = "".join(f"<item><guid>{t}</guid><title>{t}</title></item>" for t in titles)
        site.pages["/feed?key=hush"] = f"<rss version='2.0'><channel>{entries}</channel></rss>"

    serve("Quake hits Bohol")
    site.pages["/broken"] = "<html>Not a feed</html>"
    urls = [f"{site.url}/feed?key=hush", f"{site.url}/broken", "not an address"]
    outlines = "".join(f'<outline text="Daily" xmlUrl="{url}"/>' for url in urls)
    (tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    server = start("--feeds", "feeds.opml", "--poll-seconds", 1)
    api = server.client()

    [found] = eventually(lambda: api.read("/v1/search", q="quake")["results"])
    assert found["source"] == "Daily"
    serve("Flood hits Cebu", "Quake hits Bohol")
    eventually(lambda: len(api.read("/v1/search", q="hits")["results"]) == 2)

    eventually(lambda: api.metric("newsweave_feeds", status="failing") == 1)
    health = Feeds.model_validate(api.read("/v1/feeds"), strict=True, extra="forbid")
    assert sorted(feed.status for feed in health.results) == ["failing", "ok"]
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    assert "hush" not in json.dumps(server.logged()) + health.model_dump_json()
