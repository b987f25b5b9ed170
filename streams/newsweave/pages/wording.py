"""Times, counts and outlets in a reader's words. A time is seconds or a timestamp, in UTC."""

from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urlsplit

from newsweave.records import timestamp
from newsweave.store.views import View

When = int | str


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


def age(when: When, now: float) -> str:
    minutes = int(now - seconds(when)) // 60
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else day(when)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def outlet(item: View) -> str:
    with suppress(ValueError):
        if not item["source"] and (host := urlsplit(item["url"] or "").hostname):
            return host.removeprefix("www.")
    return str(item["source"] or "Unnamed source")
