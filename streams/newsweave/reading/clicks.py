"""Turns one decoded record, from any transport, into a click."""

import re
from contextlib import suppress

from newsweave.errors import InputError, RecordError
from newsweave.reading.fields import Names
from newsweave.reading.forms import Form, Origin
from newsweave.reading.identity import is_rounded, stated_id
from newsweave.reading.items import MAX_CLOCK_SKEW_SECONDS, Reading, an_object
from newsweave.reading.labels import label
from newsweave.reading.limits import MAX_ID_CHARS
from newsweave.reading.raw import storable
from newsweave.reading.tables import Columns, TableRow
from newsweave.reading.times import DateOrder, parse_time
from newsweave.records import Click

MOST_SHOWN = 1000

NAMES = Names(
    {
        "reader": "readerid userid user visitorid",
        "time": "timestamp datetime clickedat createdat ts date",
        "clicked": "clicks clickedids click",
        "item": "itemid articleid newsid",
        "shown": "shownids impressions candidates",
        "id": "clickid impressionid",
        "desk": "",
    },
    time="time",
)
_YES = re.compile(r"[1-9]\d?|t(?:rue)?|y(?:es)?")
_NO = re.compile(r"0|f(?:alse)?|no?")
_BRACKETED = re.compile(r"\[(.*)\]|\{(.*)\}|c?\((.*)\)", re.DOTALL)
_NUMPY_VALUE = re.compile(r"\bnp\.\w++\(([^()]*+)\)")
_QUOTED = re.compile(r'"([^"]*)"|\'([^\']*)\'')
_BETWEEN_ADDRESSES = re.compile(r"[\s|]+|[,;](?=\s|https?:)")
_BETWEEN_IDS = re.compile(r"[\s|,;]+")


def parse_click(
    raw: object, reading: Reading, now: int, orders_seen: set[DateOrder] | None = None
) -> Click:
    record = NAMES.standard(an_object(raw))
    reader = _whole_id(record.get("reader"), "reader")
    if reader is None:
        raise RecordError("the click has no `reader`")
    chosen, listed = record.get("clicked"), record.get("shown")
    if (item := record.get("item")) is not None:
        # A log with a row an item has a flag or a count in the place of the list.
        flag = "1" if chosen is None else str(chosen).lower().removesuffix(".0")
        if _YES.fullmatch(flag):
            chosen = [item]
        elif _NO.fullmatch(flag):
            chosen, listed = None, listed or [item]
        elif flag and chosen != item and not flag.startswith("["):
            raise RecordError(f"`clicked` is {chosen!r:.40}; beside an `item`, it must be 1 or 0")
    clicked = _ids(chosen, "clicked", isinstance(raw, TableRow))
    shown = _ids(listed, "shown", isinstance(raw, TableRow))
    if not clicked and not shown:
        raise RecordError("the click names no item in `clicked` or `shown`")
    shown = shown and list(dict.fromkeys(shown + clicked))

    time = None
    if (value := record.get("time")) is not None:
        time = parse_time(value, reading.timezone, reading.date_order, orders_seen)
    if time is not None and time > now + MAX_CLOCK_SKEW_SECONDS:
        time = None
    id_ = stated_id(record.get("id"))
    return Click(
        desk=label(record.get("desk")) or reading.desk,
        reader=reader,
        time=now if time is None else time,
        clicked=clicked,
        shown=shown,
        id=None if id_ is None or is_rounded(id_) else id_,
        dated=time is not None,
    )


def reader_named(name: str) -> str:
    """The id as a click would have it."""
    with suppress(RecordError):
        if reader := stated_id(storable(name)):
            return reader
    raise InputError(f"a reader's id must have 1 to {MAX_ID_CHARS} characters, and not be null")


def _whole_id(value: object, field: str) -> str | None:
    id_ = stated_id(value, field)
    if id_ and is_rounded(id_):
        raise RecordError(f"`{field}` has {id_}, which was rounded; write ids as text")
    return id_


def _ids(value: object, field: str, in_cell: bool) -> list[str]:
    if isinstance(value, bool):
        raise RecordError(f"`{field}` must be a list of item ids")
    if isinstance(value, str) and (in_cell or value.startswith("[")):
        value = _split(value)
        # PowerShell writes a list's type into a table, and NumPy leaves out a long list's middle.
        if "..." in value or "System.Object[]" in value:
            raise RecordError(f"`{field}` was saved without its items; join them with spaces")
    values = value if isinstance(value, list) else [value]
    if len(values) > MOST_SHOWN:
        raise RecordError(f"`{field}` has more than the limit of {MOST_SHOWN:,} items")
    return list(dict.fromkeys(id_ for each in values if (id_ := _whole_id(each, field))))


def _split(cell: str) -> list[str]:
    """A list as JSON, Python, R or PostgreSQL print it, or ids with something between them."""
    if printed := _BRACKETED.fullmatch(cell):
        cell = _NUMPY_VALUE.sub(r"\1", "".join(printed.groups("")))
        # NumPy breaks a long list into lines.
        if not _QUOTED.sub("", cell).strip(", \n"):
            return [double or single for double, single in _QUOTED.findall(cell)]
    between = _BETWEEN_ADDRESSES if "://" in cell else _BETWEEN_IDS
    return [part.strip('"') for part in between.split(cell)]


def _whose(raw: object) -> Origin:
    if isinstance(raw, dict):
        record = NAMES.standard(raw)
        with suppress(RecordError):
            if reader := stated_id(record.get("reader")):
                desk = label(record.get("desk"))
                return {"reader": reader, **({"desk": desk} if desk else {})}
    return {}


def _rate(names: list[str]) -> tuple[int, bool]:
    found = NAMES.fields(names)
    return len(found), "reader" in found and not found.isdisjoint(("clicked", "shown", "item"))


CLICKS = Form("clicks", parse_click, Columns(_rate, "`reader` and `clicked` columns"), _whose)
