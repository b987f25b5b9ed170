"""With tokens on, the pages ask for one."""

import time

import httpx2
import pytest
from playwright.sync_api import expect
from server_fixtures import TOKENS

from newsweave.api.tokens import COOKIE, session

EDITORS = "/watchlists/w/proposals", "/editing/choices?level=story"


@pytest.fixture
def client(locked_site):
    with httpx2.Client(base_url=locked_site.url, trust_env=False) as client:
        yield client


def signed(right, seconds=60):
    return {"Cookie": f"{COOKIE}={session(TOKENS[right], int(time.time()) + seconds)}"}


def test_a_link_asks_for_a_token_and_then_opens(stranger, report):
    stranger.api.publish(report("fire", "A"))
    story = stranger.api.read("/v1/stories")["results"][0]["id"]
    page = stranger.open(f"/stories/{story}")
    assert "Selwick" not in page.content()

    for token, refusal in ("wrong", "not a token"), (TOKENS["publish"], "may not read"):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    assert stranger.barriers() == []
    page.get_by_label("Token").fill(TOKENS["read"])
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Selwick")

    [cookie] = page.context.cookies()
    assert cookie["httpOnly"] and cookie["sameSite"] == "Lax"
    assert TOKENS["read"] not in cookie["value"] + page.url + page.content()
    stranger.api.publish(report("fire", "B"))
    expect(page.locator("#account")).to_contain_text("2 sources")

    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.context.cookies() == []


def test_every_page_needs_a_token(client):
    paths = "/", "/search", "/timeline", "/watchlists", "/for-you", "/status"
    paths += "/stories/s", "/events/e", "/items/i", "/topics/t", "/watchlists/w"
    for path in (*paths, *EDITORS):
        reply = client.get(path, headers={"Accept": "text/html"})
        assert reply.status_code == 401 and 'name="token"' in reply.text
        assert client.get(path, headers=signed("publish")).status_code == 403
        assert (client.get(path, headers=signed("read")).status_code == 403) == (path in EDITORS)


def test_only_a_read_token_in_an_address_signs_in(client):
    as_browser = {"Accept": "text/html"}
    assert client.get("/", params={"token": TOKENS["edit"]}, headers=as_browser).status_code == 403
    assert client.get("/").status_code == 401
    assert TOKENS["read"] not in client.get("/", params={"token": TOKENS["read"]}).text
    assert client.get("/").status_code == 200


def test_a_session_has_the_rights_of_its_token(client, locked_site):
    own = {"Origin": locked_site.url}
    assert client.get("/v1/stories", headers=signed("read")).status_code == 200
    assert client.delete("/v1/readers/r", headers=signed("read") | own).status_code == 403
    assert client.delete("/v1/readers/r", headers=signed("edit") | own).status_code == 204


def test_a_session_writes_only_from_the_servers_own_pages(client):
    assert client.delete("/v1/readers/r", headers=signed("edit")).status_code == 401
    for origin, status in ("null", 403), ("http://localhost:1", 403), ("https://app.example", 401):
        headers = signed("edit") | {"Origin": origin}
        assert client.delete("/v1/readers/r", headers=headers).status_code == status
    form = {"token": TOKENS["edit"]}
    assert client.post("/sign-in", data=form, headers={"Origin": "null"}).status_code == 403


def test_another_local_page_can_do_nothing_with_an_editors_session(stranger, site, report):
    stranger.api.publish(report("fire", "A"))
    [story] = stranger.api.read("/v1/stories")["results"]
    stranger.sign_in("edit")
    rename, leave = stranger.address(f"/v1/stories/{story['id']}"), stranger.address("/sign-out")
    site.pages["/"] = f'<!doctype html><form method="post" action="{leave}"><button>Go</button>'
    site.pages["/favicon.ico"] = ""
    (page := stranger.page).goto(site.url)
    attempts = """url => Promise.allSettled([{}, {method: "PATCH", body: '{"headline": "Mine"}'}]
        .map(request => fetch(url, {...request, credentials: "include"})))"""
    assert [each["status"] for each in page.evaluate(attempts, rename)] == ["rejected"] * 2
    page.get_by_role("button").click()
    expect(page.locator("main")).to_contain_text("origin is not in the setting allowed_origins")
    stranger.faults.clear()
    expect(stranger.open("/").locator(".lead h2")).to_have_text(story["headline"])


def test_a_stale_or_made_up_session_is_none(client):
    later, _, seal = session(TOKENS["read"], int(time.time()) + 60).partition(".")
    made_up = (
        f"{int(later) + 1}.{seal}",
        TOKENS["read"],
        session("a-removed-token", later),
        "9" * 5000,
    )
    for headers in (signed("read", -1), *({"Cookie": f"{COOKIE}={each}"} for each in made_up)):
        assert client.get("/", headers=headers).status_code == 401


@pytest.mark.parametrize(
    "to", ["https://a.example", "//a.example", "/\\a.example", "/\t/a.example", "/\r\nA: b", ""]
)
def test_signing_in_leads_to_no_other_site(client, to):
    reply = client.post("/sign-in", data={"token": TOKENS["read"], "to": to})
    assert reply.headers["location"] == "/"


def test_the_cookie_is_kept_to_https_where_the_page_is(client, locked_site):
    origin = {"Origin": locked_site.url.replace("http", "https")}
    reply = client.post("/sign-in", data={"token": TOKENS["read"]}, headers=origin)
    assert "Secure" in reply.headers["set-cookie"]
