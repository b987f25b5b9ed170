import json

import pytest

from newsweave.schemas.stories import Side, Story
from newsweave.search.request import SearchRequest
from newsweave.search.searcher import Searcher
from newsweave.settings import Settings
from newsweave.stance import saved
from newsweave.stance.ratings import Rating

pytestmark = pytest.mark.both_databases

RATINGS = [
    Rating("Gull", "gull.example", -2),
    Rating("Tern", None, -1),
    Rating("Heron", None, 0),
    Rating("Kite", None, 2),
]
FERRY = [
    "Valdora ferry sinks off Cape Mirren with 200 aboard",
    "Ferry with 200 aboard sinks near Cape Mirren, Valdora says",
    "Valdora ferry carrying 200 goes down off Cape Mirren",
    "200 aboard as Valdora ferry sinks close to Cape Mirren",
]
CHESS = "Chess champion Orlov retires after Tarn final"


def item(id_, title, source, day=10, **more):
    published = f"2024-03-{day:02}T08:00:00Z"
    return {"id": id_, "title": title, "source": source, "published": published, **more}


def stances(desk):
    return {id_: (each["stance"], each["stance_from"]) for id_, each in desk.items().items()}


def ferry(desk):
    with desk.views() as views:
        story = views.story(desk.items()["a"]["story"])
    assert story in desk.front_page()
    return Story(**story).coverage


def test_ratings_apply_to_stored_and_later_items_and_an_own_stance_wins(desk):
    desk.feed(item("a", FERRY[0], "Gull"), item("b", FERRY[1], "Gull", stance=0))
    saved.save(desk.store, desk.desk, RATINGS)
    desk.feed(item("c", FERRY[2], "Kite"), item("d", CHESS, "Owl"))
    expected = {"a": (-2, "outlet"), "b": (0, "item"), "c": (2, "outlet"), "d": (None, None)}
    assert stances(desk) == expected
    saved.save(desk.store, desk.desk, [], replace=True)
    assert stances(desk) == dict.fromkeys("acd", (None, None)) | {"b": (0, "item")}


def test_ratings_stay_on_their_desk(desk):
    saved.save(desk.store, f"{desk.desk} 2", RATINGS)
    desk.feed(item("a", FERRY[0], "Gull"))
    assert stances(desk) == {"a": (None, None)}


def test_a_rating_never_becomes_an_items_own_stance(desk):
    saved.save(desk.store, desk.desk, RATINGS)
    desk.feed(item("a", FERRY[0], "Gull"), item("b", FERRY[0], "Kite"))
    assert desk.feed(*desk.export("items")).repeated == 2
    # The reprint is stored again when its original goes.
    desk.feed({"action": "delete", "id": "a"})
    assert stances(desk) == {"b": (2, "outlet")}


def test_a_search_by_stance_follows_the_ratings(desk):
    def found(stance):
        request = SearchRequest(q="ferry", stance=stance)
        return [each["id"] for each in searcher.search(desk.desk, request)[0]]

    searcher = Searcher(Settings(), desk.store)
    desk.feed(item("a", FERRY[0], "Gull"))
    saved.save(desk.store, desk.desk, RATINGS)
    assert found(-2) == ["a"]
    saved.save(desk.store, desk.desk, [Rating("Gull", None, 1)])
    assert (found(-2), found(1)) == ([], ["a"])


def test_an_import_that_is_cut_short_is_finished_by_the_chore(desk, monkeypatch):
    desk.feed(*(item(f"i{n:03}", f"{CHESS} {n}", "Kite") for n in range(saved.ITEMS_A_STEP + 1)))
    with monkeypatch.context() as patched:
        patched.setattr(saved, "restamp", lambda *_: False)
        saved.save(desk.store, desk.desk, RATINGS)
    assert [saved.restamp(desk.store, desk.desk) for _ in range(3)] == [True, False, False]
    assert set(stances(desk).values()) == {(2, "outlet")}


def test_a_bar_counts_each_source_once_and_reprints_not_at_all(desk):
    saved.save(desk.store, desk.desk, RATINGS)
    desk.feed(*map(item, "abcd", FERRY, ["Gull", "Gull", "Heron", "Owl"]))
    desk.feed(*(item(f"r{n}", FERRY[2], f"Local {n}", stance=1) for n in range(40)))
    sides = ferry(desk)
    assert [side.sources for side in (sides.left, sides.center, sides.right)] == [1, 1, 0]
    assert sides.unknown.sources == 1
    assert (sides.left.headline.text, sides.center.headline.item) == (FERRY[0], "c")
    assert sides.right.headline is None


def test_a_missing_side_is_a_blind_spot_only_while_it_is_active_elsewhere(desk):
    saved.save(desk.store, desk.desk, RATINGS)
    desk.feed(item("a", FERRY[0], "Gull"), item("b", FERRY[1], "Tern"))
    desk.feed(item("late", "Orchard harvest breaks records in Pellam", "Kite", day=28))
    assert ferry(desk).blind_spot is None
    desk.feed(item("c", CHESS, "Kite"))
    assert ferry(desk).blind_spot == "right"
    assert [each["coverage"]["blind_spot"] for each in desk.front_page()].count(None) == 2
    desk.feed(item("d", FERRY[2], "Kite"))
    assert ferry(desk).blind_spot is None


def test_a_forgotten_item_leaves_its_sides_headline(desk):
    desk.feed(item("a", FERRY[0], "Gull", stance=-1), item("b", FERRY[1], "Kite", stance=1))
    desk.feed({"action": "delete", "id": "b"})
    assert ferry(desk).right == Side(sources=0, headline=None)


def test_the_commands_import_list_and_draw_the_bar(newsweave, url):
    env = {"NEWSWEAVE_DATABASE": url or ""}
    items = [item("a", FERRY[0], "Gull"), item("b", FERRY[1], "Owl"), item("c", CHESS, "Kite")]
    newsweave("ingest", newsweave.write([*items, item("d", FERRY[2], "Tern")]), env=env)
    table = "name,rating\nGull,left\nTern,left\nKite,right\nOwl,wise\n"
    done = newsweave("outlets", "import", "-", stdin=table, env=env)
    assert done.stdout == "3 ratings taken, 1 rejected. Ratings give a stance to 3 stored items.\n"
    assert "line 5" in done.stderr
    first = newsweave("outlets", "list", env=env).stdout.splitlines()[0]
    assert json.loads(first) == {"name": "Gull", "domain": None, "stance": -2}
    bar = "LLLLLLLLLLLLL???????  2 left · 1 unknown  Blind spot: no report from the right"
    assert bar in newsweave("stories", env=env).stdout
