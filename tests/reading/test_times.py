from datetime import UTC, datetime
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.errors import RecordError
from newsweave.reading.times import parse_time
from newsweave.records import timestamp


@pytest.mark.parametrize(
    "value",
    [
        "2014-03-10T08:00:00Z",
        "2014-03-10T08:00:00.750Z",
        "2014-03-10 08:00",
        "2014-03-10T13:30:00+0530",
        "2014-03-10 08:00:00 UTC",
        "2014/03/10 08:00",
        "Mon, 10 Mar 2014 00:00:00 PST",
        "Mon, 10 Mar 2014 08:00:00 GMT",
        "10 Mar 2014 09:00 CET",
        "Mon Mar 10 08:00:00 +0000 2014",
        "March 10, 2014 4:00 AM ET",
        "March 10, 2014 10:00 GMT+2",
        "Mon Mar 10 2014 09:00:00 GMT+0100 (Central European Standard Time)",
        "20140310T080000Z",
        "20140310080000",
        "２０１４-03-10 08:00",
        1394438400,
        1394438400.5,
        "1394438400000",
        "1.3944384e9",
        1394438400000000000,
        "41708.3333333",
    ],
)
def test_every_spelling_gives_the_same_instant(value):
    assert timestamp(parse_time(value, UTC, None)) == "2014-03-10T08:00:00Z"


@pytest.mark.parametrize(
    ("value", "zone", "expected"),
    [
        ("2014-01-10 08:00", "Europe/Paris", "2014-01-10T07:00:00Z"),
        ("10 July 2014 08:00", "Europe/Paris", "2014-07-10T06:00:00Z"),
        ("2014-07-10T08:00Z", "Europe/Paris", "2014-07-10T08:00:00Z"),
        (1394438400, "Europe/Paris", "2014-03-10T08:00:00Z"),
        ("10 Mar 2014 13:30 IST", "Asia/Kolkata", "2014-03-10T08:00:00Z"),
    ],
)
def test_the_configured_zone_fills_in_only_what_is_unsaid(value, zone, expected):
    assert timestamp(parse_time(value, ZoneInfo(zone), None)) == expected


@pytest.mark.parametrize(
    ("value", "order", "day"),
    [
        ("03/04/2014", "day-first", "2014-04-03"),
        ("03/04/2014", "month-first", "2014-03-04"),
        ("3.4.14 08:00", "day-first", "2014-04-03"),
        ("25-03-2014", None, "2014-03-25"),
        ("3/25/2014 8:00 PM", None, "2014-03-25"),
        ("04/04/2014", None, "2014-04-04"),
        ("2014/03/04", "day-first", "2014-03-04"),
        ("1 Jan 2000", None, "2000-01-01"),
    ],
)
def test_numeric_dates_follow_the_order(value, order, day):
    assert timestamp(parse_time(value, UTC, order)).startswith(day)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("03/04/2014", r"03/04/2014 is ambiguous.*--date-order"),
        ("10 Mar 2014 08:00 IST", "IST.*--timezone"),
        ("2014-13-45", "2014-13-45"),
        ("March 10", "March 10"),
        ("08:00", "08:00"),
        (2014, "2014"),
        ("1.39444E+12", "1.39444E"),
    ],
)
def test_a_doubtful_time_is_named_and_never_guessed(value, message):
    with pytest.raises(RecordError, match=message):
        parse_time(value, UTC, None)


@pytest.mark.parametrize("value", ["", "N/A", 0, "0000-00-00 00:00:00", "0001-01-01T00:00:00Z"])
def test_a_stand_in_is_no_time(value):
    assert parse_time(value, UTC, None) is None


@settings(derandomize=True, max_examples=50)
@given(st.integers(10**9, 4 * 10**9))
def test_any_instant_survives_the_common_spellings(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    for value in (seconds, timestamp(seconds), format_datetime(moment)):
        assert parse_time(value, ZoneInfo("Asia/Tokyo"), None) == seconds
