"""The front page, a story, an event and an item, laid out for the terminal."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from newsweave.cli import coverage
from newsweave.cli.terminal import Page, moment
from newsweave.counting import count
from newsweave.errors import NotFoundError
from newsweave.linking.explaining import why_in_event, why_in_story
from newsweave.store.views import View, Views
from newsweave.timelines.captions import dispute_label, written_note

LONGEST_LIST = 60
T = TypeVar("T")
_UNTITLED = "(nothing informative)"


def front_page(views: Views, limit: int, watchlist: str | None = None) -> None:
    page, stories = Page(), views.front_page(limit, watchlist)
    if not stories and watchlist:
        page.line(f"No story matches {watchlist} yet.")
    elif not stories:
        page.line("There are no stories yet. Add some items with `newsweave ingest FILE`.")
    for rank, story in enumerate(stories, 1):
        page.line((f"{rank:>2}. {story['title']}", "bold"))
        page.line((f"{story['id']} · {_facts(story)}", "dim"), indent=4)
        coverage.bar(page, story["coverage"], indent=4)
        if story["latest"]["text"] != story["title"]:
            page.line(("Latest: ", "cyan"), story["latest"]["text"], indent=4)
        _disputes(page, story, 4)
        page.line()


def show(views: Views, id_: str, everything: bool) -> None:
    most = None if everything else LONGEST_LIST
    for find, draw in (views.story, _story), (views.event, _event):
        with suppress(NotFoundError):
            group, page = find(id_), Page()
            if group["id"] != id_:
                page.line((f"{id_} was merged into {group['id']}.", "yellow"))
            page.line((group["headline"] or _UNTITLED, "bold"))
            page.line((f"{group['id']} · {_facts(group)}", "dim"))
            return draw(page, views, group, most)
    if item := views.items([id_]).get(id_):
        page = Page()
        _item(page, item)
        page.line((f"In event {item['event']}, story {item['story']}.", "dim"), indent=2)
        for paragraph in item["text"].splitlines() if item["title"] else ():
            page.line(paragraph, indent=2)
        return None
    raise NotFoundError(f"the desk {views.desk} has no story, event or item with the id {id_}")


def _story(page: Page, views: Views, story: View, most: int | None) -> None:
    cite = _Citations()
    _summary(page, story, cite)
    coverage.sides(page, story["coverage"])
    events = views.timeline(story["id"])
    shown = _foremost([event for event in events if event["sources"]], most, lambda e: e["sources"])
    page.line()
    page.line(("Timeline", "bold"))
    for event in shown:
        page.line(
            (moment(event["first"]), "cyan"),
            f"  {event['headline']}",
            cite(event["headline_items"]),
        )
        page.line((f"{event['id']} · {_size(event)}", "dim"), indent=18)
        page.line((f"Why: {why_in_story(event)}", "dim"), indent=18)
    if hidden := len(events) - len(shown):
        page.line((f"{count(hidden, 'smaller or uninformative event')} not shown.", "dim"))
    cite.list(page, views)


def _event(page: Page, views: Views, event: View, most: int | None) -> None:
    page.line((f"In story {event['story']}. Why: {why_in_story(event)}", "dim"))
    cite = _Citations()
    _summary(page, event, cite)
    roles = views.roles(event["id"])
    shown = _foremost(list(roles), most, lambda id_: roles[id_] == "development")
    items = views.items(shown)
    page.line()
    page.line(("Items", "bold"))
    for id_ in shown:
        _item(page, items[id_])
    if hidden := len(roles) - len(shown):
        page.line((f"{count(hidden, 'more item')}. --all lists them.", "dim"))
    cite.list(page, views)


def _item(page: Page, item: View) -> None:
    page.line((moment(item["published"]), "cyan"), f"  {item['title'] or item['text'][:500]}")
    copied = item["reprint"] and f"reprint of {item['reprint_of']}"
    facts = (item["id"], item["source"], item["role"], copied, item["url"])
    page.line((" · ".join(filter(None, facts)), "dim"), indent=18)
    page.line((f"Why: {why_in_event(item)}", "dim"), indent=18)


def _summary(page: Page, group: View, cite: "_Citations") -> None:
    page.line()
    for sentence in group["summary"]:
        page.line(sentence["text"], cite(sentence["items"]), indent=2)
    if latest := group["latest"]:
        label = f"Latest, {moment(latest['time'])}: "
        page.line((label, "cyan"), latest["text"], cite(latest["items"]), indent=2)
    _disputes(page, group, 2, cite)
    if group["written"]:
        page.line((written_note(group), "dim"), indent=2)


def _disputes(page: Page, group: View, indent: int, cite: "_Citations | None" = None) -> None:
    for dispute in group["disputes"]:
        sides = (
            f"{each['text']} ({', '.join(name or 'unnamed' for name in each['sources'])})"
            + (cite(each["items"])[0] if cite else "")
            for each in dispute["figures"]
        )
        page.line((f"{dispute_label(dispute)} ", "yellow"), " or ".join(sides), indent=indent)


def _size(group: View) -> str:
    return f"{count(group['sources'], 'source')} · {count(group['size'], 'item')}"


def _facts(group: View) -> str:
    first, last = moment(group["first"]), moment(group["last"])
    return f"{_size(group)} · {first if first == last else f'{first} to {last}'} UTC"


def _foremost(entries: Sequence[T], most: int | None, weight: Callable[[T], int]) -> list[T]:
    """The heaviest few, in their own order."""
    kept = sorted(range(len(entries)), key=lambda at: -weight(entries[at]))[:most]
    return [entries[at] for at in sorted(kept)]


class _Citations:
    """Numbers items as they are first cited."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, ids: Sequence[str]) -> tuple[str, str]:
        numbers = sorted(self._numbers.setdefault(id_, len(self._numbers) + 1) for id_ in ids)
        return f" [{', '.join(map(str, numbers))}]" if ids else "", "dim"

    def list(self, page: Page, views: Views) -> None:
        items = views.items([*self._numbers])
        if items:
            page.line()
            page.line(("Sources", "bold"))
        for id_, number in self._numbers.items():
            facts = (id_, items[id_]["source"], items[id_]["url"])
            page.line((f"[{number}] {' · '.join(filter(None, facts))}", "dim"))
