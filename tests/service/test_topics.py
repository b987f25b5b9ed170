from site_fixtures import wait_for

from newsweave.schemas.topics import FollowedTimeline, Timeline

BURST = {"id": "a", "title": "Karst dam bursts above four villages", "published": "2014-03-11"}
VOTE = {"id": "b", "title": "Parliament votes to rebuild the dam", "published": "2014-03-17"}


def test_a_timeline_is_served_in_each_format(api):
    api.publish(BURST, VOTE)
    found = api.read("/v1/timeline", q='"karst dam" parliament')
    Timeline.model_validate(found)
    assert [entry["date"] for entry in found["entries"]] == ["2014-03-11", "2014-03-17"]
    assert api.read("/v1/timeline", q=["karst dam", "parliament"]) == found
    for name, media_type in {"csv": "csv", "markdown": "markdown", "text": "plain"}.items():
        reply = api.get("/v1/timeline", params={"q": "dam", "to": "2014-03-12", "format": name})
        assert reply.headers["content-type"] == f"text/{media_type}; charset=utf-8"
        assert BURST["title"] in reply.text and VOTE["title"] not in reply.text


def test_a_bad_request_for_a_timeline_is_refused(api):
    for asked in {}, {"q": "\x00"}, {"q": "dam", "from": "then"}, {"q": "dam", "dates": 10**9}:
        assert api.get("/v1/timeline", params=asked).status_code == 400
    assert api.post("/v1/topics", json={"keywords": ["dam"], "to": 5}).status_code == 422
    assert api.get("/v1/topics/t%00").status_code == 404


def test_subscribers_hear_of_changes_to_a_followed_topic(api, server):
    api.publish(BURST)
    reply = api.post("/v1/topics", json={"keywords": ["dam"], "from": "2014-01-01"})
    topic = FollowedTimeline.model_validate(reply.json())
    assert (reply.status_code, len(topic.entries)) == (201, 1)
    assert [each["id"] for each in api.read("/v1/topics")["results"]] == [topic.id]
    assert server.client("other").get(f"/v1/topics/{topic.id}").status_code == 404

    api.publish(VOTE)
    wait_for(lambda: api.read(f"/v1/topics/{topic.id}")["entries"][1:])
    assert api.delete(f"/v1/topics/{topic.id}").status_code == 204
    *_, updated, removed = (each for each in api.log() if each.get("topic") == topic.id)
    assert (updated["dates_changed"], removed["type"]) == (["2014-03-17"], "topic.removed")


def test_only_an_editor_follows_topics(locked):
    reader, editor = (locked.client("topics", locked.tokens[right]) for right in ("read", "edit"))
    assert locked.client().get("/v1/timeline?q=dam").status_code == 401
    assert reader.read("/v1/timeline", q="dam")["entries"] == []
    assert reader.post("/v1/topics", json={"keywords": ["dam"]}).status_code == 403
    id_ = editor.post("/v1/topics", json={"keywords": ["dam"]}).json()["id"]
    assert reader.delete(f"/v1/topics/{id_}").status_code == 403
    assert editor.delete(f"/v1/topics/{id_}").status_code == 204
