import asyncio
import gzip
import tracemalloc
from contextlib import aclosing

import httpx2
import pytest
from httpx2 import URL

from newsweave.polling.lists import read_url
from newsweave.polling.reach import FetchError
from newsweave.polling.web import MOST_REDIRECTS, MOST_REQUESTS, Wanted, Web

pytestmark = pytest.mark.anyio

WANTED = Wanted("*/*", 100_000)
PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.1"


async def get(url, inside=True, **options):
    async with aclosing(Web(gap=0, **options)) as web:
        return await web.get(URL(url), WANTED, inside=inside)


async def resolve(host):
    return [PRIVATE if host.endswith(".lan.example") else PUBLIC]


def mocked(answer):
    """Options under which no name is looked up and no connection is made."""
    return {"transport": httpx2.MockTransport(answer), "resolve": resolve}


async def test_a_compressed_body_is_unpacked(site):
    url = site.serve("/", gzip.compress(b"news"), headers={"Content-Encoding": "gzip"})
    assert (await get(url)).body == b"news"


async def test_an_endless_body_is_refused(site):
    with pytest.raises(FetchError, match="larger than the limit of 100,000 bytes"):
        await get(site.serve("/", lambda: iter(lambda: b" " * 9000, None)))


async def test_a_compression_bomb_is_refused_in_bounded_memory(site):
    bomb = gzip.compress(bytes(10_000_000)) * 100
    await get(site.serve("/imports", "done before memory is counted"))
    tracemalloc.start()
    try:
        with pytest.raises(FetchError, match="larger than the limit"):
            await get(site.serve("/", bomb, headers={"Content-Encoding": "gzip"}))
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"Content-Encoding": "gzip, gzip"}, "compressed more than once"),
        ({"Content-Encoding": "gzip"}, "compression is damaged"),
        ({"Content-Length": "999"}, "cut off"),
    ],
)
async def test_a_damaged_answer_is_an_error(site, headers, problem):
    with pytest.raises(FetchError, match=problem):
        await get(site.serve("/", "not packed", headers=headers))


async def test_a_server_that_drips_runs_out_of_time(site):
    with pytest.raises(FetchError, match=r"no whole answer within 0\.2 seconds"):
        await get(site.drip("/"), seconds=0.2)


async def test_redirects_are_bounded(site):
    with pytest.raises(FetchError, match="redirected more than 5 times"):
        await get(site.redirect("/", "/"))
    assert len(site.requests) == MOST_REDIRECTS + 1


async def test_a_redirect_out_of_http_is_not_followed():
    moved = httpx2.Response(302, headers={"Location": "ftp://news.example/feed"})
    with pytest.raises(FetchError, match="not HTTP or HTTPS"):
        await get("https://news.example/", **mocked(lambda _: moved))


async def test_a_password_does_not_follow_a_redirect_to_another_server(site, sites):
    other = sites()
    await get(site.redirect("/", other.serve("/")).replace("//", "//ada:secret@"))
    assert site.asked("/")[0]["Authorization"]
    assert other.asked("/")[0]["Authorization"] is None


@pytest.mark.parametrize(
    ("hosts", "reached"),
    [
        (["a.example", "b.example"], 2),
        (["a.lan.example", "b.lan.example", "c.example"], 3),
        (["a.example", "b.lan.example"], 1),
        (["a.lan.example", "b.example", "c.lan.example"], 2),
    ],
)
async def test_no_redirect_leads_from_a_public_address_to_a_private_one(hosts, reached):
    asked = []

    def answer(request):
        asked.append(request.url.host)
        if len(asked) == len(hosts):
            return httpx2.Response(200)
        return httpx2.Response(302, headers={"Location": f"http://{hosts[len(asked)]}/"})

    if reached == len(hosts):
        await get(f"http://{hosts[0]}/", **mocked(answer))
    else:
        with pytest.raises(FetchError, match="private address"):
            await get(f"http://{hosts[0]}/", **mocked(answer))
    assert asked == hosts[:reached]


async def test_a_name_that_turns_private_on_connecting_is_sent_nothing():
    happened = []

    class Stream:
        def get_extra_info(self, _):
            return PRIVATE, 80

        async def aclose(self):
            happened.append("closed")

    async def connect(request):
        trace = request.extensions["trace"]
        await trace("connection.connect_tcp.started", {"host": request.url.host})
        await trace("connection.connect_tcp.complete", {"return_value": Stream()})
        happened.append("sent")

    with pytest.raises(FetchError, match="private address"):
        await get("http://news.example/", inside=False, **mocked(connect))
    assert happened == ["closed"]


async def test_a_real_connection_s_address_counts_over_the_look_up(site):
    assert (await get(site.serve("/"), resolve=resolve)).inside


async def test_the_operator_s_proxy_is_used_and_does_not_make_a_feed_private(site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    site.serve("http://news.invalid/feed", "news")
    answer = await get("http://news.invalid/feed", resolve=resolve)
    assert (answer.body, answer.inside) == (b"news", False)


@pytest.mark.parametrize(("host", "public_only"), [("a.example", True), ("a.lan.example", False)])
async def test_a_list_on_the_internet_may_name_only_public_feeds(host, public_only):
    opml = '<opml><body><outline xmlUrl="http://b.lan.example/feed"/></body></opml>'
    async with aclosing(Web(**mocked(lambda _: httpx2.Response(200, text=opml)))) as web:
        (feed,) = await read_url(f"https://{host}/list", web)
    assert feed.public_only == public_only


@pytest.mark.parametrize(("hosts", "started"), [(1, 1), (MOST_REQUESTS + 8, MOST_REQUESTS)])
async def test_requests_are_spaced_on_one_host_and_bounded_over_all(hosts, started):
    asked = []

    async def hang(request):
        asked.append(request)
        await asyncio.Event().wait()

    async with aclosing(Web(gap=600, **mocked(hang))) as web:
        urls = [URL(f"http://{number}.example/") for number in range(hosts)] * 2
        tasks = [asyncio.create_task(web.get(url, WANTED, inside=True)) for url in urls]
        for _ in range(100):
            await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
    assert len(asked) == started
