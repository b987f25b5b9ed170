import httpx2
import pytest

from newsweave.embedded import open_pipeline
from newsweave.pipeline import Counts
from newsweave.polling.delivery import MOST_PAGES
from newsweave.polling.feed import Feed
from newsweave.settings import Settings
from newsweave.store import feeds as saved

pytestmark = pytest.mark.anyio

TEASER = "A teaser."
PARAGRAPHS = [
    f"On day {day} the harbour crews cleared more of the wreckage from the northern quay, and the "
    "port authority said that ferries would run again once divers had inspected the piles."
    for day in range(1, 5)
]
TEXT = "\n".join(PARAGRAPHS)
PAGE = (
    "<html><head><script src='/script.js'></script></head><body><nav><a href='/'>Home</a></nav>"
    f"<article><img src='/photo.jpg'><p>{'</p><p>'.join(PARAGRAPHS)}</p></article></body></html>"
)
HTML = {"Content-Type": "text/html; charset=utf-8"}


@pytest.fixture
def counts(desk):
    """Sends the desk's records through the real pipeline, and notes what it made of them."""
    counts = []
    with open_pipeline(Settings(data=desk.store.directory), desk.store) as pipeline:

        async def process(records):
            counts.append(pipeline.process(records, "default"))

        desk.sink = process
        yield counts


def stored_text(desk):
    id_ = desk.records[0].id
    return saved.stored_items(desk.store, "default", [id_])[id_].text


async def texts(desk, site, *titles):
    async with desk.polling(Feed(site.feed(*titles), full_text=True)):
        await desk.outcome()
    return {record.title: record.text for record in desk.records}


async def test_only_the_page_and_robots_txt_are_fetched(desk, site):
    site.serve("/a", PAGE, headers=HTML)
    assert await texts(desk, site, "a") == {"a": TEXT}
    assert [path for path in site.paths if path != "/feed"] == ["/robots.txt", "/a"]
    assert desk.health[0]["full_texts"] == 1


async def test_the_teaser_is_a_repeat_of_the_full_text(desk, site, counts):
    site.serve("/a", PAGE, headers=HTML)
    await texts(desk, site, "a")
    saved.save(desk.store, "default", forgotten(desk))
    async with desk.polling(Feed(site.feed("a"))):
        await desk.polls(site)
    assert [record.text for record in desk.records] == [TEXT, TEASER]
    assert (sum(counts, Counts()), stored_text(desk)) == (Counts(taken=1, repeated=1), TEXT)


def forgotten(desk):
    """The feeds' states as a crash before their first save would leave them."""
    states = saved.load(desk.store, "default")
    return {name: {"health": state["health"]} for name, state in states.items()}


@pytest.mark.parametrize("still_opted_in", [True, False])
async def test_edits_and_restarts_keep_the_full_text_and_fetch_nothing_more(
    desk, site, counts, still_opted_in
):
    site.serve("/a", PAGE, headers=HTML)
    await texts(desk, site, "a")
    async with desk.polling(Feed(site.feed("a"), full_text=still_opted_in)):
        await desk.polls(site)
        assert sum(counts, Counts()) == Counts(taken=1)
        for title in ("a corrected", "a corrected again"):
            site.feed(title)
            await desk.polls(site)
    assert sum(counts, Counts()) == Counts(taken=1, edited=2)
    assert (stored_text(desk), len(site.asked("/a"))) == (TEXT, 1)


@pytest.mark.parametrize(("title", "edits"), [("a", 0), ("a corrected", 1)])
async def test_a_crash_before_the_state_is_saved_keeps_the_full_text(
    desk, site, counts, title, edits
):
    site.serve("/a", PAGE, headers=HTML)
    await texts(desk, site, "a")
    saved.save(desk.store, "default", forgotten(desk))
    async with desk.polling(Feed(site.feed(title), full_text=True)):
        await desk.polls(site)
    assert sum(counts, Counts()).edited == edits
    assert (stored_text(desk), len(site.asked("/a"))) == (TEXT, 1)


async def test_a_shortened_teaser_replaces_a_teaser(desk, site, counts):
    await texts(desk, site, "a")
    async with desk.polling(Feed(site.feed("a", teaser="Cut."), full_text=True)):
        await desk.polls(site)
    assert (stored_text(desk), len(site.asked("/a"))) == ("Cut.", 1)


async def test_a_page_is_fetched_once_for_two_feeds_and_a_failed_submit(desk, site):
    async def fail_once(_):
        desk.sink = None
        raise RuntimeError

    desk.sink = fail_once
    site.serve("/a", PAGE, headers=HTML)
    async with desk.polling(*(Feed(site.feed("a", path=p), full_text=True) for p in ("/1", "/2"))):
        await desk.until(lambda: len(desk.records) == 2)
    assert ([record.text for record in desk.records], len(site.asked("/a"))) == ([TEXT] * 2, 1)


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ({"status": 403}, "HTTP 403"),
        ({"body": PAGE, "headers": {"Content-Type": "application/pdf"}}, "not HTML"),
        ({"body": "<html><body></body></html>"}, "no more text"),
        ({"body": PAGE + " " * 5_000_000}, "larger than the limit"),
        ({"status": 301, "headers": {"Location": "/"}}, "front page"),
    ],
)
async def test_the_teaser_is_kept_when_the_page_fails(desk, site, page, problem):
    site.serve("/", PAGE, headers=HTML)
    site.serve("/a", **page)
    assert await texts(desk, site, "a") == {"a": TEASER}
    assert problem in desk.health[0]["last_page_error"]
    assert desk.health[0]["status"] == "ok"


async def test_a_site_that_says_too_many_is_left_alone(desk, site):
    site.serve("/a", status=429)
    assert await texts(desk, site, "c", "b", "a") == dict.fromkeys("abc", TEASER)
    assert set(site.paths) == {"/feed", "/robots.txt", "/a"}


async def test_only_the_newest_pages_of_a_backlog_are_fetched(desk, site):
    titles = [f"n{number}" for number in range(MOST_PAGES + 5)]
    assert len(await texts(desk, site, *titles)) == len(titles)
    assert {path[1:] for path in site.paths} - {"feed", "robots.txt"} == set(titles[:MOST_PAGES])


async def test_another_site_is_not_fetched_by_link_redirect_or_the_feed_s_say_so(desk, site, sites):
    other = sites()
    site.redirect("/a", other.serve("/a", PAGE, headers=HTML))
    claim = f"<link>{other.url}</link><item><title>b</title><link>{other.url}/b</link></item>"
    async with desk.polling(Feed(site.feed("a", channel=claim), full_text=True)):
        assert "not the feed's own site" in (await desk.outcome())["last_page_error"]
    assert ([record.text for record in desk.records], other.requests) == ([TEASER, ""], [])


async def test_the_list_can_name_the_feed_s_site(desk, site, sites):
    home = sites()
    entry = f"<item><title>a</title><link>{home.serve('/a', PAGE, headers=HTML)}</link></item>"
    async with desk.polling(Feed(site.feed(channel=entry), full_text=True, site=home.url)):
        await desk.outcome()
    assert desk.records[0].text == TEXT


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        ({"status": 404}, "ab"),
        ({"status": 403}, "ab"),
        ({"status": 429}, ""),
        ({"status": 503}, ""),
        ({"body": "\ufeffUser-agent: *\r\nDisallow: /a"}, "b"),
        ({"body": "User-agent: *\nDisallow: /\nAllow: /*b$"}, "b"),
        ({"body": "User-agent: *\nAllow: /\n\nUser-agent: newsweave\nDisallow: /b"}, "a"),
        ({"body": "#\n" * 255_000 + "User-agent: *\nDisallow: /a\n" + "#\n" * 255_000}, "b"),
        ({"status": 301, "headers": {"Location": "/rules.txt"}}, "a"),
    ],
)
async def test_robots_txt_is_obeyed(desk, site, robots, allowed):
    site.serve("/robots.txt", **robots)
    site.serve("/rules.txt", "User-agent: *\nDisallow: /b")
    for name in "ab":
        site.serve(f"/{name}", PAGE, headers=HTML)
    got = await texts(desk, site, "a", "b")
    assert got == {name: TEXT if name in allowed else TEASER for name in "ab"}
    assert [name for name in "ab" if site.asked(f"/{name}")] == list(allowed)
    assert len(site.asked("/robots.txt")) == 1


async def test_robots_txt_applies_after_a_redirect(desk, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /members")
    site.redirect("/a", site.serve("/members/a", PAGE, headers=HTML))
    assert await texts(desk, site, "a") == {"a": TEASER}
    assert not site.asked("/members/a")


async def test_a_crawl_delay_holds_back_the_next_page_but_no_other_feed(desk, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 30")
    slow = Feed(site.feed("b", "a", path="/slow"), full_text=True)
    async with desk.polling(slow, Feed(site.feed())):
        await desk.until(lambda: desk.records)
        await desk.polls(site)
    assert (desk.titles, site.asked("/b")) == (["a"], [])


async def test_a_public_feed_s_page_is_not_fetched_from_a_private_address(desk):
    asked = []

    def answer(request):
        asked.append(request.url.host)
        entry = "<item><title>a</title><link>https://www.news.example/a</link></item>"
        return httpx2.Response(200, text=f"<rss version='2.0'><channel>{entry}</channel></rss>")

    async def resolve(host):
        return ["10.0.0.1" if host.startswith("www.") else "93.184.216.34"]

    feed = Feed("https://feeds.news.example/rss", full_text=True)
    async with desk.polling(feed, transport=httpx2.MockTransport(answer), resolve=resolve):
        assert "private address" in (await desk.outcome())["last_page_error"]
    assert set(asked) == {"feeds.news.example"}
