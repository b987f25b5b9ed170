from playwright.sync_api import expect

from newsweave.pages.for_you import COOKIE, reader_of


def shown(page):
    expect(page.locator(".feed")).to_be_visible()
    return [entry.get_attribute("data-item") for entry in page.locator(".feed .item").all()]


def feed(api, reader):
    return [entry["id"] for entry in api.read(f"/v1/readers/{reader}/feed")["results"]]


def reader_in(page):
    [secret] = [each["value"] for each in page.context.cookies() if each["name"] == COOKIE]
    return reader_of(secret)


def test_a_read_token_teaches_only_its_own_feed_until_forgotten(stranger, harbour, eventually):
    api = stranger.api
    api.publish(*harbour)
    fresh = feed(api, "someone else")
    stranger.sign_in("read")
    page = stranger.open("/for-you")
    assert shown(page) == fresh
    page.locator(".feed .item").nth(2).get_by_text("Whole story").click()
    page.wait_for_url("**/stories/**")

    eventually(lambda: stranger.open("/for-you").get_by_text("You have opened 1 item").count())
    theirs = shown(page)
    assert fresh[2] not in theirs and theirs[0] != fresh[0]
    assert feed(api, "someone else") == fresh
    assert stranger.barriers() == []

    before = reader_in(page)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget me").click()
    expect(page.get_by_text("You are forgotten")).to_be_visible()
    assert shown(page) == feed(api, before) == fresh
    assert reader_in(page) != before


def test_entries_that_were_in_view_are_passed_over_when_the_reader_leaves(
    visitor, harbour, eventually
):
    visitor.api.publish(*harbour)
    visitor.page.clock.install()
    page = visitor.open("/for-you")
    first = shown(page)
    # What is in view is noted only once a frame has been drawn.
    page.evaluate(
        """() => new Promise(drawn => new IntersectionObserver(drawn).observe(document.body))"""
    )
    page.clock.fast_forward(2000)
    reader = reader_in(page)
    visitor.open("/status")
    assert eventually(lambda: feed(visitor.api, reader) != first)


def test_a_cookie_cannot_name_another_reader(locked_site):
    reader, editor = (locked_site.client("own", locked_site.tokens[r]) for r in ("read", "edit"))
    editor.publish({"id": "a", "title": "Harbour bridge is closed after a storm"})
    victim = "0" * 32
    editor.post("/v1/clicks", json={"reader": victim, "clicked": ["a"]}).raise_for_status()
    assert reader.post("/for-you/clicks", json={"clicked": ["a"]}).status_code == 400

    cookie = {"cookie": f"{COOKIE}={victim}"}
    assert "You have opened" not in reader.get("/for-you", headers=cookie).text
    reader.post("/for-you/clicks", json={"clicked": ["no such item"]}, headers=cookie)
    assert "You have opened" not in reader.get("/for-you", headers=cookie).text
    reader.delete("/for-you", headers=cookie).raise_for_status()
    assert feed(editor, victim) == []
    assert reader.get(f"/v1/readers/{reader_of(victim)}/feed").status_code == 403
    assert locked_site.client("own").get("/for-you", headers=cookie).status_code == 401
