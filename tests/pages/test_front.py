"""The front page."""

import re

from playwright.sync_api import expect
from site_fixtures import wait_for


def headlines(html):
    return re.findall(r'id="(?:lead|story)-(\w+)"', html)


def test_the_front_page_has_the_top_stories_with_their_facts(visitor, harbour):
    visitor.api.publish(*harbour)
    top = visitor.api.read("/v1/stories", limit=21)["results"]
    page = visitor.open("/")

    assert page.locator("article h2").all_inner_texts() == [story["title"] for story in top]
    lead = page.locator(".lead")
    expect(lead).to_contain_text(f"{top[0]['sources']} sources")
    expect(lead.get_by_role("img", name="Items over time")).to_be_visible()
    expect(lead.locator(".summary .cite").first).to_have_attribute("href", re.compile("^http"))
    assert visitor.barriers() == []

    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    for key in "Enter", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(top[0]["title"])


def test_a_replay_has_breaking_news_and_blind_spots(visitor, report):
    visitor.api.publish(
        report("vote", "Left Post", "2014-03-10T08:00Z", stance=-1),
        report("vote", "Right Mail", "2014-03-10T08:10Z", stance=2),
        report("fire", "Left Post", "2014-03-11T09:00Z", stance=-1),
        report("fire", "Mid Wire", "2014-03-11T09:30Z", stance=0),
        report("cheese", "Mid Wire", "2014-03-11T10:00Z", stance=0),
    )
    page = visitor.open("/")

    expect(page.locator(".dateline")).to_contain_text("Tuesday 11 March 2014")
    breaking = page.get_by_role("region", name="Breaking").get_by_role("listitem")
    expect(breaking).to_have_text([re.compile("Selwick.*2 sources 11 Mar, 09:00", re.S)])
    blind = page.get_by_role("region", name="Blind spots").get_by_role("listitem")
    expect(blind).to_have_text([re.compile("No report from the right.*Selwick", re.S)])
    vote = page.locator("article", has_text="Eskdene").locator(".coverage")
    expect(vote).to_contain_text("1 left 1 right")
    assert [bar.get_attribute("width") for bar in vote.locator("rect").all()] == ["50.0%"] * 2
    assert visitor.barriers() == []


def test_a_quiet_desk_lists_its_latest_events_and_calls_none_breaking(reader, report):
    reader.publish(
        report("vote", "A", "2014-03-10T08:00Z"),
        report("vote", "B", "2014-03-10T08:10Z"),
        report("cheese", "A", "2014-03-12T10:00Z"),
    )
    html = reader.get("/").text
    assert ">Latest</h2>" in html and "Breaking" not in html and "Blind spots" not in html


def test_todays_news_is_dated_by_its_age(reader, report):
    reader.publish(report("vote", "A", None))
    assert re.search(r">(just now|\d min ago)</time>", reader.get("/").text)


def test_paging_reaches_every_story_once(reader, harbour):
    # A year apart, nothing links.
    dated = (
        item | {"published": f"{2000 + at}-01-01T00:00Z", "repost_of": None}
        for at, item in enumerate(harbour[:25])
    )
    reader.publish(*dated)
    first = reader.get("/").text
    second = reader.get(re.search('rel="next" href="(.*?)"', first)[1].replace("&amp;", "&")).text
    assert headlines(second) and 'rel="next"' not in second
    assert headlines(first + second) == [story["id"] for story in reader.every("/v1/stories")]


def test_a_watchlist_narrows_the_front_page(reader, report):
    reader.publish(report("vote", "A"), report("fire", "A"))
    reader.post("/v1/watchlists", json={"name": "fires", "query": "blaze"}).raise_for_status()
    html = wait_for(
        lambda: (text := reader.get("/?watchlist=fires").text).count("Selwick") and text
    )
    assert "Eskdene" not in html


def test_an_empty_desk_says_what_to_do_and_leads_to_the_others(visitor, reader, report):
    reader.publish(report("vote", "A"))
    page = visitor.open("/")
    expect(page.locator(".empty")).to_contain_text("newsweave run --feeds starter")
    assert visitor.barriers() == []

    page.locator(".masthead summary").click()
    page.locator(".masthead").get_by_role("link", name=reader.desk, exact=True).click()
    page.locator(".lead h2 a").click()
    page.get_by_role("link", name="Front page").click()
    expect(page.locator(".lead")).to_contain_text("Eskdene")


def test_a_browser_is_told_of_failures_with_a_page(visitor):
    for path, parameters, status, words in (
        ("/stories/nothing", {}, 404, "has no story with the id nothing"),
        ("/nowhere", {}, 404, "There is nothing here"),
        ("/", {"cursor": "<b>"}, 400, "The cursor is not one"),
        ("/stories/s", {"show": "<b>"}, 422, "That did not work"),
    ):
        assert visitor.page.goto(visitor.address(path, **parameters)).status == status
        expect(visitor.page.locator("main")).to_contain_text(words)
    assert visitor.barriers() == []
    reply = visitor.api.get("/v1/stories/nothing", headers={"Accept": "text/html"})
    assert reply.json()["status"] == 404
