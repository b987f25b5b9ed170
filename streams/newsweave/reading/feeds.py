"""Reads RSS and Atom."""

import calendar
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from newsweave.errors import InputError, RecordError
from newsweave.reading.identity import digest
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.limits import MAX_FEED_BYTES, MAX_ID_CHARS
from newsweave.reading.raw import Raw
from newsweave.reading.times import AmbiguousDateError, parse_time
from newsweave.records import Record

_FEED_KEY_CHARS = 12
_ENDINGS = (b"</rss", b"feed>", b"RDF>")


def read_feed(data: bytes, url: str, reading: Reading, now: int) -> Iterator[Record]:
    """The entries of a feed fetched from `url`. Nothing is fetched or opened here."""
    origin: dict[str, str | int] = {"feed": url}
    try:
        for raw in feed_entries(data, reading, url=url):
            try:
                yield parse_record(raw.value, reading, now)
            except RecordError as error:
                yield raw.rejected(origin, error)
    except InputError as error:
        yield Raw({}, None, "").rejected(origin, error)


def feed_entries(data: bytes, reading: Reading, *, url: str = "", name: str = "") -> Iterator[Raw]:
    """Each entry in the standard fields. Raises InputError where the feed cannot go on."""
    parsed = _parse(data, reading)
    feed, entries = parsed.feed, parsed.entries
    cut_off = parsed.bozo and not any(end in data.replace(b"\0", b"") for end in _ENDINGS)
    if cut_off and entries and _last_entry_is_open(data):
        entries.pop()
    own = next(
        (link.get("href") for link in feed.get("links", []) if link.get("rel") == "self"), ""
    )
    described = feed.get("id") or f"{feed.get('link', '')} {feed.get('title', '')}".strip()
    key = digest(url or own or described or name)[:_FEED_KEY_CHARS]
    for number, entry in enumerate(entries, 1):
        # `get` on feedparser's own mapping answers `updated` with `published`, and warns.
        stated = dict(entry)
        published, updated = _time(stated, "published", reading), _time(stated, "updated", reading)
        bodies = [each.get("value", "") for each in entry.get("content", [])]
        fields = {
            "id": _scoped(key, entry.get("id")),
            "title": entry.get("title"),
            "text": max(bodies, key=len, default="") or entry.get("summary"),
            "url": _link(entry, url or own or feed.get("link", "")),
            # An aggregator names the outlet in each entry.
            "source": entry.get("source", {}).get("title") or feed.get("title"),
            "published": published or updated,
            "updated": updated,
            "language": entry.get("title_detail", {}).get("language") or feed.get("language"),
            "category": [tag.get("term") for tag in entry.get("tags", [])],
        }
        yield Raw({"entry": number}, fields)
    if cut_off:
        raise InputError("the feed is cut off before its end")


def _parse(data: bytes, reading: Reading) -> Any:
    import feedparser

    if len(data) > MAX_FEED_BYTES:
        raise InputError(f"the feed is larger than the limit of {MAX_FEED_BYTES:,} bytes")
    # Without NULs, UTF-16 and UTF-32 spell this as ASCII does.
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise InputError("the feed declares XML entities, which can expand without limit")
    charset = "" if reading.encoding == Reading().encoding else f"; charset={reading.encoding}"
    try:
        # Given a string or bytes, feedparser would try it as a URL or a file name.
        parsed = feedparser.parse(
            io.BytesIO(data),
            response_headers={"content-type": "application/xml" + charset},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception as error:  # Its lenient parser fails in many ways on damaged markup.
        raise InputError(f"the feed cannot be parsed: {error}") from error
    if not parsed.get("version") and not parsed.entries:
        raise InputError("this is not an RSS or Atom feed")
    return parsed


def _last_entry_is_open(data: bytes) -> bool:
    last = data.replace(b"\0", b"").rfind
    return max(last(b"<item"), last(b"<entry")) > max(last(b"</item>"), last(b"</entry>"))


def _scoped(key: str, guid: str | None) -> str | None:
    if not guid:
        return None
    id_ = f"{key}:{guid}"
    return id_ if len(id_) <= MAX_ID_CHARS else f"{key}:{digest(guid)}"


def _link(entry: Any, base: str) -> str | None:
    link: str | None = entry.get("link")
    # feedparser offers the guid when there is no link, and "42" is no address.
    if link and not entry.get("guidislink"):
        with suppress(ValueError):
            return urljoin(base, link)
    return link


def _time(entry: dict[str, Any], name: str, reading: Reading) -> object:
    """The time as written where that can be read, since feedparser takes unknown zones as UTC."""
    if not (written := entry.get(name)):
        return None
    try:
        parse_time(written, reading.timezone, reading.date_order)
    except AmbiguousDateError:
        pass
    except RecordError:
        # A reader cannot correct someone else's feed, so a near time or none beats a reject.
        guess = entry.get(f"{name}_parsed")
        return calendar.timegm(guess) if guess else None
    return written
