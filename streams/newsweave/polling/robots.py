"""Obeys robots.txt, as RFC 9309 sets out."""

import asyncio
import time

from httpx2 import URL, codes
from protego import Protego

from newsweave.polling.feed import bare
from newsweave.polling.reach import FetchError, SiteDownError
from newsweave.polling.web import PRODUCT, Wanted, Web

# The RFC's figures: at least 500 KiB is parsed, and a copy is used for no more than a day.
_FILE = Wanted("text/plain, */*;q=0.1", 512 * 1024, truncate=True)
_KEPT_SECONDS = 24 * 3600
# Crawl-delay is no part of the RFC. A poll's pages take half an hour at this pace.
LONGEST_CRAWL_DELAY = 30.0


class Robots:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._rules: dict[URL, tuple[float, Protego]] = {}

    async def check(self, url: URL, inside: bool) -> float:
        """Raise FetchError unless `url` may be fetched. Gives the pause wanted after it."""
        address = bare(url).copy_with(path="/robots.txt")
        if address not in self._rules or self._rules[address][0] < time.monotonic():
            rules = await asyncio.to_thread(Protego.parse, await self._fetch(address, inside))
            self._rules[address] = time.monotonic() + _KEPT_SECONDS, rules
        _, rules = self._rules[address]
        if not rules.can_fetch(str(url), PRODUCT):
            raise FetchError("robots.txt forbids the page")
        return min(LONGEST_CRAWL_DELAY, rules.crawl_delay(PRODUCT) or 0)

    async def _fetch(self, address: URL, inside: bool) -> str:
        try:
            body = (await self._web.get(address, _FILE, inside=inside)).body
        except FetchError as error:
            # A 4xx means that there are no rules. Any other failure forbids everything.
            if codes.is_client_error(error.status or 0) and not isinstance(error, SiteDownError):
                return ""
            reason = f"robots.txt cannot be read: {error}"
            raise SiteDownError(reason, error.status, error.retry_after) from None
        if len(body) == _FILE.most_bytes:
            # Half of an Allow line would allow more than the whole does.
            body = body[: max(body.rfind(b"\n"), body.rfind(b"\r"))]
        return body.decode("utf-8-sig", errors="replace")
