import asyncio
from contextlib import nullcontext

from newsweave.errors import StoreError
from newsweave.service import chores, loading
from newsweave.settings import Settings


def test_a_failing_chore_stops_neither_ingest_nor_the_next_chore(newsroom, monkeypatch, caplog):
    def fail(*_):
        raise StoreError("the disk is full")

    weighed = []
    monkeypatch.setattr(chores, "restamp", fail)
    monkeypatch.setattr(chores, "weigh", lambda *given: weighed.append(given[-1]))
    monkeypatch.setattr(loading, "open_pipeline", lambda *_: nullcontext(newsroom.pipeline))
    with loading.open_loader("items", Settings(), newsroom.store, None):
        newsroom.feed({"title": "Quake hits Bohol"})
    assert weighed == ["default"]
    assert "left for the next run: the disk is full" in caplog.text


def test_ingest_shows_its_model_no_other_desk(newsweave, labelled, llm_server):
    llm_server.script = labelled.knows
    newsweave("ingest", labelled.file, "--desk", "private")
    file = newsweave.write([{"title": "Pier is closed", "desk": "public"}])
    newsweave("ingest", file, "--llm", llm_server.url)
    assert llm_server.chats
    assert "Tessmar" not in str(llm_server.chats)


def test_a_desk_whose_chore_always_fails_shuts_out_no_other(desk, monkeypatch):
    async def serve():
        reached, loop = asyncio.Event(), asyncio.get_running_loop()

        def chore(name):
            if name == "broken":
                raise ValueError(name)
            loop.call_soon_threadsafe(reached.set)
            return False

        doing = asyncio.create_task(chores.keep_doing([chore], desk.store, desk.pipeline))
        await asyncio.wait_for(reached.wait(), 20)
        return doing.cancel()

    monkeypatch.setattr(chores.facts, "desks", lambda _: ["broken", "sound"])
    monkeypatch.setattr(chores, "IDLE_SECONDS", 0.01)
    assert asyncio.run(serve())
