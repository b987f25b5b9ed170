"""Reads a time, however it is spelled, as seconds since 1970."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

from newsweave.errors import RecordError

DateOrder = Literal["day-first", "month-first"]

# Hours east of UTC. CST, and the other American names, mean what RFC 822 says. IST is left out,
# since India, Ireland and Israel all use it.
_ZONES = {
    "UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8,
    "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "WET": 0, "WEST": 1, "BST": 1, "CET": 1,
    "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "SAST": 2,
    "EAT": 3, "PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3,
}  # fmt: skip
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}

_LONGEST_TIME_CHARS = 100
_FIRST_YEAR = 1600
# Spreadsheets count days from this one. The range is 1954 to 2119.
_SERIAL_EPOCH = datetime(1899, 12, 30)
_SERIAL_DAYS = range(20_000, 80_000)
# As seconds this is the year 5138, so a larger count is of milliseconds or something finer.
_LARGEST_EPOCH_SECONDS = 10**11

# A spreadsheet's 1.39444E+12 has lost hours, so an exponent needs more digits than that.
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?|[1-9]\.[0-9]{7,}[eE]\+?[01]?[0-9]")
_COMPACT = re.compile(r"((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)(\d{4}|\d{6})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
# Windows PowerShell and .NET write milliseconds in UTC, whatever offset follows.
_DOT_NET = re.compile(r"/Date\((\d+)(?:[+-]\d{4})?\)/")
# dateutil reads GMT+2 as POSIX does, two hours west. People and JavaScript mean east.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\([A-Za-z ]+ Time\)$")
# Two defaults that differ in every part of the date show which parts a value left out.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


class AmbiguousDateError(RecordError):
    """A date such as 03/04/2014, which the rest of its file may yet settle."""


def parse_time(
    value: object, zone: tzinfo, order: DateOrder | None, seen: set[DateOrder] | None = None
) -> int | None:
    """The instant, or None for a stand-in such as "N/A" or 0.

    A date that can be read in only one order adds that order to `seen`.
    """
    text = str(value).strip()
    try:
        moment = _moment(text, zone, order, seen)
        if moment is None or moment.year < _FIRST_YEAR:
            return None
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
        return int(moment.timestamp()) or None
    except (ValueError, ArithmeticError, OSError):
        raise RecordError(
            f"cannot read {text[:_LONGEST_TIME_CHARS]!r} as a time; "
            "write it like 2014-03-10T08:00:00Z or 2014-03-10T08:00:00+05:30"
        ) from None


def _moment(
    text: str, zone: tzinfo, order: DateOrder | None, seen: set[DateOrder] | None
) -> datetime | None:
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if len(text) > _LONGEST_TIME_CHARS:
        raise ValueError(text)
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if text.startswith("0000-00-00") or not any(map(str.isdigit, text)):
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    if count := _DOT_NET.fullmatch(text):
        return datetime.fromtimestamp(int(count[1]) // 1000, UTC)
    if date := _YEAR_LAST.search(text):
        text = text.replace(date[0], _month_first(date, order, seen))
    return _from_words(text, zone)


def _from_number(text: str) -> datetime | None:
    if compact := _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
    number = float(text)
    if number in (0, -1):
        return None
    if int(number) in _SERIAL_DAYS:
        return _SERIAL_EPOCH + timedelta(seconds=round(number * 86_400))
    if abs(number) < _SERIAL_DAYS.start:
        raise ValueError("a bare year or a small count is not a time")
    while abs(number) >= _LARGEST_EPOCH_SECONDS:
        number //= 1000
    return datetime.fromtimestamp(number, UTC)


def _month_first(date: re.Match[str], order: DateOrder | None, seen: set[DateOrder] | None) -> str:
    first, second = int(date[1]), int(date[3])
    if (first > 12) != (second > 12):
        order = "day-first" if first > 12 else "month-first"
        if seen is not None:
            seen.add(order)
    elif order is None and first != second and first <= 12:
        raise AmbiguousDateError(
            f"the date {date[0]} is ambiguous: it could be day first or month first; "
            "give --date-order day-first or --date-order month-first"
        )
    month, day = (second, first) if order == "day-first" else (first, second)
    return f"{month}/{day}/{date[4]}"


def _from_words(text: str, zone: tzinfo) -> datetime:
    from dateutil import parser, tz

    def named_zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return None
        if name in _REGIONS:
            return tz.gettz(_REGIONS[name])
        if name in _ZONES:
            return timezone(timedelta(hours=_ZONES[name]))
        for month in (1, 7):
            # The configured zone settles a name of its own, such as IST.
            local = datetime(datetime.now().year, month, 1, tzinfo=zone)
            if local.tzname() == name and (shift := local.utcoffset()) is not None:
                return timezone(shift)
        raise RecordError(
            f"the time zone in {text!r} is unknown or ambiguous; "
            "write an offset such as +05:30, or give its region with --timezone"
        )

    spelled = _NAMED_OFFSET.sub("", text)
    moment = parser.parse(spelled, default=_DEFAULTS[0], tzinfos=named_zone)
    if moment.year == _DEFAULTS[0].year or 1 in (moment.month, moment.day):
        other = parser.parse(spelled, default=_DEFAULTS[1], ignoretz=True)
        if moment.date() != other.date():
            raise ValueError("part of the date is missing")
    return moment
