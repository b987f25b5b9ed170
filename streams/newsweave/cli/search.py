"""`newsweave search`."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.configuring import STORE, configured
from newsweave.errors import InputError, faults_of

if TYPE_CHECKING:
    from newsweave.search.request import SearchRequest
    from newsweave.search.searcher import Searcher
    from newsweave.settings import Settings
    from newsweave.store.views import View


class What(StrEnum):
    ITEMS = "items"
    EVENTS = "events"
    STORIES = "stories"


class By(StrEnum):
    WORDS = "words"
    MEANING = "meaning"


class Order(StrEnum):
    RELEVANCE = "relevance"
    NEWEST = "newest"


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


@configured(*STORE, "models", "embed", "timezone", "date_order")
def search(
    settings: "Settings",
    query: Annotated[
        str,
        Argument(metavar="QUERY", help='Words, "a phrase", OR, NOT, -word and parentheses.'),
    ],
    what: Annotated[What, Option(help="What to list.")] = What.ITEMS,
    by: Annotated[By, Option(help="By meaning, the query is plain text.")] = By.WORDS,
    since: Annotated[str | None, Option(metavar="WHEN", help="The first day or time.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="The last day or time.")] = None,
    source: Annotated[str | None, Option(metavar="NAME", help="In any case.")] = None,
    language: Annotated[str | None, Option(metavar="TAG", help="Such as en or pt-BR.")] = None,
    stance: Annotated[int | None, Option(min=-2, max=2, help="-2 is left, 2 is right.")] = None,
    watchlist: options.Watchlist = None,
    order: Order = Order.RELEVANCE,
    limit: Annotated[int, Option(min=1, max=1_000_000, help="How many to show.")] = 20,
    format_: Annotated[
        Format, Option("--format", help="JSON has one result a line.")
    ] = Format.TEXT,
) -> None:
    """Find items, events or stories by their words or their meaning."""
    given = dict(locals())
    import orjson
    from pydantic import ValidationError

    from newsweave.search.request import MAX_LIMIT, SearchRequest
    from newsweave.search.searcher import Searcher
    from newsweave.store.database import Store

    try:
        request = SearchRequest.model_validate(given | {"q": query, "limit": min(limit, MAX_LIMIT)})
    except ValidationError as error:
        raise InputError(faults_of(error)) from None
    with Store.open(settings) as store:
        views = islice(_every(Searcher(settings, store), settings.desk, request), limit)
        if (first := next(views, None)) is None:
            print(f"Nothing matches in the desk {settings.desk!r}.", file=sys.stderr)
        elif format_ == Format.JSON:
            for view in chain([first], views):
                sys.stdout.buffer.write(orjson.dumps(view, option=orjson.OPT_APPEND_NEWLINE))
        else:
            _write(chain([first], views))


def _every(searcher: "Searcher", desk: str, request: "SearchRequest") -> Iterator["View"]:
    while True:
        views, cursor = searcher.search(desk, request)
        yield from views
        if cursor is None:
            return
        request = request.model_copy(update={"cursor": cursor})


def _write(views: Iterator["View"]) -> None:
    from newsweave.cli.terminal import Page, moment
    from newsweave.counting import count

    page = Page()
    for view in views:
        is_group = "matches" in view
        if is_group:
            page.line((view["headline"] or "(nothing informative)", "bold"))
            facts = (view["id"], count(view["sources"], "source"), count(view["size"], "item"))
            page.line((" · ".join(facts), "dim"))
        for item in view.get("matches", [view]):
            when = (moment(item["published"]), "cyan")
            page.line(when, f"  {item['title'] or item['text']}", indent=2 * is_group)
            facts = (item["id"], item["source"], item["url"])
            page.line((" · ".join(filter(None, facts)), "dim"), indent=2 * is_group + 18)
        if is_group:
            page.line()
