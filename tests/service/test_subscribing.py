import json
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import feedparser
import pytest
import standardwebhooks

from newsweave.schemas.updates import NewWebhook, Webhooks

ITEM = {"id": "a", "title": "Police close the Valdora harbour bridge after a tanker hits a pier"}


def test_a_subscriber_starts_from_now(api, harbour):
    api.publish(*harbour[:5])
    seq = api.head_seq()
    with api.subscribe() as up_to:
        assert up_to(seq) == []
        api.publish(*harbour[5:10])
        assert up_to(api.head_seq()) == api.log()[seq:]


def test_a_subscriber_that_keeps_reconnecting_misses_nothing(api, harbour):
    got = []
    with ThreadPoolExecutor(1) as thread:
        posts = [thread.submit(api.publish, item) for item in harbour]
        while not posts[-1].done() or len(got) < api.head_seq():
            if len(got) < api.head_seq():
                with api.subscribe({"Last-Event-ID": str(len(got))}, after=0) as up_to:
                    got += up_to(len(got) + 1)
    assert got == api.log()
    assert [update["seq"] for update in got] == list(range(1, api.head_seq() + 1))


def test_a_filter_gives_those_stories_updates_alone(news):
    stories = [story["id"] for story in news.read("/v1/stories", limit=2)["results"]]
    expected = [update for update in news.log() if update["story"] in stories]
    with news.subscribe(story=stories, after=0) as up_to:
        assert up_to(expected[-1]["seq"]) == expected


def test_a_stalled_subscriber_holds_up_nobody_and_loses_nothing(server, api, bulky, eventually):
    stalled = server.connect(f"GET /v1/updates?desk={api.desk.replace(' ', '+')}&after=0\n\r\n")
    with api.subscribe() as up_to:
        seen = []
        for items in bulky, *([{"title": f"Ferry {n} is late"}] for n in range(12)):
            api.publish(*items)
            seen += up_to(api.head_seq())
    assert len(json.dumps(seen)) > 200_000

    with stalled, stalled.makefile("rb") as file:
        late = (json.loads(line[5:]) for line in file if line.startswith(b"data:"))
        assert [next(late) for _ in seen] == seen
    eventually(lambda: api.metric("newsweave_subscribers") == 0)


@pytest.fixture
def register(api, site):
    yield lambda **more: api.post("/v1/webhooks", json={"url": site.url} | more).json()
    for hook in api.read("/v1/webhooks")["results"]:
        assert api.delete(f"/v1/webhooks/{hook['id']}").status_code == 204


def received(site, hook, last):
    messages = []
    while not messages or messages[-1][-1]["seq"] < last:
        messages.append(standardwebhooks.Webhook(hook["secret"]).verify(*site.message())["data"])
    return messages


def test_a_webhook_gets_every_update_signed_and_in_order(api, site, register, eventually):
    hook = register()
    NewWebhook.model_validate(hook, extra="forbid")
    # A year apart, each is an event and a story of its own.
    api.publish(
        *({"title": f"Fair {n} opens", "published": f"{n}-05-01"} for n in range(1971, 2024))
    )
    log = api.log()
    messages = received(site, hook, len(log))
    assert [update for message in messages for update in message] == log
    assert max(map(len, messages)) == 100

    eventually(lambda: api.read("/v1/webhooks")["results"][0]["seq"] == len(log))
    Webhooks.model_validate(api.read("/v1/webhooks"), extra="forbid")


def test_a_webhook_can_follow_one_story_from_the_past(api, site, register, harbour):
    api.publish(*harbour)
    story = api.read("/v1/stories")["results"][0]["id"]
    expected = [update for update in api.log() if update["story"] == story]
    messages = received(site, register(story=story, after=0), expected[-1]["seq"])
    assert [update for message in messages for update in message] == expected


@pytest.mark.parametrize(
    ("status", "state", "error"),
    [(302, "failing", "302"), (None, "failing", "no answer"), (410, "gone", "410")],
)
def test_a_failing_webhook_says_why(api, site, register, eventually, status, state, error):
    site.status = status
    register()
    api.publish(ITEM)
    [hook] = eventually(lambda: [h for h in api.read("/v1/webhooks")["results"] if h["failures"]])
    assert (hook["status"], hook["seq"], hook["retry_at"] is None) == (state, 0, state == "gone")
    assert error in hook["error"]


def test_a_retry_leaves_out_what_was_forgotten_meanwhile(api, site, register):
    site.status = 500
    register()
    api.publish(ITEM)
    body, headers = site.message()
    assert b"Valdora" in body
    api.delete("/v1/items/a")
    while b"Valdora" in body:
        body, again = site.message()
    assert again["webhook-id"] == headers["webhook-id"]


def test_a_bad_webhook_is_refused(api, site):
    for more, status in [
        ({"url": "ftp://127.0.0.1/"}, 422),
        ({"stories": "a"}, 422),
        ({"story": "none"}, 404),
        ({"after": 1}, 400),
    ]:
        assert api.post("/v1/webhooks", json={"url": site.url} | more).status_code == status
    assert api.read("/v1/webhooks")["results"] == []
    assert api.delete("/v1/webhooks/none").status_code == 404


def test_feeds_list_the_front_page_and_each_story_s_events(news):
    front = feedparser.parse(news.get("/v1/stories.atom").content)
    stories = news.read("/v1/stories", limit=50)["results"]
    assert (front.version, front.bozo) == ("atom10", False)
    assert [entry.title for entry in front.entries] == [story["title"] for story in stories]
    for entry, story in zip(front.entries, stories, strict=True):
        [own] = (link.href for link in entry.links if link.rel == "related")
        assert "desk=harbour" in own
        events = news.every(f"/v1/stories/{story['id']}", "events")
        assert {each.id for each in feedparser.parse(news.get(own).content).entries} == {
            f"urn:newsweave:{event['id']}" for event in events if event["sources"]
        }


def test_a_feed_is_sent_again_only_when_it_has_changed(api):
    unchanged = {"If-None-Match": api.get("/v1/stories.atom").headers["etag"]}
    assert api.get("/v1/stories.atom", headers=unchanged).status_code == 304
    api.publish(ITEM)
    assert api.get("/v1/stories.atom", headers=unchanged).status_code == 200


def test_markup_in_an_item_stays_text_in_a_feed(api):
    title = f"{ITEM['title']}, x < y & ]]> <AAPL.O> \ufffe"
    source, url = 'Wire <x> "&"', 'https://wire.example/"onclick="x'
    api.publish({"id": "a", "title": title, "text": f"{title}.", "source": source, "url": url})
    stored = api.read("/v1/items/a")
    for path in "stories", f"stories/{stored['story']}":
        entry = ElementTree.fromstring(api.get(f"/v1/{path}.atom").content).find("{*}entry")
        assert entry.find("{*}title").attrib == {}
        assert "x < y & ]]> <AAPL.O>" in entry.findtext("{*}title")
        content = ElementTree.fromstring(f"<div>{entry.findtext('{*}content')}</div>")
        assert {each.tag for each in content.iter()} <= {"div", "p", "a", "b"}
        assert "<AAPL.O>" in "".join(content.itertext())
        link = content.find("p/a")
        assert (link.attrib, link.text) == ({"href": stored["url"]}, stored["source"])


@pytest.mark.skipif(sys.platform != "linux", reason="it changes another process's limits")
def test_subscribers_cannot_take_all_of_the_servers_connections(start, eventually):
    import resource

    server = start()
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (200, 200))
    streams = [server.connect("GET /v1/updates\n\r\n") for _ in range(100)]
    api = server.client()
    eventually(lambda: api.metric("newsweave_subscribers") == 100)
    refused = api.get("/v1/updates")
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "30")

    streams[0].close()
    eventually(lambda: api.metric("newsweave_subscribers") == 99)
    with api.subscribe() as up_to:
        assert up_to(0) == []
