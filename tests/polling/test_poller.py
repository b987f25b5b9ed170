import asyncio
import base64
import logging
import re
from contextlib import closing
from datetime import datetime

import pytest

from newsweave.errors import InputError, StoreError
from newsweave.polling.feed import Feed
from newsweave.polling.poller import health
from newsweave.reading.parsers import Parsers
from newsweave.records import Reject
from newsweave.store import feeds as saved
from newsweave.store.database import Store

pytestmark = pytest.mark.anyio

MODIFIED = "Mon, 10 Mar 2014 08:00:00 GMT"


def waits(report):
    last, next_ = (datetime.fromisoformat(report[name]) for name in ("last_poll", "next_poll"))
    return (next_ - last).total_seconds()


async def test_only_new_and_edited_entries_are_submitted(desk, site):
    async with desk.polling(Feed(site.feed("b", "a"))):
        await desk.polls(site)
        site.feed("c", "b edited", "a")
        await desk.polls(site)
        site.feed("c")
        await desk.polls(site)
        site.feed("a", "c")
        await desk.polls(site)
    assert desk.titles == ["a", "b", "b edited", "c"]
    assert desk.records[0].url == site.url + "/a"
    assert site.asked("/feed")[0]["User-Agent"].startswith("Newsweave/")
    assert set(site.paths) == {"/feed"}


@pytest.mark.parametrize(
    ("validator", "value", "condition"),
    [("ETag", 'W/"1"', "If-None-Match"), ("Last-Modified", MODIFIED, "If-Modified-Since")],
)
async def test_requests_are_conditional_across_a_restart(desk, site, validator, value, condition):
    feed = Feed(site.feed("a", headers={validator: value}))
    for _ in range(2):
        async with desk.polling(feed):
            await desk.polls(site)
    first, *later = (headers[condition] for headers in site.asked("/feed"))
    assert (first, set(later), desk.titles) == (None, {value}, ["a"])
    (report,) = desk.health
    assert (report["status"], report["last_status"], report["entries"]) == ("ok", 304, 1)


async def test_seen_entries_are_remembered_across_a_restart(desk, site):
    for titles in (["a"], ["b", "a"]):
        async with desk.polling(Feed(site.feed(*titles))):
            await desk.polls(site)
    assert desk.titles == ["a", "b"]


async def test_an_etag_that_cannot_be_sent_back_does_not_break_the_feed(desk, site):
    async with desk.polling(Feed(site.feed("a", headers={"ETag": '"é"'}))):
        await desk.polls(site)
        await desk.polls(site)
    assert desk.health[0]["last_error"] is None


async def test_entries_that_could_not_be_stored_come_again(desk, site):
    async def full(_):
        raise StoreError("the disk is full")

    desk.sink = full
    async with desk.polling(Feed(site.feed("a", headers={"ETag": '"1"'}))):
        assert "the disk is full" in (await desk.outcome())["last_error"]
        desk.sink = None
        await desk.polls(site)
    assert (desk.titles, desk.health[0]["failures"]) == (["a"], 0)


async def test_a_stop_before_entries_are_durable_loses_none(desk, site):
    entered = asyncio.Event()

    async def busy(_):
        entered.set()
        await asyncio.Event().wait()

    feed, desk.sink = Feed(site.feed("a", headers={"ETag": '"1"'})), busy
    async with desk.polling(feed):
        await entered.wait()
    desk.sink = None
    async with desk.polling(feed):
        await desk.polls(site)
    assert desk.titles == ["a"]


async def test_retry_after_holds_across_a_restart(desk, site):
    limited = Feed(site.serve("/limited", status=429, headers={"Retry-After": "7200"}))
    async with desk.polling(limited):
        report = await desk.outcome()
    async with desk.polling(limited, Feed(site.feed("a"))):
        await desk.polls(site)
    assert (report["status"], report["last_error"]) == ("failing", "HTTP 429 Too Many Requests")
    assert 7200 <= waits(report) <= 7921
    assert len(site.asked("/limited")) == 1


async def test_a_new_password_is_tried_at_once_and_keeps_the_feed_s_identity(desk, site):
    url = site.serve("/feed", status=401).replace("//", "//ada:old@")
    async with desk.polling(Feed(url), interval=600):
        before = await desk.outcome()
    site.feed("a")
    async with desk.polling(Feed(url.replace("old", "new")), interval=600):
        await desk.until(lambda: desk.records)
    assert 1200 <= waits(before) <= 1321
    assert desk.records[0].id == before["id"] + ":a"


@pytest.mark.parametrize(
    "hint", [{"headers": {"Cache-Control": "public, max-age=900"}}, {"channel": "<ttl>15</ttl>"}]
)
async def test_a_feed_that_says_it_is_fresh_is_left_alone(desk, site, hint):
    async with desk.polling(Feed(site.feed("a", **hint))):
        assert 900 <= waits(await desk.outcome()) <= 991


async def test_bad_feeds_hold_up_no_other(desk, site, sites):
    bad = [site.drip("/drip"), site.serve("/junk", b"\x00\xff"), site.serve("/down", status=500)]
    crowded = sites()
    bad += [crowded.drip(f"/{number}") for number in range(40)]
    async with desk.polling(*map(Feed, [*bad, site.feed("a")]), seconds=600):
        await desk.polls(site)
    assert (desk.titles, len(crowded.requests)) == (["a"], 2)


async def test_markup_that_stalls_the_parser_holds_up_no_other_feed(desk, site, sites):
    other, desk.parsers = sites(), None
    stalling = Feed(other.serve("/feed", "<?xml " + "encoding='" * 20_000))
    async with desk.polling(stalling, Feed(site.feed("a"))):
        await desk.until(lambda: other.requests)
        site.feed("b")
        await desk.until(lambda: "b" in desk.titles)
    assert len(other.requests) == 1


async def test_a_parser_that_fails_or_runs_out_of_time_is_replaced():
    with closing(Parsers(seconds=0.2)) as parsers:
        with pytest.raises(InputError, match=r"took over 0\.2 seconds"):
            await parsers.run(re.match, "(a+)+b", "a" * 100)
        with pytest.raises(InputError, match="failed with ValueError"):
            await parsers.run(int, "one")
        assert await parsers.run(int, "1") == 1


@pytest.mark.parametrize(
    ("body", "headers", "error"),
    [
        ("<html><p>Sign in</p></html>", {"Content-Type": "text/html"}, "a web page, not a feed"),
        ("<opml><body><outline/></body></opml>", {}, "a list of feeds"),
        ("", {}, "not an RSS or Atom feed"),
    ],
)
async def test_what_is_not_a_feed_shows_in_health_and_is_no_reject(
    desk, site, body, headers, error
):
    async with desk.polling(Feed(site.serve("/feed", body, headers=headers))):
        assert error in (await desk.outcome())["last_error"]
    assert desk.records == []


async def test_a_cut_off_feed_gives_its_whole_entries_and_is_fetched_again(desk, site):
    url = site.feed("a", "b", headers={"ETag": '"1"'})
    _, headers, whole = site.routes["/feed"]
    site.serve("/feed", whole[: whole.rindex("teaser")], headers=headers)
    async with desk.polling(Feed(url)):
        assert "cut off" in (await desk.outcome())["last_error"]
        assert desk.titles == ["a"]
        site.serve("/feed", whole, headers=headers)
        await desk.polls(site)
    assert (desk.titles, desk.health[0]["status"]) == (["a", "b"], "ok")


async def test_a_bad_entry_is_rejected_once(desk, site):
    bad = "<item><guid>empty</guid></item>"
    async with desk.polling(Feed(site.feed("a", channel=bad))):
        await desk.polls(site)
        site.feed("a", channel="<item><title>b</title></item>" + bad)
        await desk.polls(site)
    assert [type(record) for record in desk.records].count(Reject) == 1


async def test_credentials_are_sent_and_shown_nowhere(desk, site, caplog):
    caplog.set_level(logging.DEBUG)
    path = "/private/SECRET0123456789abc/feed?key=SECRET"
    entries = "<item><link>#1</link></item><item><title>b</title><link>b</link></item>"
    site.feed("a", path=path + "&moved", channel=entries)
    url = site.redirect(path, site.url + path + "&moved").replace("//", "//SECRET:SECRET@")
    async with desk.polling(Feed(url)):
        await desk.polls(site, path)
        site.serve(path, status=500)
        await desk.until(lambda: desk.health[0]["failures"])
    sent = site.asked(path + "&moved")[0]["Authorization"]
    assert sent == "Basic " + base64.b64encode(b"SECRET:SECRET").decode()
    assert desk.health[0]["url"] == site.url + "/private/***/feed?***"
    assert len(desk.records) == 3
    assert "HTTP 500" in caplog.text
    assert "SECRET" not in f"{desk.records}{saved.load(desk.store, 'default')}{caplog.text}"


async def test_health_is_read_from_the_store_and_lists_only_the_current_feeds(desk, site):
    async with desk.polling(Feed(site.feed("a", path="/old"))):
        await desk.outcome()
    async with desk.polling(Feed(site.feed("a", "b"), "The Daily")):
        await desk.polls(site)
    with Store(desk.store.directory) as reader:
        (report,) = health(reader, "default")
        assert health(reader, "another desk") == []
    assert (report["url"], report["title"]) == (site.url + "/feed", "The Daily")
    assert (report["entries"], report["failures"], report["last_error"]) == (2, 0, None)
    assert report["last_success"] == report["last_poll"] <= report["next_poll"]
