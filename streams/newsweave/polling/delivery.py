"""Submits what is new in a feed, with its full text where the feed has opted in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from httpx2 import URL

from newsweave.errors import NewsweaveError
from newsweave.polling.feed import Feed
from newsweave.polling.pages import Pages, has_page
from newsweave.polling.reach import FetchError
from newsweave.polling.state import State, mark, recent, record_mark
from newsweave.polling.web import Answer
from newsweave.records import Item, Record
from newsweave.store import feeds as saved
from newsweave.store.database import Store

Submit = Callable[[list[Record]], Awaitable[object]]

# About one batch of the pipeline, so that an archive of a feed takes turns with the others.
MOST_SUBMITTED = 500
# A first poll can list hundreds of old entries. At a page a second this takes about a minute.
MOST_PAGES = 60

log = logging.getLogger(__name__)


class SubmitError(NewsweaveError):
    """The fault is ours and not the feed's."""


class Delivery:
    """An item keeps the version of its feed entry, whatever text it is given.

    So the store takes the teaser, should it come again, for a repeat.
    """

    def __init__(self, store: Store, desk: str, submit: Submit, pages: Pages) -> None:
        self._store = store
        self._desk = desk
        self._submit = submit
        self._pages = pages

    async def deliver(
        self, feed: Feed, state: State, answer: Answer, records: Sequence[Record]
    ) -> int:
        """Returns how many records were new, once they are durable and `state` says so."""
        marked = {record_mark(record): record for record in records}
        seen = set(state.seen)
        # Feeds list the newest first, and the linker wants the oldest first.
        new = [record for key, record in reversed(marked.items()) if key not in seen]
        items = sorted((one for one in new if isinstance(one, Item)), key=lambda one: one.published)
        others = [one for one in new if not isinstance(one, Item)]

        pages = dict(state.pages)
        ready, wanting = items, list[Item]()
        if items and (feed.full_text or pages):
            ready, wanting = await self._sort_out(feed, items, pages)
        await self._send([*ready, *others])
        homes = [answer.url, *(URL(home) for home in (feed.url, feed.site) if home)]
        for item in wanting:
            if text := await self._full_text(item, homes, answer.inside, state):
                pages[_page_mark(item.id, item.page)] = mark(text)
            await self._send([replace(item, text=text or item.text)])
            state.health.full_texts += bool(text)

        state.seen = recent(state.seen, marked)
        listed = (_page_mark(one.id, one.page) for one in records if isinstance(one, Item))
        state.pages = {key: pages[key] for key in recent(pages, filter(pages.__contains__, listed))}
        return len(new)

    async def _sort_out(
        self, feed: Feed, items: list[Item], pages: dict[str, str]
    ) -> tuple[list[Item], list[Item]]:
        """The items that can go now, edits with the full text they had, and those to fetch."""
        ids = {item.id for item in items}
        stored = await asyncio.to_thread(saved.stored_items, self._store, self._desk, ids)
        ready: list[Item] = []
        wanting: list[Item] = []
        for item in items:
            page = _page_mark(item.id, item.page)
            if old := stored.get(item.id):
                known = pages.get(_page_mark(item.id, old.page))
                # With no note of the page, as after a crash, length alone has to tell.
                is_full = feed.full_text if known is None else known == mark(old.text)
                if is_full and len(old.text) > len(item.text):
                    item, pages[page] = replace(item, text=old.text), mark(old.text)
            fetch = feed.full_text and not old and page not in pages and has_page(item)
            (wanting if fetch else ready).append(item)
            if feed.full_text:
                pages.setdefault(page, "")
        return wanting[:-MOST_PAGES] + ready, wanting[-MOST_PAGES:]

    async def _full_text(self, item: Item, homes: list[URL], inside: bool, state: State) -> str:
        try:
            text = await self._pages.text(item, homes, inside)
            if len(text) > len(item.text):
                return text
            problem = "the page has no more text than the feed"
        except FetchError as error:
            problem = str(error)
        log.debug("kept a teaser from %s: %s", state.health.url, problem)
        state.health.last_page_error = problem
        return ""

    async def _send(self, records: list[Record]) -> None:
        for start in range(0, len(records), MOST_SUBMITTED):
            try:
                await self._submit(records[start : start + MOST_SUBMITTED])
            except Exception as error:
                why = error if isinstance(error, NewsweaveError) else type(error).__name__
                raise SubmitError(f"the entries could not be stored: {why}") from error


def _page_mark(id_: str, page: str | None) -> str:
    return mark(page or id_)
