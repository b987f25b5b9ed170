"""Fetches an article's page from its feed's own site, and extracts the text."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from httpx2 import URL, InvalidURL

from newsweave.errors import InputError
from newsweave.polling.extraction import article_text
from newsweave.polling.feed import is_fetchable
from newsweave.polling.reach import FetchError, SiteDownError, site_of
from newsweave.polling.robots import Robots
from newsweave.polling.web import Wanted, Web
from newsweave.reading.parsers import Parsers
from newsweave.records import Item

# News pages with their scripts inlined run to 2 or 3 MB.
_PAGE = Wanted("text/html, application/xhtml+xml", 5_000_000, only_html=True)
# A site that fails is left alone this long, so that a poll does not wait out every page's limit.
REST_SECONDS = 600
# A few thousand articles: enough for an outlet's other feeds, or a retry, to find them here.
_KEPT_CHARS = 20_000_000
# What an entry costs beside its text, so that failures cannot pile up without bound.
_ENTRY_CHARS = 1000


@dataclass(slots=True)
class _Site:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    next_page: float = 0
    rests_until: float = 0
    trouble: str = ""


class Pages:
    def __init__(self, web: Web, parsers: Parsers) -> None:
        self._web = web
        self._parsers = parsers
        self._robots = Robots(web)
        self._sites: defaultdict[object, _Site] = defaultdict(_Site)
        # Each page's text, or why there is none. Apart for `inside`, so that a public feed
        # cannot be handed a private page.
        self._kept: dict[tuple[str | None, bool], tuple[str, str]] = {}
        self._kept_chars = 0

    async def text(self, item: Item, homes: Collection[URL], inside: bool) -> str:
        """The text of the item's page if it is on the site of one of `homes`, or FetchError."""
        url = _own(item.url or "", homes)
        site, key = self._sites[site_of(url)], (item.page, inside)
        async with site.turn:
            if key not in self._kept:
                if time.monotonic() < site.rests_until:
                    raise FetchError(site.trouble)
                try:
                    self._keep(key, await self._fetch(url, site, homes, inside), "")
                except (FetchError, InputError) as error:
                    self._keep(key, "", str(error))
            text, problem = self._kept[key]
        if problem:
            raise FetchError(problem)
        return text

    async def _fetch(self, url: URL, site: _Site, homes: Collection[URL], inside: bool) -> str:
        async def permit(hop: URL) -> None:
            pause = await self._robots.check(_own(hop, homes), inside)
            await asyncio.sleep(site.next_page - time.monotonic())
            site.next_page = time.monotonic() + pause

        try:
            answer = await self._web.get(url, _PAGE, inside=inside, permit=permit)
        except SiteDownError as error:
            site.rests_until = time.monotonic() + max(REST_SECONDS, error.retry_after)
            site.trouble = f"the site is left alone for a while, after: {error}"
            raise
        if _is_front_page(answer.url):
            raise FetchError("the page redirects to the site's front page")
        return await self._parsers.run(article_text, answer.body)

    def _keep(self, key: tuple[str | None, bool], text: str, problem: str) -> None:
        while self._kept and self._kept_chars > _KEPT_CHARS:
            oldest, _ = self._kept.pop(next(iter(self._kept)))
            self._kept_chars -= len(oldest) + _ENTRY_CHARS
        self._kept[key] = text, problem
        self._kept_chars += len(text) + _ENTRY_CHARS


def has_page(item: Item) -> bool:
    """Some feeds give every entry the site's front page for a link."""
    return item.kind == "article" and any(mark in (item.page or "") for mark in "/?")


def _is_front_page(url: URL) -> bool:
    return url.raw_path == b"/"


def _own(address: str | URL, homes: Collection[URL]) -> URL:
    try:
        url = URL(address).copy_with(userinfo=b"", fragment=None)
    except (InvalidURL, UnicodeError):
        raise FetchError("the page's address is not valid") from None
    if not is_fetchable(url) or site_of(url) not in map(site_of, homes):
        raise FetchError(f"the page is on {url.netloc.decode()}, which is not the feed's own site")
    return url
