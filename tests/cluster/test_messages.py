"""What is written to a topic reads back as it was. These need no broker."""

import json
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from newsweave.cluster import messages, parcels
from newsweave.cluster.merging import AHEAD_BYTES, AHEAD_RECORDS, PATIENCE_SECONDS, Merger
from newsweave.cluster.topics import Topics
from newsweave.errors import BrokerError, RecordError
from newsweave.reading.items import Reading, parse_record
from newsweave.records import Deletion, Reject
from newsweave.schemas.published import RECORDS, json_schema

NOW = 1_700_000_000
seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)

PIECES = ["&amp;", "amp;", "&lt;", "&gt;", "&#60;", "&", "<", ">", "<b>", "b", "</p>", "x", " "]
PIECES += ["\n", "é", "e\u0301", "\u200b", "\0", "\x1b[0m", "none", "1.0", "4.4E+17", "😀", '"']
words = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=8)
times = st.integers(10**8, NOW) | st.sampled_from(["Mon, 10 Mar 2014 08:00:00 PST", "1969-07-20"])
LABELS = ("id", "title", "text", "source", "language", "category", "subcategory", "repost_of")
items = st.fixed_dictionaries(
    {"title": words},
    optional=dict.fromkeys((*LABELS[:1], *LABELS[2:], "desk"), words)
    | {"published": times, "updated": times, "kind": st.sampled_from(["post", "article"])}
    | {"url": words.map("https://m.example.org/a?b=".__add__), "stance": st.integers(-3, 3)},
)
deletions = st.fixed_dictionaries({"action": st.just("delete"), "id": words})


@seeded
@given(
    items | deletions,
    st.sampled_from(["default", "none", "a  <b>"]),
    st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
@example({"title": "a", "source": "&lt;b&gt;", "url": "http://a.org/?b&amp;amp;c"}, "-", "utf-8")
def test_a_worker_reads_from_publish_what_ingest_reads_from_the_file(raw, desk, encoding):
    try:
        record = parse_record(raw, Reading(desk), NOW)
    except RecordError:
        assume(False)
    message = messages.message_of(record, Topics("t"))
    reading = Reading("other", encoding=encoding, kind="article")
    [again] = messages.read(message.value, message.headers, {}, reading)
    if not isinstance(record, Deletion) and not record.dated:
        again = replace(again, published=NOW)
    assert again == record


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_producers_may_use_the_encoding_that_is_set(encoding):
    value = '{"title": "Café"}'.encode(encoding)
    [item] = messages.read(value, (), {}, Reading(encoding=encoding))
    assert item.title == "Café"


@pytest.mark.parametrize("header", [b"\xff", b"a\0", b"a" * 201])
def test_a_desk_header_that_names_no_desk_is_refused(header):
    [reject] = messages.read(b'{"title": "A"}', [("newsweave-desk", header)], {}, Reading())
    assert isinstance(reject, Reject) and "newsweave-desk" in reject.reason


@pytest.fixture
def parcel(enrich):
    item = parse_record({"title": "Quake hits Bohol"}, Reading(), NOW)
    every = [parcels.Enriched(item, {"offset": 1}, 2.5, *parcels.packed(enrich([item])[0]))]
    every.append(parcels.Enriched(Deletion("d", "a"), {"offset": 2}, 3.5))
    return every, parcels.pack(every, enrich.signature)


def test_a_parcel_unpacks_to_what_was_packed_and_a_cut_one_is_refused(parcel, enrich):
    every, packed = parcel
    assert parcels.unpack(packed, enrich.has_signature) == (every, True)
    for length in range(0, len(packed), 7):
        with pytest.raises(RecordError):
            parcels.unpack(packed[:length], enrich.has_signature)


def test_a_parcel_from_a_newer_worker_stops_the_linker_and_is_not_set_aside(parcel, enrich):
    with pytest.raises(BrokerError, match="Upgrade"):
        parcels.unpack(parcel[1][:4] + b"\xff" + parcel[1][5:], enrich.has_signature)


@seeded
@given(st.lists(st.lists(st.integers(0, 30)), max_size=5), st.booleans(), st.randoms())
def test_a_backlog_is_merged_by_time_however_it_is_fetched(backlogs, in_order, random):
    backlogs = [sorted(each) if in_order else each for each in backlogs]
    unread = {p: [(p, n, time) for n, time in enumerate(its)] for p, its in enumerate(backlogs)}
    every, merger, released = list(chain(*unread.values())), Merger(), []
    while unread := {partition: its for partition, its in unread.items() if its}:
        partition = random.choice(list(unread))
        for _ in range(random.randint(1, len(unread[partition]))):
            entry = unread[partition].pop(0)
            merger.add(partition, entry[2], 1, entry)
        released += merger.release({p for p, its in unread.items() if its}, now=0)
        # Offsets are committed up to each head, so all before it must be out.
        for partition, number, _ in merger.heads.values():
            assert sum(entry[0] == partition for entry in released) == number
    assert sorted(released, key=lambda entry: entry[0]) == every
    assert not in_order or released == sorted(released, key=lambda entry: entry[2])


def test_a_partition_that_gives_nothing_holds_up_the_others_only_for_a_while():
    merger = Merger()
    merger.add("busy", 5, 1, "a")
    assert merger.release({"stuck"}, now=0) == []
    assert merger.release({"stuck"}, now=PATIENCE_SECONDS) == ["a"]
    merger.add("busy", 6, 1, "b")
    assert merger.release({"stuck"}, now=PATIENCE_SECONDS) == ["b"]


def test_a_partition_that_is_far_ahead_is_not_read_from():
    merger = Merger()
    for time in range(AHEAD_RECORDS):
        merger.add("many", time, 1, None)
    merger.add("large", 0, AHEAD_BYTES, None)
    merger.add("few", 0, 1, None)
    assert merger.full == {"many", "large"}


def test_the_published_schemas_are_current():
    """If not, run docs/schemas/write.py."""
    files = (Path(__file__).parents[2] / "docs/schemas").glob("*.json")
    published = {file.stem: json.loads(file.read_text()) for file in files}
    assert published == {name: json_schema(name) for name in RECORDS}
