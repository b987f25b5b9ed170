import re

import pytest

from newsweave.schemas.stories import EventPage, FrontPage, SearchResults, StoredItem, StoryPage
from newsweave.schemas.updates import Update


def test_replies_have_their_published_shapes(news, harbour):
    def check(model, path, **params):
        return model.model_validate(news.read(path, **params), strict=True, extra="forbid")

    stories = check(FrontPage, "/v1/stories", limit=1000).results
    assert stories
    for story in stories:
        page = check(StoryPage, f"/v1/stories/{story.id}")
        assert {id_ for each in page.summary for id_ in each.items} <= page.cited.keys()
        events = [check(EventPage, f"/v1/events/{event.id}") for event in page.events]
        assert sum(len(event.items) for event in events) == story.size
    for item in harbour:
        check(StoredItem, f"/v1/items/{item['id']}")
    for what in "items", "events", "stories":
        for by in "words", "meaning":
            assert check(SearchResults, "/v1/search", q="fire", what=what, by=by).results
    for update in news.log():
        Update.model_validate(update, strict=True, extra="forbid")


def test_pages_add_up_to_the_whole_list(news):
    stories = news.every("/v1/stories", limit=1000)
    story = max(stories, key=lambda story: story["size"])
    events = news.every(f"/v1/stories/{story['id']}", "events")
    event = max(events, key=lambda event: event["size"])
    for path, field in (
        ("/v1/stories", "results"),
        (f"/v1/stories/{story['id']}", "events"),
        (f"/v1/events/{event['id']}", "items"),
        ("/v1/search?q=fire", "results"),
    ):
        assert len(news.read(path, limit=1)[field]) == 1
        assert news.every(path, field, limit=1) == news.read(path, limit=200)[field]


def test_an_id_that_was_merged_away_resolves(server, prepared):
    api, before = server.client("merged"), prepared[1]
    now = api.read("/v1/items/c")
    for level, path in ("event", "events"), ("story", "stories"):
        old = {item[level] for item in before.values()}
        assert len(old) == 2
        assert {api.read(f"/v1/{path}/{id_}")["id"] for id_ in old} == {now[level]}
    for item in before.values():
        assert now["event"] in api.get(f"/v1/stories/{item['story']}.atom").text
        with api.subscribe(story=item["story"], after=0) as up_to:
            updates = up_to(api.head_seq())
        assert any("c" in update.get("items_added", ()) for update in updates)


def test_a_desk_shows_nothing_of_another(api, news, harbour):
    item = news.read(f"/v1/items/{harbour[0]['id']}")
    for path in f"items/{item['id']}", f"events/{item['event']}", f"stories/{item['story']}":
        assert api.get(f"/v1/{path}").status_code == 404
    assert api.delete(f"/v1/items/{item['id']}").status_code == 404
    assert api.read("/v1/stories") == {"results": [], "next": None, "seq": 0}
    assert api.read("/v1/search", q="fire", by="meaning")["results"] == []


def test_a_search_takes_operators_and_filters(api):
    api.publish(
        {"id": "a", "title": "Quake hits Bohol", "source": "Wire", "published": "2013-10-15"},
        {"id": "b", "title": "Bohol quake toll rises", "stance": 1, "published": "2013-10-17"},
        {"id": "c", "title": "Flood hits Cebu", "language": "en-GB", "published": "2013-10-19"},
    )

    def found(q, **filters):
        return "".join(sorted(each["id"] for each in api.every("/v1/search", q=q, **filters)))

    assert [found(q) for q in ('"quake hits"', "toll OR cebu", "hits NOT flood")] == [
        "a",
        "bc",
        "a",
    ]
    assert found("quake", since="2013-10-16") == found("quake", stance=1) == "b"
    assert found("hits", until="2013-10-15") == found("hits", source="wire") == "a"
    assert found("hits", language="en") == "c"


@pytest.mark.parametrize(
    ("path", "status", "says"),
    [
        ("/v1/stories?limit=0", 422, "limit"),
        ("/v1/stories?cursor=nonsense", 400, "cursor"),
        ("/v1/stories?cursor=é", 400, "cursor"),
        ("/v1/stories?desk=%00", 422, "desk"),
        ("/v1/stories/none", 404, "none"),
        ("/v1/stories/none.atom", 404, "none"),
        ("/v1/items/%00", 404, "NUL"),
        ("/v1/search", 422, "q"),
        ("/v1/search?q=***", 400, "no words"),
        ("/v1/search?q=fire&since=soon", 400, "since"),
        ("/v1/search?q=fire&what=people", 422, "what"),
        ("/v1/updates?after=x", 422, "after"),
        (f"/v1/updates?after={10**30}", 409, "ends at"),
        ("/v1/updates?story=none", 404, "none"),
        ("/nowhere", 404, "Not Found"),
        ("/docs/swagger/none.js", 404, "Not Found"),
        ("/v1/items", 405, "Not Allowed"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(api, path, status, says):
    reply = api.get(path)
    assert reply.status_code == status
    assert says in reply.json()["detail"]


def test_head_answers_as_get_does(news):
    for path in "/healthz", "/v1/stories.atom":
        reply = news.head(path)
        assert (reply.status_code, reply.content) == (200, b"")
        assert int(reply.headers["content-length"]) == len(news.get(path).content)


def test_the_manual_is_served_from_the_server_alone(api):
    assets = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', api.get("/docs").text)
    assert [api.get(f"/{asset}").status_code for asset in assets] == [200] * 3
    paths = api.read("/openapi.json")["paths"]
    assert {"/v1/items", "/v1/stories/{id}", "/v1/updates", "/v1/search"} <= paths.keys()


def test_metrics_count_what_happens(api, harbour):
    expected = {
        ("newsweave_records_total", ("outcome", "taken")): 3,
        ("newsweave_records_total", ("outcome", "rejected")): 1,
        ("newsweave_stage_records_total", ("stage", "link")): 3,
        ("newsweave_stage_seconds_count", ("stage", "enrich")): 1,
        ("newsweave_publish_to_update_seconds_count",): 4,
        ("newsweave_http_request_seconds_count", ("route", "/v1/items")): 1,
        ("newsweave_http_backlog_records",): 0,
    }
    before = {key: api.metric(key[0], **dict(key[1:])) for key in expected}
    live = api.metric("newsweave_live_events")
    api.publish(*harbour[:3], {})
    assert {key: api.metric(key[0], **dict(key[1:])) - before[key] for key in expected} == expected
    assert api.metric("newsweave_live_events") > live
    for type_ in "event.merged", "event.split", "story.merged", "story.split":
        assert f'newsweave_updates_total{{type="{type_}"}}' in api.get("/metrics").text
