import json
import random
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import sqlalchemy as sa

from newsweave.errors import NotFoundError
from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.settings import Settings
from newsweave.store import schema
from newsweave.topics.making import Timelines
from newsweave.watchlists import backfill, reports
from newsweave.watchlists.timelines import WatchlistTimelines

pytestmark = pytest.mark.both_databases

SAMPLE = Path(__file__).parents[2] / "streams/newsweave/sample/items.jsonl"
TITLES = {
    "corp": "Acme Corp's profits fall",
    "toon": "Acme anvil stars in a cartoon",
    "part": "Acmeism returns to poetry",
    "café": "CAFÉS close in the U.S. capital",
    "tokyo": "東京都で地震が発生",
    "kyoto": "京都の寺が再開",
    "apart": "東の京",
}
QUERIES = {
    '("Acme" OR "Acme Corp") NOT cartoon': {"corp"},
    "acme": {"corp", "toon"},
    '"corp acme"': set(),
    '"fall sharply"': set(),
    "profit sharply": {"corp"},
    "cafe us": {"café"},
    "京都": {"tokyo", "kyoto"},
    "東京": {"tokyo"},
    "-acme -京": {"part", "café"},
}


def sample():
    return list(map(json.loads, SAMPLE.read_text().splitlines()))


def found(watcher, q, **more):
    request = SearchRequest(q=q, limit=200, **more)
    views, _ = Searcher(Settings(), watcher.store).search(watcher.desk, request)
    return {view["id"] for view in views}


def test_items_that_come_and_items_that_are_stored_match_as_in_a_search(watcher):
    for number, query in enumerate(QUERIES):
        watcher.add(f"before {number}", query)
    texts = {"corp": "Sharply lower sales are blamed."}
    watcher.feed(*({"id": id_, "title": t, "text": texts.get(id_)} for id_, t in TITLES.items()))
    for number, (query, ids) in enumerate(QUERIES.items()):
        watcher.add(f"after {number}", query)
        assert watcher.tagged(f"before {number}") == watcher.tagged(f"after {number}") == ids
        assert found(watcher, query) == ids


def test_stored_items_are_tagged_in_steps_and_as_terms_change(watcher, monkeypatch):
    monkeypatch.setattr(backfill, "ITEMS_A_STEP", 1)
    monkeypatch.setattr(backfill, "CLAUSES_A_STEP", 2)
    watcher.feed(*({"id": id_, "title": title} for id_, title in TITLES.items()))
    watcher.add("w", terms=["Acme", "ACMES", "NOT", "nothing", "京都"], stored=False)
    assert backfill.backfill(watcher.store, watcher.desk)
    with watcher.saved() as saved:
        assert reports.overview(saved, "w")["tagging"]
        assert saved.change_terms("w", add=["acme", "U.S. capital"]) == ["U.S. capital"]
    watcher.catch_up()
    assert watcher.tagged("w") == {"corp", "toon", "tokyo", "kyoto", "café"}
    with watcher.saved() as saved:
        assert saved.change_terms("w", remove=["acmes"]) == ["Acme"]
    watcher.catch_up()
    assert watcher.tagged("w") == {"tokyo", "kyoto", "café"}


@pytest.mark.parametrize("seed", [1, 2])
def test_tags_follow_edits_deletions_merges_and_splits(watcher, steered, seed):
    chance, draws = random.Random(seed), np.random.default_rng(seed)
    lists = {"quake": "earthquake OR quake", "rare": "minister", "most": "NOT Tessmar"}
    for name, query in lists.items():
        watcher.add(name, query)
    waiting, stored, seq = sample(), [], 0
    for _ in range(15):
        odds = chance.choice([0.02, 0.3, 0.95])
        steered(lambda size, odds=odds: np.where(draws.random(size) < odds, 0.99, 0.01))
        batch, waiting = waiting[:6], waiting[6:]
        changed = chance.sample(stored, min(3, len(stored)))
        stored += batch
        batch += [{"action": "delete", "id": one["id"]} for one in changed[:1]]
        for one in changed[1:]:
            other = chance.choice(stored)
            batch.append(one | {"title": other.get("title"), "text": other.get("text")})
        watcher.feed(*batch)

        items = watcher.newsroom.items().values()
        stories = {story["id"]: story["watchlists"] for story in watcher.newsroom.export("stories")}
        for id_, names in stories.items():
            assert set(names) == {n for i in items if i["story"] == id_ for n in i["watchlists"]}
        updates = watcher.newsroom.export("updates")
        for update in updates[seq:]:
            assert set(update.get("watchlists", ())) >= set(stories.get(update["story"], ()))
        seq = len(updates)
    for name, query in lists.items():
        assert watcher.tagged(name) == found(watcher, query)
        with watcher.saved() as saved:
            view = reports.overview(saved, name)
        assert view["items"] == len(watcher.tagged(name))
        assert view["stories"] == sum(name in names for names in stories.values())
    assert {"story.merged", "story.split"} <= {update["type"] for update in updates}


def test_a_watchlist_filters_lists_and_has_a_timeline(watcher):
    watcher.feed(*sample())
    watcher.add("w", terms=["earthquake", "quake"])
    tagged, items = watcher.tagged("w"), watcher.newsroom.items()
    assert found(watcher, "Tessmar", watchlist="w") == found(watcher, "Tessmar") & tagged != set()
    near = found(watcher, "Tessmar rescue", by="meaning")
    assert near > found(watcher, "Tessmar rescue", by="meaning", watchlist="w") == near & tagged
    with watcher.newsroom.views() as views:
        stories = {items[id_]["story"] for id_ in tagged}
        assert views.front_page(99, "w") == [s for s in views.front_page(99) if s["id"] in stories]
        with pytest.raises(NotFoundError, match="no watchlist named"):
            views.front_page(99, "other\0")
    request, where = reports.asked({}), (Settings(), watcher.store)
    timeline = WatchlistTimelines(*where, None, "w").timeline(watcher.desk, request)
    request.query = "earthquake OR quake"
    assert timeline == Timelines(*where).timeline(watcher.desk, request) | {"topic": "w"}
    assert timeline["entries"] and timeline["matches"] == len(tagged)


def test_a_desk_keeps_its_tags_to_itself_and_removal_leaves_none(watcher):
    watcher.add("w", "acme")
    other = f"{watcher.desk} too"
    for desk in watcher.desk, other:
        watcher.feed({"id": "a", "title": "Acme profits fall"}, desk=desk)
    assert watcher.newsroom.items(other)["a"]["watchlists"] == []
    assert all("watchlists" not in each for each in watcher.newsroom.export("updates", other))
    watcher.feed({"action": "delete", "id": "a"}, desk=other)
    assert watcher.tagged("w") == {"a"}
    with watcher.saved() as saved:
        key = saved.get("w").key
        saved.remove("w")
        for table in schema.tags, schema.story_tags:
            assert not saved.connection.scalar(
                sa.select(sa.exists().where(table.c.watchlist == key))
            )


def test_mentions_are_counted_by_outlet_and_local_day_and_stay_text(watcher):
    rows = [
        ("2014-03-10T14:00:00Z", "Wire", "Acme profits fall by a third as anvil sales slump"),
        ("2014-03-10T15:30:00Z", "=CMD()", "Acme profits fall by a third as anvil sales slump"),
        ("2014-03-10T16:00:00Z", "wire", "Acme names a new chief"),
        ("2014-03-10T17:00:00Z", "Wire", "Acme shuts a plant"),
        ("2014-03-10T18:00:00Z", None, "Acme is hiring"),
        ("2014-03-10T19:00:00Z", "Wire", "Rain is forecast"),
    ]
    watcher.feed(*(dict(zip(("published", "source", "title"), row, strict=True)) for row in rows))
    watcher.add("w", "acme")

    def table(**days):
        with watcher.saved() as saved:
            text = reports.mentions(saved, "w", reports.asked(days), ZoneInfo("Asia/Tokyo"))
        return text.splitlines()

    head, first = "day,outlet,mentions,reprints", "2014-03-10,Wire,1,0"
    later = ["2014-03-11,,1,0", "2014-03-11,'=CMD(),1,1", "2014-03-11,Wire,2,0"]
    assert table() == [head, first, *later]
    assert table(to="2014-03-10") == [head, first]
    assert table(**{"from": "2014-03-11"}) == [head, *later]
