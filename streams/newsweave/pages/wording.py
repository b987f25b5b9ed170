"""Times, counts and outlets in a reader's words. A time is seconds or a timestamp, in UTC."""

from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from newsweave.records import timestamp
from newsweave.store.views import View

When = int | str
LEDE_CHARACTERS = 120


def seconds(when: When) -> int:
    if isinstance(when, int):
        return when
    return int(datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp())


def _time(when: When) -> datetime:
    return datetime.fromtimestamp(seconds(when), UTC)


def stamp(when: When) -> str:
    return timestamp(seconds(when))


def day(when: When, long: bool = False) -> str:
    at = _time(when)
    return f"{at:%A} {at.day} {at:%B} {at.year}" if long else f"{at.day} {at:%b} {at.year}"


def hour(when: When) -> str:
    return f"{_time(when):%H:%M}"


def moment(when: When) -> str:
    return f"{day(when)}, {hour(when)}"


def moment_near(when: When, other: When) -> str:
    """With no year, if it is the other's."""
    return moment(when).replace(f" {_time(other).year},", ",")


def period(first: When, last: When) -> str:
    if day(first) != day(last):
        start = day(first).removesuffix(f" {_time(last).year}")
        return f"{start} to {day(last)}"
    return moment(first) if hour(first) == hour(last) else f"{moment(first)} to {hour(last)}"


def age(when: When, now: float) -> str:
    minutes = int(now - seconds(when)) // 60
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else day(when)


def outlet(item: View, unnamed: str = "Unnamed source") -> str:
    with suppress(ValueError):
        if not item["source"] and (host := urlsplit(item["url"] or "").hostname):
            return host.removeprefix("www.")
    return str(item["source"] or unnamed)


def further(group: View) -> list[View]:
    """The sentences of a summary that do not just repeat its headline."""
    headline = group["headline"].rstrip(".")
    return [each for each in group["summary"] if each["text"].rstrip(".") != headline]


def lede(story: View, cited: dict[str, View]) -> list[View]:
    """As many whole sentences as fit a card.

    A summary runs from the story's start, and under a headline that reads as stale. So the
    sentences that were published nearest to the headline come first.
    """

    def published(ids: list[str]) -> int:
        return next((seconds(cited[id_]["published"]) for id_ in ids if id_ in cited), 0)

    then = published(story["headline_items"]) or seconds(story["last"])
    nearest = sorted(further(story), key=lambda each: abs(published(each["items"]) - then))[:2]
    return nearest if sum(len(each["text"]) for each in nearest) <= LEDE_CHARACTERS else nearest[:1]
