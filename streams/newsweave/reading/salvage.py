"""Tells whose words a rejected record holds, so that deleting an item reaches its rejects too."""

import re
from contextlib import suppress

from newsweave.errors import RecordError
from newsweave.reading import tweets
from newsweave.reading.fields import standard_fields
from newsweave.reading.identity import stated_id
from newsweave.reading.json_values import decode_json
from newsweave.reading.labels import label
from newsweave.reading.limits import EXCERPT_CHARS
from newsweave.reading.raw import storable
from newsweave.records import Reject

_MEMBER = re.compile(r'"(\w{1,30})"\s*:\s*(?:"([^"]{1,512})"|(\d{1,512})(?=[\s,}]))')
_CLICK_LIKE = re.compile(r"(?=.*\b(?:reader|user))(?=.*\bclicked\b)", re.DOTALL | re.IGNORECASE)
_WORD = re.compile(r"[^\s\"',;:|{}\[\]]+")
_CELLS = [re.compile(rf"[{separator}\n]") for separator in "\t,;|"]
# One that is never closed matches too, or the search would begin again at each quote in it.
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


def owner(reject: Reject, desk: str) -> tuple[str, str] | None:
    """A desk and an id. A retweet's words are those of the post that it repeats."""
    if "as" in reject.origin:
        return None
    try:
        record = dict(reject.origin) if "id" in reject.origin else decode_json(reject.payload)
    except RecordError:
        record = _remains(reject.payload)
    if isinstance(record, dict):
        field = standard_fields(tweets.tweet_fields(record)).get
        with suppress(RecordError):
            if id_ := stated_id(field("repost_of") or field("id")):
                return label(field("desk")) or desk, id_
    return None


def readers_in(reject: Reject, desk: str) -> tuple[str, set[str]]:
    """A desk, and the readers whom a reject may be about.

    If it could not be taken apart, or was sent as an item by mistake, any of its words may be one.
    """
    origin, text = reject.origin, reject.payload
    desk = str(origin.get("desk", desk))
    if "reader" in origin:
        return desk, {str(origin["reader"])}
    if origin.get("as") != "clicks" and not _CLICK_LIKE.match(text[:EXCERPT_CHARS]):
        return desk, set()
    names = set(_WORD.findall(text))
    for pattern in _CELLS:
        names.update(cell.strip(' "') for cell in pattern.split(text))
    for literal in _STRING.findall(text):
        with suppress(RecordError):
            names.add(storable(str(decode_json(literal))).strip())
    return desk, names


def _remains(broken: str) -> dict[str, object]:
    """The first value under each name in JSON that was cut off or mistyped."""
    own, _, retweeted = broken.partition('"retweeted_status"')
    record: dict[str, object] = {}
    for name, text, number in _MEMBER.findall(own):
        record.setdefault(name, text or number)
    if retweeted:
        record["retweeted_status"] = _remains(retweeted.partition('"retweeted_status"')[0])
    return record
