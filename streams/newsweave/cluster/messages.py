"""Records as the messages of the public topics, and back."""

import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from newsweave.cluster.topics import Topics
from newsweave.errors import RecordError
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.json_files import json_records
from newsweave.reading.limits import EXCERPT_CHARS, MAX_RECORD_CHARS
from newsweave.reading.raw import storable
from newsweave.reading.text import quoted
from newsweave.records import Deletion, Item, Record, Reject, timestamp

Origin = dict[str, str | int]

_AS_THEY_ARE = ("desk", "id", "kind", "url", "source", "language", "category", "subcategory")


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes


def origin_of(message: Any) -> Origin:
    return {"topic": message.topic, "partition": message.partition, "offset": message.offset}


def read(value: bytes | None, origin: Origin, reading: Reading) -> Iterator[Record]:
    """A message holds what one line of JSON Lines may: a record, a list or an API's page."""
    if not value:
        yield Reject(origin, "the message has no value", "", reading.desk)
        return
    text = value.decode(reading.encoding, "surrogateescape").removeprefix("\ufeff")
    for raw in json_records(text):
        try:
            if isinstance(raw.value, RecordError):
                raise raw.value
            yield parse_record(raw.value, reading, int(time.time()))
        except RecordError as error:
            yield replace(raw.rejected(origin, error), desk=reading.desk)


def message_of(record: Record, topics: Topics) -> Message:
    """Keyed by id, so that the versions of an item stay in order."""
    if isinstance(record, Reject):
        return dead_letter(record, topics)
    topic = topics.posts if isinstance(record, Item) and record.kind == "post" else topics.articles
    return Message(topic, record.id.encode(), written(record))


def written(record: Item | Deletion) -> bytes:
    """JSON that reads back as the same record."""
    if isinstance(record, Deletion):
        return orjson.dumps({"desk": record.desk, "id": record.id, "action": "delete"})
    fields = {name: getattr(record, name) for name in (*_AS_THEY_ARE, "stance", "repost_of")}
    fields["title"], fields["text"] = quoted(record.title) or None, quoted(record.text) or None
    fields["published"] = timestamp(record.published) if record.dated else None
    fields["updated"] = None if record.updated is None else timestamp(record.updated)
    return orjson.dumps({name: value for name, value in fields.items() if value is not None})


def dead_letter(reject: Reject, topics: Topics, value: bytes | None = None) -> Message:
    """`value` is that of the message, which goes in too if its text could not show it."""
    letter: dict[str, object] = {"origin": reject.origin, "reason": reject.reason}
    letter |= {"payload": reject.payload, "desk": reject.desk}
    if value and "record" not in reject.origin and reject.payload.encode() != value:
        if len(value) > MAX_RECORD_CHARS:
            return shortened(Message(topics.dead_letters, None, orjson.dumps(letter)))
        letter["payload_base64"] = b64encode(value).decode()
    return Message(topics.dead_letters, None, orjson.dumps(letter))


def shortened(letter: Message) -> Message:
    """For a dead letter that is too large itself. Its origin still leads to the whole."""
    fields = orjson.loads(letter.value)
    fields.pop("payload_base64", None)
    fields |= {"payload": fields["payload"][:EXCERPT_CHARS], "truncated": True}
    return letter._replace(value=orjson.dumps(fields))


def read_dead_letter(value: bytes | None) -> tuple[Reject, bytes | None]:
    """The reject, and the message to send again, unless only its start was kept."""
    try:
        letter = orjson.loads(value or b"")
        payload = letter["payload"]
        # Whoever mends a letter may well write the record itself in place of its text.
        payload = payload if isinstance(payload, str) else orjson.dumps(payload).decode()
        origin = {
            storable(k): storable(v) if isinstance(v, str) else int(v)
            for k, v in letter["origin"].items()
        }
        desk = storable(letter.get("desk") or "") or None
        reject = Reject(origin, storable(letter["reason"]), storable(payload), desk)
        whole = b64decode(letter.get("payload_base64", "")) or payload.encode()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RecordError("a dead letter is JSON with `origin`, `reason` and `payload`") from None
    return reject, None if letter.get("truncated") else whole
