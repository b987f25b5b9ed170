"""The search page."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal
from urllib.parse import parse_qsl

from fastapi import BackgroundTasks, Query, Response
from fastapi.responses import RedirectResponse

from newsweave.api.queries import remember_search
from newsweave.errors import InputError
from newsweave.pages.page import Showing, page_router
from newsweave.search import query
from newsweave.search.request import SearchRequest
from newsweave.search.words import words
from newsweave.store.views import View
from newsweave.watchlists.saved import Watchlists

router = page_router()

# Kana and Han have no spaces, so each character is a word, as it is to a search.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:[.,'’][^\W_]+)*")


class _Asked(SearchRequest):
    q: str = ""
    what: Literal["items", "events", "stories"] = "stories"


@router.post("/search")
async def submit_search(page: Showing, later: BackgroundTasks) -> Response:
    """Only this keeps a query, so that no reload, refresh, link or next page counts it again."""
    form = dict(parse_qsl((await page.request.body()).decode(errors="replace")))
    given = {
        name: form[name]
        for name, field in _Asked.model_fields.items()
        if form.get(name, field.default) != field.default
    }
    text = form.get("q", "").strip()
    if text != form.get("last", "").strip():
        with suppress(InputError):
            query.plain(text)
            later.add_task(remember_search, page.service, page.desk, text)
    return RedirectResponse(page.link("/search", **given), 303)


@router.get("/search")
def search_page(page: Showing, asked: Annotated[_Asked, Query()]) -> Response:
    results: list[View] = []
    after = refusal = None
    if asked.q.strip():
        try:
            results, after = page.service.searcher.search(page.desk, asked)
        except InputError as error:
            refusal = str(error)
    with page.views() as views:
        watchlists = [row.name for row in Watchlists(views.connection, page.desk).listed()]
        cited = views.cited(results if asked.what == "stories" else [])
    return page.render(
        "search.html",
        400 if refusal else 200,
        asked=asked,
        given=asked.model_dump(exclude_defaults=True, exclude={"cursor"}),
        results=results,
        cited=cited,
        after=after,
        refusal=refusal,
        watchlists=watchlists,
        stretches=partial(stretches, _sought(asked)) if results else None,
    )


def _sought(asked: SearchRequest) -> set[tuple[str, ...]]:
    tree = query.parse(asked.q) if asked.by == "words" else query.plain(asked.q)
    return {phrase.words for phrase in query.wanted(tree)}


def stretches(phrases: set[tuple[str, ...]], text: str) -> Iterator[tuple[str, bool]]:
    """A text in parts, each with whether it is one of the phrases as a search reads them."""
    found = [(word, match.span()) for match in _WORD.finditer(text) for word in words(match[0])]
    spelled, done = tuple(word for word, _ in found), 0
    lengths = sorted(set(map(len, phrases)), reverse=True)
    for at, (_, (start, _)) in enumerate(found):
        length = next((n for n in lengths if spelled[at : at + n] in phrases), 0)
        if length and start >= done:
            yield text[done:start], False
            done = found[min(at + length, len(found)) - 1][1][1]
            yield text[start:done], True
    yield text[done:], False
