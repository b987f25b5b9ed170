from pathlib import Path

from playwright.sync_api import expect

LOG = Path(__file__).parents[1] / "fixtures/queries/english.txt"
NAME = '<b>Wild & "free"? #1 100%'


def sighting(animal, source, day):
    title = f"Rare {animal} is seen by {source} on day {day}"
    return {"title": title, "source": source, "published": f"2025-03-{day:02}T10:00:00Z"}


def test_a_watchlist_is_started_counted_grown_and_removed(visitor):
    api = visitor.api
    api.publish(sighting("otter", "Post", 1), sighting("heron", "Post", 20))
    api.publish(sighting("lynx", "Wire", 21))
    api.post("/v1/queries", content=LOG.read_bytes()).raise_for_status()
    page = visitor.open("/watchlists")
    page.get_by_label("Name").fill(NAME)
    page.get_by_role("button", name="Start watching").click()
    expect(page.get_by_role("alert")).to_have_text("A watchlist needs a query or some terms.")
    page.get_by_label("Terms").fill("otter\n\nheron\n")
    page.get_by_role("button", name="Start watching").click()
    expect(page.locator("h1")).to_have_text(NAME)
    outlets = page.locator("#outlets tbody tr")
    expect(outlets).to_have_text(["Post 2"])

    page.get_by_label("Reject gecko").click()
    expect(page.get_by_text("1 rejected term")).to_be_visible()
    page.get_by_label("Accept lynx").click()
    expect(outlets).to_have_text(["Post 2", "Wire 1"])
    assert visitor.barriers() == []
    page.get_by_label("Remove heron").click()
    page.get_by_label("Another term").fill("pine marten")
    page.keyboard.press("Enter")
    expect(page.locator("[id^=term-] bdi")).to_have_text(["otter", "lynx", "pine marten"])

    page.get_by_role("link", name="7 days").click()
    expect(outlets).to_have_text(["Wire 1"])
    page.get_by_role("link", name="Mentions", exact=True).click()
    expect(page.locator("#found .item")).to_have_count(2)
    page.get_by_role("link", name="Timeline", exact=True).click()
    expect(page.locator("#timeline h2")).to_have_text(NAME)

    visitor.open("/watchlists")
    expect(page.locator(".card")).to_contain_text("2 mentions")
    assert visitor.barriers() == []
    page.get_by_role("link", name=NAME).click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("No watchlists yet")).to_be_visible()


def test_a_watchlist_with_nothing_to_grow_from_still_has_its_pages(open_site):
    api = open_site.client("negative watchlist")
    api.post("/v1/watchlists", json={"name": "rest", "query": "NOT pier"}).raise_for_status()
    assert "None yet" in api.get("/watchlists/rest", params={"part": 1}).text
    assert "Nothing to propose" in api.get("/watchlists/rest/proposals").text
    assert api.get("/watchlists/other").status_code == 404


def test_one_who_may_only_read_gets_no_controls_proposals_or_rejects(locked_site):
    reader, editor = (locked_site.client("rights", locked_site.tokens[r]) for r in ("read", "edit"))
    editor.publish({"title": "Pier is shut"}, {"secret": "hush"})
    editor.post("/v1/watchlists", json={"name": "piers", "terms": ["pier"]})
    topic = editor.post("/v1/topics", json={"keywords": ["pier"]}).json()["id"]
    for path, only_for_editors in {
        "/watchlists": "Start watching",
        "/watchlists/piers": "data-method",
        "/timeline?q=shut&part=1": "data-method",
        f"/topics/{topic}": "data-method",
        "/status": "hush",
    }.items():
        assert only_for_editors in editor.get(path).text
        assert only_for_editors not in reader.get(path).raise_for_status().text
    assert reader.get("/watchlists/piers/proposals").status_code == 403
