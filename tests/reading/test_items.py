from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.errors import RecordError
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.limits import MAX_RECORD_CHARS
from newsweave.records import Item, timestamp

NOW = 1_400_000_000


def item(now=NOW, **fields):
    return parse_record({"title": "Quake", **fields}, Reading(), now)


@pytest.mark.parametrize("published", [None, "", NOW + 601, NOW + 7 * 86_400, "9999-12-31"])
def test_a_missing_or_future_time_becomes_the_arrival_time(published):
    first, later = item(published=published), item(now=NOW - 5, published=published)
    assert (first.published, first.dated) == (NOW, False)
    assert (first.id, first.version) == (later.id, later.version)


def test_a_clock_slightly_ahead_is_believed():
    assert item(published=NOW + 600).dated


def test_one_url_with_tracking_is_one_item_and_one_version():
    one = item(url="https://example.com/a?utm_source=x")
    other = item(url="http://m.example.com/a#top")
    assert (one.id, one.version) == (other.id, other.version)


def test_an_edit_keeps_the_id_and_changes_the_version():
    old, new = item(url="example.com/a"), item(url="example.com/a", title="Big quake")
    assert old.id == new.id
    assert old.version != new.version


@pytest.mark.parametrize("change", [{"text": "x"}, {"source": "Wire"}, {"published": NOW}])
def test_different_content_derives_different_ids(change):
    assert item().id != item(**change).id


@pytest.mark.parametrize("rounded", ["4.43E+17", "4,43E+17", 4.43e17])
def test_rounded_ids_do_not_collapse_items(rounded):
    assert item(id=rounded).id != item(id=rounded, title="Flood").id


@pytest.mark.parametrize(
    ("fields", "name", "expected"),
    [
        ({"id": 0}, "id", "0"),
        ({"id": "007"}, "id", "007"),
        ({"id": "12.0"}, "id", "12"),
        ({"id": "4e17"}, "id", "4e17"),
        ({}, "kind", "article"),
        ({"title": None, "text": "wow"}, "kind", "post"),
        ({"title": None, "text": "http://example.com/a"}, "kind", "post"),
        ({"title": None, "text": "word " * 200}, "kind", "article"),
        ({"kind": "Post"}, "kind", "post"),
        ({"kind": "video"}, "kind", "article"),
        ({"url": "example.com/a"}, "source", None),
        ({"source": {"id": None, "name": "Wire"}}, "source", "Wire"),
        ({"desk": "NA"}, "desk", "NA"),
        ({"Lang": "en_GB"}, "language", "en-gb"),
        ({"category": ["World", "Asia"]}, "category", "World"),
        ({"description": "Short", "content": "Long"}, "text", "Long"),
        ({"description": "Short", "content": ""}, "text", "Short"),
        ({"title": "Two\nlines"}, "title", "Two lines"),
        ({"stance": -2}, "stance", -2),
        ({"stance": "+1.0"}, "stance", 1),
        ({"stance": "(1)"}, "stance", -1),
        ({"stance": "Centre"}, "stance", 0),
        ({"stance": "left-center"}, "stance", -1),
        ({"stance": "RIGHT"}, "stance", 2),
        ({"stance": 7}, "stance", None),
        ({"stance": True}, "stance", None),
        ({"url": 7}, "url", None),
        ({"updated": "2014-13-45"}, "updated", None),
        ({"updated": NOW * 2}, "updated", None),
    ],
)
def test_fields_are_understood_or_dropped(fields, name, expected):
    assert getattr(item(**fields), name) == expected


def test_a_date_column_and_a_time_column_make_one_time():
    assert timestamp(item(Date="2014-03-10", Time="08:30").published) == "2014-03-10T08:30:00Z"


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (None, "not null"),
        ([1], "not a list"),
        ({"id": 1}, "neither"),
        ({"title": "<b> </b>"}, "neither"),
        ({"title": ["a"]}, "`title` must be a string"),
        ({"title": "a", "id": {}}, "`id` must be"),
        ({"title": "a", "id": "x" * 513}, "limit of 512"),
        ({"text": "x" * (MAX_RECORD_CHARS + 1)}, "limit of 5,000,000"),
    ],
)
def test_a_record_of_the_wrong_shape_says_why(raw, reason):
    with pytest.raises(RecordError, match=reason):
        parse_record(raw, Reading(), NOW)


KEYS = st.sampled_from(
    [*Item.__slots__, "id_str", "user", "data", "includes", "referenced_tweets", "delete", "status"]
)
SCALARS = st.none() | st.integers() | st.floats() | st.text() | st.text("0123456789-/:. TZ+e")
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=4)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_record_is_read_or_rejected(fields):
    with suppress(RecordError):
        assert parse_record({"text": "a", **fields}, Reading(), NOW).id
