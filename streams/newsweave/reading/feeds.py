"""Reads RSS, Atom and JSON Feed. Nothing is fetched or opened here."""

import calendar
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import orjson

from newsweave.errors import InputError, RecordError
from newsweave.reading.identity import digest, is_short_enough
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.labels import label
from newsweave.reading.limits import MAX_FEED_BYTES
from newsweave.reading.raw import Raw
from newsweave.reading.times import AmbiguousDateError, parse_time
from newsweave.records import Record

_FEED_KEY_CHARS = 12
_ENDINGS = (b"</rss", b"feed>", b"RDF>")
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?=\{)")

# Posts from other servers reach a Mastodon tag's feed under either form of address.
_MASTODON_POST = re.compile(
    r"https?://([^/]+)/(?:@([\w.-]+)(?:@([^/]+))?|users/([\w.-]+)/statuses)/"
)
_BLUESKY_POST = re.compile(r"https://bsky\.app/profile/([^/]+)/post/")
_BLUESKY_EMBED = "[contains quote post or other embedded content]"
_HOST = re.compile(r"https?://([^/?#]+)")


@dataclass(frozen=True, slots=True)
class Provenance:
    """What is known of a fetched feed, apart from its bytes."""

    key: str
    """Its entries' ids begin with this."""
    shown: str
    """How rejects name it."""
    base: str
    """What its links are relative to."""
    outlet: str | None = None
    """The source of its entries, in place of the feed's own title."""
    charset: str | None = None


@dataclass(slots=True)
class Contents:
    records: list[Record] = field(default_factory=list)
    title: str | None = None
    ttl: int = 0
    """The seconds for which the feed asks to be left alone."""
    damage: str | None = None
    """Why the feed could not be read to its end."""


def feed_key(name: str) -> str:
    return digest(name)[:_FEED_KEY_CHARS]


def read_feed(data: bytes, about: Provenance, reading: Reading, now: int) -> Contents:
    """All that can be read of a fetched feed."""
    contents = Contents()
    try:
        if opening := _JSON.match(data):
            feed = _parse_json(data[opening.end() :])
            entries = _json_entries(feed, about)
        else:
            parsed = _parse(data, about.charset)
            feed, entries = parsed.feed, _entries(parsed, data, about, reading)
        contents.title = about.outlet or label(feed.get("title"))
        with suppress(ValueError):
            contents.ttl = 60 * int(str(feed.get("ttl"))[:9])
        for raw in entries:
            try:
                contents.records.append(parse_record(raw.value, reading, now))
            except RecordError as error:
                contents.records.append(raw.rejected({"feed": about.shown}, error))
    except InputError as error:
        contents.damage = str(error)
    return contents


def feed_entries(data: bytes, reading: Reading, *, name: str) -> Iterator[Raw]:
    """The entries of a feed saved as a file. Raises InputError where the feed cannot go on."""
    from newsweave.reading.parsers import shared_parsers

    raws, damage = shared_parsers().call(_saved_until_damage, data, reading, name)
    yield from raws
    if damage:
        raise damage


def _saved_until_damage(
    data: bytes, reading: Reading, name: str
) -> tuple[list[Raw], InputError | None]:
    raws = []
    try:
        for raw in _saved_entries(data, reading, name):
            raws.append(raw)
    except InputError as error:
        return raws, error
    return raws, None


def _saved_entries(data: bytes, reading: Reading, name: str) -> Iterator[Raw]:
    parsed = _parse(data, None if reading.encoding == Reading().encoding else reading.encoding)
    feed = parsed.feed
    own = next(
        (link.get("href") for link in feed.get("links", []) if link.get("rel") == "self"), ""
    )
    described = feed.get("id") or f"{feed.get('link', '')} {feed.get('title', '')}".strip()
    about = Provenance(feed_key(own or described or name), name, own or feed.get("link", ""))
    yield from _entries(parsed, data, about, reading)


def _entries(parsed: Any, data: bytes, about: Provenance, reading: Reading) -> Iterator[Raw]:
    feed, entries = parsed.feed, parsed.entries
    cut_off = parsed.bozo and not any(end in data.replace(b"\0", b"") for end in _ENDINGS)
    if cut_off and entries and _last_entry_is_open(data):
        entries.pop()
    for number, entry in enumerate(entries, 1):
        # `get` on feedparser's own mapping answers `updated` with `published`, and warns.
        stated = dict(entry)
        published, updated = _time(stated, "published", reading), _time(stated, "updated", reading)
        bodies = [each.get("value", "") for each in entry.get("content", [])]
        text = max(bodies, key=len, default="") or entry.get("summary", "")
        link = entry.get("link")
        # feedparser offers the guid when there is no link, and "42" is no address.
        link = link if entry.get("guidislink") else _absolute(link, about.base)
        fields = {
            "id": _scoped(about.key, entry.get("id")),
            "title": entry.get("title"),
            "text": text,
            "url": link,
            # An aggregator names the outlet in each entry.
            "source": entry.get("source", {}).get("title") or about.outlet or feed.get("title"),
            "published": published or updated,
            "updated": updated,
            "language": entry.get("title_detail", {}).get("language") or feed.get("language"),
            "category": [tag.get("term") for tag in entry.get("tags", [])],
        }
        if author := _poster(feed, entry, link or ""):
            # Where a post has a title the server made it up, and its categories are hashtags.
            fields |= {"kind": "post", "source": author, "title": None, "category": None}
            fields["text"] = text.removesuffix(_BLUESKY_EMBED)
        yield Raw({"entry": number}, fields)
    if cut_off:
        raise InputError("the feed is cut off before its end")


def _poster(feed: Any, entry: Any, link: str) -> str | None:
    """The author of a Mastodon or Bluesky post, whom only its address names, else None."""
    from_mastodon = feed.get("generator", "").startswith("Mastodon")
    # An article may link to a post, but then it has a headline.
    if not from_mastodon and entry.get("title") and not entry.get("id", "").startswith("at://"):
        return None
    if post := _BLUESKY_POST.search(link):
        return f"@{post[1]}"
    if post := _MASTODON_POST.match(link):
        return f"@{post[2] or post[4]}@{post[3] or post[1]}"
    # Some servers leave the author out of the address, and the tag is not who spoke.
    return host[1] if from_mastodon and (host := _HOST.match(link)) else None


def _parse_json(data: bytes) -> dict[str, Any]:
    try:
        feed: dict[str, Any] = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise InputError(f"the feed cannot be parsed: {error}") from error
    if "jsonfeed.org" not in str(feed.get("version")) or not isinstance(feed.get("items"), list):
        raise InputError("this is JSON, but not a JSON Feed")
    return feed


def _json_entries(feed: dict[str, Any], about: Provenance) -> Iterator[Raw]:
    for number, entry in enumerate(feed["items"], 1):
        if isinstance(entry, dict):
            stated = entry.get
            entry = {
                "id": _scoped(about.key, None if stated("id") is None else str(stated("id"))),
                "title": stated("title"),
                "text": stated("content_html") or stated("content_text") or stated("summary"),
                "url": _absolute(stated("url"), about.base),
                "source": about.outlet or feed.get("title"),
                "published": stated("date_published") or stated("date_modified"),
                "updated": stated("date_modified"),
                "language": stated("language") or feed.get("language"),
                "category": stated("tags"),
            }
        yield Raw({"entry": number}, entry)


def _parse(data: bytes, charset: str | None) -> Any:
    import feedparser

    if len(data) > MAX_FEED_BYTES:
        raise InputError(f"the feed is larger than the limit of {MAX_FEED_BYTES:,} bytes")
    # Without NULs, UTF-16 and UTF-32 spell this as ASCII does.
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise InputError("the feed declares XML entities, which can expand without limit")
    content_type = f"application/xml; charset={charset}" if charset else "application/xml"
    try:
        # Given a string or bytes, feedparser would try it as a URL or a file name.
        parsed = feedparser.parse(
            # Leading blank lines hide the declaration from it, and take it quadratic time.
            io.BytesIO(data.lstrip()),
            response_headers={"content-type": content_type},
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
    return id_ if is_short_enough(id_) else f"{key}:{digest(guid)}"


def _absolute(link: object, base: str) -> str | None:
    if link and isinstance(link, str):
        with suppress(ValueError):
            return urljoin(base, link)
    return None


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
