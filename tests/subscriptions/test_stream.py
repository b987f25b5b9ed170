"""What needs a judge or a store that the test controls, and so cannot go through a process."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager

import numpy as np

from newsweave.subscriptions import stream
from newsweave.subscriptions.following import Following
from newsweave.subscriptions.tail import Tails


def report(id_, year=2014):
    title = f"Harbour bridge closed, report {id_}"
    return {"id": id_, "title": title, "source": id_, "published": f"{year}-03-10"}


@asynccontextmanager
async def subscribed(newsroom, *stories):
    with newsroom.views() as views:
        start = views.seq(), None, Following(views, stories)
    events = stream.events(Tails(newsroom.store), newsroom.desk, *start, asyncio.Event())
    async with asyncio.timeout(60), aclosing(events):
        await anext(events)
        yield events


async def until_added(events, id_):
    updates = []
    while not any(id_ in update.get("items_added", ()) for update in updates):
        lines = (await anext(events)).splitlines()
        updates += [json.loads(line[5:]) for line in lines if line.startswith(b"data:")]
    return updates


def test_a_story_is_followed_into_the_one_that_it_merges_with(open_newsroom, tmp_path):
    verdict = 0.01

    async def follow(newsroom):
        nonlocal verdict
        newsroom.feed(report("a"), report("b"))
        first, second = (item["story"] for item in newsroom.items().values())
        async with subscribed(newsroom, first) as one, subscribed(newsroom, second) as other:
            verdict = 0.99
            newsroom.feed(report("c"), report("elsewhen", 2010), report("d"), batch=1)
            for events in one, other:
                updates = await until_added(events, "d")
                [merge] = (update for update in updates if update["type"] == "story.merged")
                assert {merge["story"], merge["into"]} == {first, second}
                assert {update["story"] for update in updates} == {first, second}

    with open_newsroom(tmp_path, lambda pairs: np.full(len(pairs.small), verdict)) as newsroom:
        asyncio.run(follow(newsroom))


def test_a_quiet_stream_moves_its_place_past_other_stories(desk, monkeypatch):
    monkeypatch.setattr(stream, "QUIET_SECONDS", 0)

    async def follow():
        desk.feed(report("a"))
        async with subscribed(desk, desk.items()["a"]["story"]) as events:
            desk.feed(report("b", 2010))
            while (said := await anext(events)) == b": quiet\n\n":
                pass
            return said

    assert asyncio.run(follow()) == b"id: %d\n\n" % len(desk.export("updates"))


def test_a_failed_read_of_the_log_does_not_end_subscriptions(desk, monkeypatch, caplog):
    def fail():
        monkeypatch.undo()
        raise TimeoutError("no connection was free")

    async def follow():
        async with subscribed(desk) as events:
            desk.feed(report("a"))
            monkeypatch.setattr(desk.store, "reading", fail)
            return await until_added(events, "a")

    assert asyncio.run(follow()) == desk.export("updates")
    assert "no connection was free" in caplog.text
