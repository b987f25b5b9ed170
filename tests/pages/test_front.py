from playwright.sync_api import expect


def test_the_front_page_leads_to_its_stories(visitor, harbour):
    visitor.api.publish(*harbour)
    page = visitor.open("/")
    assert visitor.barriers() == []
    top = visitor.api.read("/v1/stories")["results"][0]
    page.get_by_role("link", name=top["title"]).first.click()
    expect(page.locator("h1")).to_have_text(top["title"])


def test_sign(stranger):
    stranger.sign_in("read")
