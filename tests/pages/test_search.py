import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from newsweave.pages.search import stretches

SCRIPT = "<img src=x onerror=alert(1)>"


def test_a_search_finds_marks_filters_and_pages(visitor, harbour):
    visitor.api.publish(*harbour)
    page = visitor.open("/search")
    assert visitor.barriers() == []
    page.get_by_label("Search for").fill("Selwick fires")
    page.keyboard.press("Enter")
    expect(page.locator(".card mark").first).to_be_visible()
    assert set(map(str.lower, page.locator("mark").all_text_contents())) == {"selwick", "fire"}

    page.get_by_role("link", name="Items", exact=True).click()
    page.get_by_text("Filters").click()
    page.get_by_label("Stance").select_option("Lean right")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Filters (1 on)")).to_be_visible()
    wanted = visitor.api.read("/v1/search", q="Selwick fires", stance=1)["results"]
    assert page.locator(".item-title").all_text_contents() == [one["title"] for one in wanted]
    assert visitor.barriers() == []

    visitor.open("/search", q="Selwick", what="events", limit=1)
    first = page.locator(".headline").inner_text()
    page.get_by_role("link", name="More results").click()
    expect(page.get_by_role("link", name="Back to the start")).to_be_visible()
    assert page.locator(".headline").inner_text() != first


def test_a_search_with_no_match_offers_meaning_and_a_bad_one_says_why(visitor, harbour):
    visitor.api.publish(*harbour)
    page = visitor.open("/search", q="beached whale saved by zoologists")
    page.get_by_role("link", name="search by meaning").click()
    expect(page.locator(".card").first).to_contain_text("humpback")
    visitor.open("/search", q="?!")
    expect(page.get_by_role("alert")).to_contain_text("no words to search for")


def test_only_a_new_search_that_is_submitted_is_kept(visitor, eventually):
    def kept():
        with closing(sqlite3.connect(visitor.server.data / "newsweave.db")) as store:
            rows = store.execute("SELECT text FROM queries WHERE desk = ?", [visitor.desk])
            return sorted(text for (text,) in rows)

    visitor.api.get("/search", params={"q": "linked"}).raise_for_status()
    visitor.api.post("/search", data={"q": "refined", "last": "refined", "stance": 1})
    visitor.api.post("/search", data={"q": "?!"})
    reply = visitor.api.post("/search", data={"q": "typed", "last": "old", "source": ""})
    assert reply.headers["location"].endswith("&q=typed")
    assert eventually(kept) == ["typed"]


def test_the_newest_results_come_live_and_stay_text(visitor):
    page = visitor.open("/search", q=f"pier OR {SCRIPT}", what="items", order="newest")
    expect(page.get_by_text("There is no news here yet")).to_be_visible()
    visitor.api.publish({"title": "Pier &lt;img src=x&gt; shut", "source": '"><svg onload=x>'})
    expect(page.locator(".item mark").first).to_have_text("Pier")
    assert page.locator("main img, main [onload]").count() == 0


@pytest.mark.parametrize(
    ("phrases", "text", "marked"),
    [
        ([("us",), ("cafe",)], "The U.S. bans Cafés, not buses", ["U.S", "Cafés"]),
        ([("port", "fire"), ("port",)], "Port fire at the port", ["Port fire", "port"]),
        ([("京", "都")], "東京都の地震", ["京都"]),
        ([("fire",)], "", []),
    ],
)
def test_words_are_marked_as_a_search_reads_them(phrases, text, marked):
    parts = list(stretches(set(phrases), text))
    assert "".join(part for part, _ in parts) == text
    assert [part for part, sought in parts if sought] == marked
