"""Reads JSON Lines, and JSON documents of any size."""

import re
from collections.abc import Iterator
from itertools import count

from newsweave.errors import InputError, RecordError
from newsweave.reading.json_cursor import Cursor
from newsweave.reading.json_values import WRAPPERS, decode_json, unwrap
from newsweave.reading.raw import Raw, numbered_lines

# A wrapper's opening, up to its list: {"status": "ok", "response": {"docs": [
_WRAPPER = re.compile(rf'\{{[^\[]*?"(?:{"|".join(sorted(WRAPPERS))})"\s*:\s*\[', re.IGNORECASE)
_LIST = re.compile(r"\[\s*+\{")
_CUT_OFF = "the file ends in the middle of a JSON list"


def read_json_lines(chunks: Iterator[str]) -> Iterator[Raw]:
    for number, line in numbered_lines(chunks):
        # Lines cut from a list keep its commas.
        if text := line.strip(" \t,\x1e\x1a\xa0"):
            yield from _records(number, text)


def read_json_values(chunks: Iterator[str]) -> Iterator[Raw]:
    """Lists, whose members are streamed, and objects laid out over any number of lines."""
    cursor = Cursor(chunks)
    while first := cursor.peek():
        yield from _members(cursor) if first == "[" else _records(cursor.line, cursor.take())


def read_json_wrapper(chunks: Iterator[str]) -> Iterator[Raw]:
    """Streams the lists in an API's page that is too large or too damaged to decode whole."""
    cursor, key = Cursor(chunks), ""
    while first := cursor.peek():
        if first == "[" and key in WRAPPERS:
            yield from _members(cursor)
        elif first in "{}":
            cursor.step()
        else:
            key = cursor.take().strip('"').lower()
            continue
        key = ""


def opens_list(head: str) -> bool:
    return _LIST.match(head) is not None


def opens_wrapper(head: str) -> bool:
    return _WRAPPER.match(head) is not None


def _members(cursor: Cursor) -> Iterator[Raw]:
    cursor.step()
    for number in count(1):
        first = cursor.peek()
        if first == "]":
            cursor.step()
            return
        if not first:
            raise InputError(_CUT_OFF)
        # A whole list may be on one line, so the line alone does not say which record it is.
        for raw in _records(cursor.line, cursor.take()):
            raw.place["record"] = number
            if isinstance(raw.value, RecordError) and not cursor.peek():
                yield raw._replace(value=RecordError(f"{_CUT_OFF}; {raw.value}"))
                return
            yield raw


def _records(line: int, text: str) -> Iterator[Raw]:
    try:
        value = decode_json(text)
    except RecordError as error:
        value = error
    members = unwrap(value)
    if members is None:
        yield Raw({"line": line}, value, text)
    else:
        for number, member in enumerate(members, 1):
            yield Raw({"line": line, "record": number}, member)
