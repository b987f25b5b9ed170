"""Records as the messages of the input topics, and back."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from newsweave.cluster.topics import Topics
from newsweave.errors import RecordError
from newsweave.reading.forms import ITEMS, Form, Origin
from newsweave.reading.items import Reading
from newsweave.reading.json_files import json_records
from newsweave.reading.labels import MAX_LABEL_CHARS, label
from newsweave.reading.limits import HARMLESS_BYTES
from newsweave.reading.raw import Raw, storable
from newsweave.reading.text import quoted
from newsweave.records import AnyRecord, Deletion, Item, Reject, Signal, timestamp
from newsweave.signals import KIND_OF

DESK_HEADER = "newsweave-desk"
BOMB_HEADER = "newsweave-bomb"
"""Marks the message that stands in for a batch which was not unpacked."""
_BOMB = f"the batch that ends here is damaged, or unpacks to over {HARMLESS_BYTES:,} bytes"
_PROSE = ("title", "text", "source", "language", "category", "subcategory")


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes
    desk: str | None = None
    """For records in it that name none."""

    @property
    def headers(self) -> list[tuple[str, bytes]]:
        return [(DESK_HEADER, self.desk.encode())] if self.desk else []


def origin_of(message: Any) -> Origin:
    return {"topic": message.topic, "partition": message.partition, "offset": message.offset}


def read(
    value: bytes | None,
    headers: Sequence[tuple[str, bytes | None]],
    origin: Origin,
    reading: Reading,
    form: Form[Any] = ITEMS,
) -> Iterator[Any]:
    """A message holds what one line of JSON Lines may: a record, a list or an API's page."""
    text = _decoded(value or b"", reading.encoding).removeprefix("\ufeff")
    try:
        reading = _at_desk(reading, dict(headers).get(DESK_HEADER))
        if not value:
            raise RecordError(_BOMB if BOMB_HEADER in dict(headers) else "the message has no value")
    except RecordError as error:
        yield replace(form.rejected(Raw({}, None, text), origin, error), desk=reading.desk)
        return
    for one in form.read(json_records(text), reading, origin):
        yield replace(one, desk=reading.desk) if isinstance(one, Reject) else one


def _decoded(value: bytes, encoding: str) -> str:
    """Newsweave itself sends UTF-8, whatever `encoding` is set for other producers."""
    # UTF-16 and ISO 2022 can pass for UTF-8, but only by using these two bytes.
    if b"\0" not in value and b"\x1b" not in value:
        with suppress(UnicodeError):
            return value.decode()
    try:
        return value.decode(encoding, "surrogateescape")
    except UnicodeError:
        return value.decode("ascii", "surrogateescape")


@lru_cache(256)
def _at_desk(reading: Reading, header: bytes | None) -> Reading:
    if not header or (desk := header.decode(errors="surrogateescape")) == reading.desk:
        return reading
    if len(desk) > MAX_LABEL_CHARS or storable(desk) != desk:
        raise RecordError(f"the header {DESK_HEADER} is not the name of a desk")
    return replace(reading, desk=desk)


def topic_of(record: AnyRecord, topics: Topics) -> str:
    if isinstance(record, Signal):
        return topics.signals[KIND_OF[type(record)].form.name]
    return topics.posts if isinstance(record, Item) and record.kind == "post" else topics.articles


def message_of(record: Item | Deletion | Signal, topics: Topics) -> Message:
    """Keyed so that the versions of an item, or the clicks of a reader, stay in order."""
    key = KIND_OF[type(record)].written(record)[0] if isinstance(record, Signal) else record.id
    return Message(topic_of(record, topics), key.encode(), written(record), record.desk)


def written(record: Item | Deletion | Signal) -> bytes:
    """JSON that reads back as the same record, on its desk."""
    # A desk that an option named, such as "none", may be one that no field can name.
    desk = record.desk if label(record.desk) == record.desk else None
    fields: dict[str, object] = {"desk": desk}
    if isinstance(record, Signal):
        fields |= KIND_OF[type(record)].written(record)[1]
    elif isinstance(record, Deletion):
        fields |= {"id": record.id, "action": "delete"}
    else:
        fields["id"] = record.id
        fields |= {name: quoted(getattr(record, name) or "") or None for name in _PROSE}
        fields |= {"kind": record.kind, "stance": record.stance, "repost_of": record.repost_of}
        fields["url"] = record.url and record.url.replace("&amp;", "&amp;amp;")
        fields["published"] = timestamp(record.published) if record.dated else None
        fields["updated"] = None if record.updated is None else timestamp(record.updated)
    return orjson.dumps({name: value for name, value in fields.items() if value is not None})
