import resource

import pytest

from newsweave.store import webhooks
from newsweave.store.database import Store

DAY = 86_400


def report(day):
    return {"id": day, "title": f"Pier {day} is closed", "published": (16_000 + 20 * day) * DAY}


def test_retention_runs_beside_the_service_and_tells_those_who_come_too_late(
    start, open_newsroom, tmp_path, site, eventually
):
    with open_newsroom(tmp_path / "newsweave-data") as newsroom:
        for day in range(6):
            newsroom.feed(report(day))
    server = start(retention_days="3")
    api = server.client()
    eventually(lambda: api.get("/v1/items/1").status_code == 404)
    assert api.read("/v1/items/2")["id"] == "2"

    late = api.get("/v1/updates", params={"after": 0})
    assert (late.status_code, "have expired" in late.json()["detail"]) == (410, True)
    assert api.post("/v1/webhooks", json={"url": site.url, "after": 0}).status_code == 410
    with api.subscribe(after=6) as up_to:
        assert up_to(api.head_seq())[-1].items() >= {"expired": True}.items()

    # As if its updates had been given up with `expire --undelivered`.
    with Store(server.data) as store:
        webhooks.add(store, webhooks.Webhook("wh1", "default", site.url, "", None, 1))
    eventually(lambda: api.read("/v1/webhooks")["results"][0]["status"] == "gone")
    assert "have expired" in api.read("/v1/webhooks")["results"][0]["error"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits another process")
def test_with_no_room_it_refuses_items_serves_readers_and_recovers(start, replay):
    server = start()
    api, limit = server.client(), (server.process.pid, resource.RLIMIT_FSIZE)
    api.publish(report(0))
    before = resource.prlimit(*limit)
    resource.prlimit(*limit, (100_000, before[1]))
    assert api.post("/v1/items", json=report(1)).status_code == 503
    assert len(api.read("/v1/stories")["results"]) == 1
    assert "cannot use the" in server.errors()[0]["message"]

    resource.prlimit(*limit, before)
    api.publish(report(1))
    assert replay(api.log()).event_of.keys() == {"0", "1"}
