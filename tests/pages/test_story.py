"""The pages of a story, an event and an item."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from newsweave.pages import volumes
from newsweave.pages.rendering import web_address
from newsweave.pages.story import EVENTS, ITEMS, KEY_EVENTS
from newsweave.store.outlines import Outlines


def story_of(api, item):
    return api.read(f"/v1/items/{item['id']}")["story"]


def follow(api, html, words):
    return api.get(unescape(re.search(f'href="([^"#]*)[^"]*">{words}', html)[1])).text


def test_a_story_sets_the_sides_together_and_folds_its_reprints(visitor, report):
    left = report(
        "fire", "Left Post", stance=-2, text="At least 12 people were killed in the fire."
    )
    right = report(
        "fire", "Right Mail", stance=1, text="The blaze at the terminal killed 20 people."
    )
    copy = left | {"id": "copy", "source": "Echo", "published": "2014-03-10T09:00Z"}
    visitor.api.publish(left, right, copy)
    page = visitor.open(f"/stories/{story_of(visitor.api, left)}")

    sides = page.locator(".sides > div")
    expect(sides).to_contain_text([left["title"], "No report.", right["title"]])
    assert len({side.bounding_box()["y"] for side in sides.all()}) == 1
    expect(page.locator(".dispute")).to_contain_text(
        re.compile("12.*Left Post.*20.*Right Mail", re.S)
    )
    expect(page.get_by_role("img", name="Items per 5 minutes")).to_be_visible()

    page.get_by_text("3 items from 2 sources").press("Enter")
    expect(page.locator(".item")).to_have_count(2)
    page.get_by_text("1 reprint").click()
    expect(page.locator(".reprints")).to_contain_text("Echo")
    for why in page.get_by_text("Why is this here?").all()[::-1]:
        why.click()
    expect(page.locator(".why")).to_have_count(3)
    expect(page.locator(".items")).to_contain_text("Joined with probability")
    expect(page.locator(".items")).to_contain_text(re.compile("Shares .*selwick"))
    assert visitor.barriers() == []

    page.locator(".entry h3 > a").click()
    expect(page.get_by_role("heading", name="Why it is in this story")).to_be_visible()
    assert visitor.barriers() == []
    expect(visitor.open("/items/copy").locator(".why")).to_contain_text("A reprint")
    assert visitor.barriers() == []


def test_text_and_addresses_from_items_run_nothing(visitor, report):
    attack = (
        "&lt;img src=x onerror=alert(1)&gt; \"'><svg/onload=alert(1)> {{ 7 * 7 }} \u202egnp.exe"
    )
    hostile = [
        report("fire", f"{attack} {at}", stance=at - 1, url=url, id=f"{attack}/../?#{at}")
        | {"title": f"Blaze at Port Selwick {attack} {'x' * 200}", "text": f"{attack} {at}"}
        for at, url in enumerate(("javascript:alert(1)", "data:text/html,x", 'http://a.example/"x'))
    ]
    assert visitor.api.publish(*hostile)["accepted"] == len(hostile)
    visitor.page.on("dialog", lambda dialog: visitor.faults.append(dialog.message))

    def check():
        assert "{{ 7 * 7 }}" in (text := page.locator("main").inner_text())
        assert "\u202e" not in text
        assert not page.locator("main img, main script, [onload], [onerror]").count()
        schemes = page.evaluate("[...document.links].map(link => link.protocol)")
        assert set(schemes) == {"http:"}

    page = visitor.open("/")
    check()
    page.locator(".lead h2 a").click()
    page.locator(".reports summary").first.click()
    page.locator(".item").first.wait_for()
    check()
    assert visitor.barriers() == []
    page.locator(".item-title a[href^='/items/']").last.click()
    page.wait_for_url("**/items/**")
    check()


@pytest.mark.parametrize(
    "url", ["javascript:a", " javascript:a", "data:,a", "//a", "http://a\nb", "vbscript:http://a"]
)
def test_only_web_addresses_become_links(url):
    assert web_address(url) is None


def test_a_long_story_gives_its_key_events_and_pages_through_the_rest(reader, report):
    items = [report("vote", f"Paper {at}", f"{1980 + at}-03-10T08:00Z") for at in range(EVENTS + 2)]
    big = report("vote", "Another", items[20]["published"])
    reader.publish(*items, big)
    story, *merged = (story_of(reader, item) for item in items)
    for other in merged:
        reader.post(f"/v1/stories/{other}/merge", json={"into": story}).raise_for_status()
    every = [event["id"] for event in reader.read(f"/v1/stories/{story}")["events"]]

    def events(html):
        return re.findall(r'<li id="event-(\w+)"', html)

    key = reader.get(f"/stories/{merged[0]}", follow_redirects=True)
    assert key.url.path == f"/stories/{story}"
    assert len(events(key.text)) == KEY_EVENTS
    assert {every[0], every[20], every[-1]} <= set(events(key.text))
    first = follow(reader, key.text, "All, oldest")
    assert events(first + follow(reader, first, "Later events")) == every
    last = follow(reader, key.text, "All, newest")
    assert events(last + follow(reader, last, "Earlier events")) == every[::-1]


def test_a_big_event_pages_through_its_reports_and_their_reprints(reader, report):
    items = [report("fire", f"Paper {at}") for at in range(ITEMS + 2)]
    late = {"published": "2014-03-10T09:00Z"}
    copies = [items[0] | late | {"id": f"c{at}", "source": f"Echo {at}"} for at in range(ITEMS + 2)]
    reader.publish(*items, *copies)
    event = reader.read("/v1/items/c0")["event"]

    first = reader.get(f"/events/{event}").text
    assert f"{len(copies)} reprints" in first
    listed = re.findall('data-item="(.*?)"', first + follow(reader, first, "Later reports"))
    assert sorted(listed) == sorted(item["id"] for item in items)
    first = reader.get(f"/items/{items[0]['id']}").text
    assert (
        len(set(re.findall(r"Echo \d+", first + follow(reader, first, "Later ones")))) == ITEMS + 2
    )


@pytest.mark.both_databases
def test_outlines_agree_with_the_items(desk, harbour):
    desk.feed(*(item | {"stance": at % 3 - 1} for at, item in enumerate(harbour)))
    items, stories = desk.items().values(), desk.front_page()
    with desk.views() as views:
        outlines = Outlines(views.connection, desk.desk)
        sides = {
            s["id"]: [bool(s["coverage"][x]["sources"]) for x in ("left", "right")] for s in stories
        }
        assert outlines.has_sides()
        assert outlines.one_sided(99, 99) == [id_ for id_, its in sides.items() if sum(its) == 1]
        assert {e.id for e in outlines.recent_events(0)} == {item["event"] for item in items}
        for story in stories:
            assert len(outlines.outlets(story["id"], 99, 99)) == story["sources"]
            assert sum(row.reports for row in outlines.outlets(story["id"], 99, 1)) <= 1
            if chart := volumes.chart(outlines, story):
                assert sum(chart["counts"]) == story["size"]
                assert sum(volumes.sparkline(outlines, story)) == story["size"]
            listed = []
            for event, _, _ in outlines.events_of(story["id"]):
                for _, (id_, _) in outlines.originals(event, 99, None):
                    copies = [row.id for _, row in outlines.reprints(event, id_, 99, None)]
                    assert len(copies) == outlines.count_reprints(event)[id_]
                    listed += [id_, *copies]
            assert sorted(listed) == sorted(i["id"] for i in items if i["story"] == story["id"])
