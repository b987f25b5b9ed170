"""Turns one decoded record, from any transport, into an item or a deletion."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any

from newsweave.errors import RecordError
from newsweave.reading import tweets
from newsweave.reading.fields import standard_fields
from newsweave.reading.identity import NO_VALUE, digest, is_rounded, stated_id
from newsweave.reading.labels import label, language_tag, stated_kind, stated_stance
from newsweave.reading.limits import check_size
from newsweave.reading.tables import TableRow
from newsweave.reading.text import plain_line, plain_text
from newsweave.reading.times import AmbiguousDateError, DateOrder, parse_time
from newsweave.reading.urls import web_address
from newsweave.records import Deletion, Item, Kind

# Clocks drift by minutes. A time further ahead than this is a mistake.
MAX_CLOCK_SKEW_SECONDS = 600
# Mastodon allows 500 characters, Bluesky 300 and X 280.
MAX_POST_CHARS = 500

_JSON_TYPES = {type(None): "null", list: "a list", str: "a string", bool: "true or false"}


@dataclass(frozen=True, slots=True)
class Reading:
    """What to assume where the input does not say."""

    desk: str = "default"
    timezone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str = "utf-8"
    kind: Kind | None = None
    feeds: bool = True
    """Whether RSS and Atom are read. A crafted feed can hold its parser, and a server with it."""


def parse_record(
    raw: object, reading: Reading, now: int, orders_seen: set[DateOrder] | None = None
) -> Item | Deletion:
    """Clean a record that arrived at `now`, or raise RecordError with the reason.

    A date such as 25/03/2014 adds its order to `orders_seen`, for settling others in its file.
    """
    raw = an_object(raw)
    if isinstance(raw, TableRow) and not NO_VALUE.isdisjoint(raw.values()):
        raw = {name: cell for name, cell in raw.items() if cell not in NO_VALUE}
    if tweets.may_be_tweet(raw):
        if deleted := stated_id(tweets.deleted_id(raw)):
            return Deletion(label(raw.get("desk")) or reading.desk, deleted)
        raw = tweets.tweet_fields(raw)
    field = standard_fields(raw).get

    title, text = _prose(field("title"), "title"), _prose(field("text"), "text")
    check_size(len(title) + len(text))
    title, text = title and plain_line(title), text and plain_text(text)
    if not title and not text:
        raise RecordError("the record has neither `title` nor `text`")

    published = updated = None
    if (value := field("published")) is not None:
        published = parse_time(value, reading.timezone, reading.date_order, orders_seen)
    if (value := field("updated")) is not None:
        updated = _updated(value, reading, orders_seen)
    url, page = web_address(value) if isinstance(value := field("url"), str) else (None, None)
    source = label(field("source"))
    kind = stated_kind(field("kind")) or reading.kind
    kind = kind or ("article" if title or len(text) > MAX_POST_CHARS else "post")
    language = language_tag(field("language"))
    category, subcategory = label(field("category")), label(field("subcategory"))
    # An exported item that is read again must go on following its outlet's rating.
    stance = None if raw.get("stance_from") == "outlet" else stated_stance(field("stance"))
    repost_of = stated_id(field("repost_of"), "repost_of")

    id_ = stated_id(field("id"))
    if id_ is None or is_rounded(id_):
        derived = digest(page) if page else digest(title, text, source, published)
        id_ = f"{id_}~{derived}" if id_ else derived
    if repost_of == id_:
        repost_of = None
    labels = (source, language, category, subcategory, stance, repost_of)
    version = digest(kind, title, text, published, updated, page, *labels)

    latest = now + MAX_CLOCK_SKEW_SECONDS
    if published is not None and published > latest:
        published = None
    if updated is not None and updated > latest:
        # Kept, it would make every later edit look older.
        updated = None
    return Item(
        desk=label(field("desk")) or reading.desk,
        id=id_,
        kind=kind,
        title=title,
        text=text,
        published=now if published is None else published,
        version=version,
        dated=published is not None,
        updated=updated,
        url=url,
        page=page,
        source=source,
        language=language,
        category=category,
        subcategory=subcategory,
        stance=stance,
        repost_of=repost_of,
    )


def an_object(raw: object) -> dict[str, Any]:
    """The record in a `Raw`'s value, which may be the error that decoding it raised."""
    if isinstance(raw, dict):
        return raw
    if isinstance(raw, RecordError):
        raise raw
    raise RecordError(f"a record must be an object, not {_JSON_TYPES.get(type(raw), 'a number')}")


def _prose(value: object, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "" if value != value else str(value)  # pandas writes NaN for an empty cell.
    if isinstance(value, dict) and isinstance(rendered := value.get("rendered"), str):
        return rendered  # WordPress
    if name == "text" and isinstance(value, list) and all(isinstance(p, str) for p in value):
        return "\n".join(value)
    raise RecordError(f"`{name}` must be a string")


def _updated(value: object, reading: Reading, seen: set[DateOrder] | None) -> int | None:
    try:
        return parse_time(value, reading.timezone, reading.date_order, seen)
    except AmbiguousDateError:
        # Which of two versions wins can hang on it, and the user can settle it.
        raise
    except RecordError:
        return None
