"""Tells whose words a rejected record holds, so that deleting an item reaches its rejects too."""

import re
from contextlib import suppress

from newsweave.errors import RecordError
from newsweave.reading import tweets
from newsweave.reading.fields import standard_fields
from newsweave.reading.identity import stated_id
from newsweave.reading.json_values import decode_json
from newsweave.reading.labels import label
from newsweave.records import Reject

_MEMBER = re.compile(r'"(\w{1,30})"\s*:\s*(?:"([^"]{1,512})"|(\d{1,512})(?=[\s,}]))')


def owner(reject: Reject, desk: str) -> tuple[str, str] | None:
    """A desk and an id. A retweet's words are those of the post that it repeats."""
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


def _remains(broken: str) -> dict[str, object]:
    """The first value under each name in JSON that was cut off or mistyped."""
    own, _, retweeted = broken.partition('"retweeted_status"')
    record: dict[str, object] = {}
    for name, text, number in _MEMBER.findall(own):
        record.setdefault(name, text or number)
    if retweeted:
        record["retweeted_status"] = _remains(retweeted.partition('"retweeted_status"')[0])
    return record
