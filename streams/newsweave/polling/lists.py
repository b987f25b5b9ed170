"""Turns the values of `--feeds` and `--full-text` into the feeds to poll."""

import asyncio
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from httpx2 import URL

from newsweave.errors import InputError
from newsweave.polling.feed import Feed, feed_address, shown
from newsweave.polling.opml import parse_list
from newsweave.polling.reach import FetchError
from newsweave.polling.web import Wanted, Web
from newsweave.reading.limits import MAX_FEED_BYTES

__all__ = ["FEED", "Feed", "is_opml", "read_feed_list", "read_url"]

STARTER = "starter"
FEED = Wanted(
    "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, "
    "*/*;q=0.1",
    MAX_FEED_BYTES,
)
# An export takes about 250 bytes a feed, so this is 20,000 of them.
MAX_LIST_BYTES = 5_000_000
# The service does not start until each URL has said what it is, or run out of this.
START_SECONDS = 10.0

_OPML = re.compile(rb"<(opml|rss|feed|rdf:RDF|html)\b", re.IGNORECASE)
_PLAINLY_A_FEED = re.compile(r"[/.](?:feed|rss|atom)(?:\.\w+)?/?$", re.IGNORECASE)


def read_feed_list(sources: Sequence[str], full_text: Sequence[str] = ()) -> list[Feed]:
    """Each feed once, in the order given. It blocks, and raises InputError with the cause."""
    # In a thread of its own it works whether or not the caller has an event loop running.
    with ThreadPoolExecutor(1) as thread:
        lists = thread.submit(asyncio.run, _read_all(sources)).result()
    feeds: dict[str, Feed] = {}
    for feed in (feed for listed in lists for feed in listed):
        first = feeds.get(feed.key, feed)
        feeds[feed.key] = Feed(
            first.url,
            first.title or feed.title,
            first.full_text or feed.full_text,
            first.site or feed.site,
            first.public_only and feed.public_only,
        )
    for address in full_text:
        if not (url := feed_address(address)):
            raise InputError("--full-text takes a feed's URL, starting with http:// or https://")
        if (key := Feed(url).key) not in feeds:
            raise InputError(f"--full-text names {shown(URL(url))}, which is not among the --feeds")
        feeds[key] = replace(feeds[key], full_text=True)
    return list(feeds.values())


def is_opml(data: bytes) -> bool:
    # Without NULs, UTF-16 spells the root element as ASCII does.
    root = _OPML.search(data[:10_000].replace(b"\0", b""))
    return root is not None and root[1].lower() == b"opml"


async def read_url(address: str, web: Web) -> list[Feed]:
    """The feeds in the list at `address`, or the one feed that it is."""
    url = URL(address)
    name, plainly_a_list = shown(url), "opml" in url.path.lower() + url.query.decode().lower()
    if _PLAINLY_A_FEED.search(url.path) and not plainly_a_list:
        return [Feed(address)]
    try:
        answer = await web.get(url, FEED, inside=True)
    except FetchError as error:
        if plainly_a_list:
            raise InputError(f"cannot fetch {name}: {error}") from None
        # A feed that is down now must not keep the others from starting.
        return [Feed(address)]
    if not is_opml(answer.body) and not url.path.lower().endswith(".opml"):
        return [Feed(address)]
    return [replace(feed, public_only=not answer.inside) for feed in _parsed(answer.body, name)]


async def _read_all(sources: Sequence[str]) -> list[list[Feed]]:
    async with aclosing(Web(seconds=START_SECONDS)) as web:
        return await asyncio.gather(*(_read(source, web) for source in sources))


async def _read(source: str, web: Web) -> list[Feed]:
    if source == STARTER:
        return _parsed((files(__package__) / "starter.opml").read_bytes(), STARTER)
    if address := feed_address(source):
        return await read_url(address, web)
    if "://" in source:
        raise InputError("a URL in --feeds is not a valid http:// or https:// address")
    try:
        with Path(source).expanduser().open("rb") as file:
            return _parsed(file.read(MAX_LIST_BYTES + 1), source)
    except OSError as error:
        # It may be a URL with credentials, typed without its scheme.
        name = re.sub(r"^[^/]*@|\?.*", "***", source)
        raise InputError(
            f"cannot read {name}: {error.strerror}. --feeds takes a file, a URL that starts "
            f"with http:// or https://, or `{STARTER}`."
        ) from None


def _parsed(data: bytes, name: str) -> list[Feed]:
    if len(data) > MAX_LIST_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_LIST_BYTES:,} bytes")
    return parse_list(data, name)
