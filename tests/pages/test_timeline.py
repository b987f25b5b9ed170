from playwright.sync_api import expect

QUERY = '"Port Selwick" NOT <img>'


def test_a_timeline_is_made_exported_followed_and_unfollowed(visitor, harbour):
    visitor.api.publish(*harbour)
    page = visitor.open("/timeline")
    page.get_by_label("Topic", exact=True).fill(QUERY)
    page.keyboard.press("Enter")
    wanted = visitor.api.read("/v1/timeline", query=QUERY)["entries"]
    expect(page.locator(".milestones li")).to_have_count(len(wanted))
    expect(page.locator(".milestones li").first).to_contain_text(wanted[0]["sentences"][0]["text"])
    page.get_by_text("Export").click()
    assert visitor.barriers() == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert download.value.path().read_text().count("\n## ") == len(wanted) > 1

    page.get_by_role("button", name="Follow").click()
    expect(page.locator("h1")).to_have_text(QUERY)
    assert visitor.barriers() == []
    title = "Port Selwick reopens its terminal a month after the warehouse fire"
    visitor.api.publish({"title": title, "published": "2025-03-20", "source": "Wire"})
    expect(page.locator(".milestones")).to_contain_text(title)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Unfollow").click()
    expect(page.get_by_text("How did it unfold?")).to_be_visible()
    assert visitor.api.read("/v1/topics")["results"] == []


def test_a_timeline_shows_that_it_is_waiting_and_can_be_tried_again(visitor):
    held = []
    visitor.page.route("**/*part=1*", lambda route: held.append(route), times=1)
    with visitor.page.expect_request("**/*part=1*"):
        page = visitor.open("/timeline", q="pier")
    expect(page.locator(".waiting")).to_be_visible()
    held[0].abort()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("No item matches pier.")).to_be_visible()

    visitor.open("/timeline", q="pier", to="2020-01-01", **{"from": "2021-01-01"})
    expect(page.get_by_role("alert")).to_contain_text("is later than")
