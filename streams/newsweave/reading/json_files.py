"""Reads JSON Lines, and JSON documents of any size."""

import re
from collections.abc import Generator, Iterator
from itertools import count

from newsweave.errors import InputError, RecordError
from newsweave.reading.json_cursor import Cursor
from newsweave.reading.json_values import WRAPPERS, decode_json, unwrap
from newsweave.reading.limits import TOO_LARGE
from newsweave.reading.raw import Raw, numbered_lines

_LIST_KEY = rf'(?:{"|".join(sorted(WRAPPERS))})"\s*+:\s*+\['
# A wrapper up to its list: {"status": "ok", "response": {"docs": [. A brace that starts a line
# starts the next record, so the search ends there.
_WRAPPER = re.compile(rf'\{{(?:[^"\n]++|\n(?!\{{)|"(?!{_LIST_KEY}))*+"{_LIST_KEY}', re.IGNORECASE)
_LIST = re.compile(r"\[\s*+\{")
_CUT_OFF = "the file ends in the middle of a JSON list"


def read_json_lines(chunks: Iterator[str]) -> Iterator[Raw]:
    for number, line in numbered_lines(chunks):
        # Lines cut from a list keep its commas.
        if text := line.strip(" \t,\x1e\x1a\xa0"):
            yield from _records({"line": number}, text)


def json_records(text: str) -> Iterator[Raw]:
    """Those of one JSON value that came by itself, as in a message."""
    return _records({}, text)


def read_json_values(chunks: Iterator[str]) -> Iterator[Raw]:
    """Lists, whose members are streamed, and objects laid out over any number of lines."""
    return _values(Cursor(chunks))


def read_json_wrapper(chunks: Iterator[str]) -> Iterator[Raw]:
    """Streams the list in an API's page that is too large or too damaged to decode whole."""
    cursor = Cursor(chunks)
    cursor.peek()
    line = cursor.line
    if not (yield from _wrapped_members(cursor)):
        yield Raw({"line": line}, RecordError(f"not valid JSON, or {TOO_LARGE}"), "")
    yield from _values(cursor)


def opens_list(head: str) -> bool:
    return _LIST.match(head) is not None


def opens_wrapper(head: str) -> bool:
    return _WRAPPER.match(head) is not None


def _values(cursor: Cursor) -> Iterator[Raw]:
    while first := cursor.peek():
        yield from (
            _members(cursor) if first == "[" else _records({"line": cursor.line}, cursor.take())
        )


def _wrapped_members(cursor: Cursor) -> Generator[Raw, None, bool]:
    """Walks one object to its end, and says whether it held a list of records."""
    cursor.step()
    depth, key, found = 1, "", False
    while depth and (first := cursor.peek()):
        if first == "[" and key in WRAPPERS:
            yield from _members(cursor)
            found = True
        elif first == "}" or (first == "{" and key in WRAPPERS):
            cursor.step()
            depth += 1 if first == "{" else -1
        elif key:
            cursor.take()
        elif first == '"':
            key = cursor.take().strip('"').lower() or '""'
            continue
        else:
            # Damage closed the list early, and this is one of its members.
            yield from _records({"line": cursor.line}, cursor.take())
        key = ""
    return found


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
        for raw in _records({"line": cursor.line}, cursor.take()):
            raw.place["record"] = number
            if isinstance(raw.value, RecordError) and not cursor.peek():
                yield raw._replace(value=RecordError(f"{_CUT_OFF}; {raw.value}"))
                return
            yield raw


def _records(place: dict[str, str | int], text: str) -> Iterator[Raw]:
    try:
        value = decode_json(text)
    except RecordError as error:
        value = error
    members = unwrap(value)
    if members is None:
        yield Raw(place, value, text)
    else:
        for number, member in enumerate(members, 1):
            yield Raw(place | {"record": number}, member)
