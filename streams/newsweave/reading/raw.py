"""What every format's reader hands on: a record as it was written, with its place."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from newsweave.errors import RecordError
from newsweave.reading.limits import EXCERPT_CHARS, MAX_ID_CHARS, MAX_RECORD_CHARS, check_size
from newsweave.records import Reject

UNDECODABLE = (
    "the text is not in the expected encoding; name the right one with --encoding, "
    "such as --encoding cp1252 or --encoding utf-16"
)


class Raw(NamedTuple):
    place: dict[str, str | int]
    value: object
    """The decoded record, or the RecordError that decoding it raised."""
    text: str | None = None
    """The record as written, where it has a text of its own."""
    id: str = ""
    """A table row's id, which cannot be told from its text alone."""

    def rejected(self, origin: dict[str, str | int], reason: object) -> Reject:
        payload = self.text
        if payload is None:
            payload = json.dumps(self.value, ensure_ascii=False, default=str)
        if len(payload) > MAX_RECORD_CHARS:
            payload = payload[:EXCERPT_CHARS]
        origin = origin | self.place | ({"id": storable(self.id[:MAX_ID_CHARS])} if self.id else {})
        return Reject(origin, storable(str(reason)), storable(payload))


def storable(text: str) -> str:
    """Spell out the two things that no database takes: NULs and undecodable bytes."""
    return text.replace("\0", "\\u0000").encode(errors="backslashreplace").decode()


def check_text(text: str) -> None:
    """Refuse a record that is too long, or whose bytes did not decode."""
    check_size(len(text))
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise RecordError(UNDECODABLE) from None


def numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line without its end. One past the size limit is cut short, still past the limit."""
    number, pending = 1, ""
    for chunk in chunks:
        first, *rest = chunk.split("\n")
        if len(pending) <= MAX_RECORD_CHARS:
            pending += first
        if rest:
            yield number, pending
            pending = rest.pop()
            yield from enumerate(rest, number + 1)
            number += len(rest) + 1
    if pending:
        yield number, pending
