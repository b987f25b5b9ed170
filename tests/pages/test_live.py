"""Pages follow the news, and leave the reader alone."""

import pytest
from playwright.sync_api import expect
from site_fixtures import wait_for

HURRY = """const wait = setTimeout;
window.setTimeout = (then, ms, ...more) => wait(then, ms < 9000 ? ms / 10 : 1e9, ...more);"""


@pytest.fixture(autouse=True)
def hurried(visitor):
    """The rests between refreshes take a tenth of the time, and only an update causes one."""
    visitor.page.context.add_init_script(HURRY)


def test_the_first_story_appears_by_itself_and_a_forgotten_one_goes(visitor, report):
    page, item = visitor.open("/"), report("fire", "A")
    visitor.api.publish(item)
    expect(page.locator(".lead")).to_contain_text("Selwick")

    page.locator(".lead h2 a").click()
    expect(page.locator("h1")).to_contain_text("Selwick")
    visitor.api.delete(f"/v1/items/{item['id']}").raise_for_status()
    expect(page.locator("h1")).to_have_text("There is nothing here")


def test_a_refresh_keeps_the_focus_the_place_and_what_is_unfolded(visitor, report):
    first, *more = (report("fire", name, stance=at % 3 - 1) for at, name in enumerate("ABCDEFGHIJ"))
    visitor.api.publish(first, *(item | {"stance": None} for item in more[:-1]))
    visitor.page.set_viewport_size({"width": 390, "height": 400})
    page = visitor.open(f"/stories/{visitor.api.read('/v1/stories')['results'][0]['id']}")
    page.locator(".reports > summary").click()
    why = page.locator(".item").nth(3).get_by_text("Why is this here?")
    why.press("Enter")
    expect(page.locator(".why")).to_have_count(1)
    place = why.bounding_box()["y"]

    # A second rated source puts the sides' headlines above the reader.
    visitor.api.publish(more[-1])
    expect(page.locator(".item")).to_have_count(10)
    expect(page.locator(".sides")).to_be_attached()
    expect(why).to_be_focused()
    expect(page.locator(".why")).to_be_visible()
    assert why.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_morphing_keeps_typed_text_in_a_part_that_moves(visitor):
    page = visitor.open("/sign-in")
    fields = {name: f'<p id="{name}"><input name="{name}" value="old"></p>' for name in "abc"}
    page.set_content(f"<div id=old>{''.join(fields.values())}</div>")
    page.locator("[name=c]").fill("typed")
    fresh = f"<div id=old>{fields['c']}<b>new</b>{fields['a']}</div>"
    page.evaluate(
        """async html => (await import("/static/morph.js")).morph(
            document.getElementById("old"),
            new DOMParser().parseFromString(html, "text/html").getElementById("old"))""",
        fresh,
    )
    page.keyboard.type(" on")
    expect(page.locator("[name=c]")).to_have_value("typed on")
    assert page.locator("#old").evaluate("element => element.outerHTML") == fresh.replace(
        "=old", '="old"'
    )


def test_a_paused_page_holds_no_stream_and_catches_up(visitor, report):
    page = visitor.open("/")
    wait_for(lambda: visitor.api.metric("newsweave_subscribers") == 1)
    page.get_by_role("button", name="Live").click()
    wait_for(lambda: visitor.api.metric("newsweave_subscribers") == 0)
    visitor.api.publish(report("fire", "A"))
    expect(page.locator(".empty")).to_be_visible()
    page.get_by_role("button", name="Paused").click()
    expect(page.locator(".lead")).to_contain_text("Selwick")


def test_more_tabs_than_connections_all_stay_live(visitor, report):
    tabs = [visitor.page.context.new_page() for _ in range(7)]
    for tab in tabs:
        tab.goto(visitor.address("/"))
    visitor.api.publish(report("fire", "A"))
    for tab in tabs:
        expect(tab.locator(".lead")).to_contain_text("Selwick")
