"""Input that would take time or memory without end."""

import socketserver
import struct
import threading
from contextlib import closing, suppress

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from fuzz_targets import TARGETS

from newsweave.cluster import bombs, parcels
from newsweave.errors import InputError, RecordError
from newsweave.polling import opml
from newsweave.reading import parsers
from newsweave.reading.files import read_files
from newsweave.reading.items import Reading
from newsweave.reading.tweets import page_posts
from newsweave.watchlists.services import Service

# feedparser's pattern for the declaration takes cubic time on this.
STALLING = b'<?xml version="1.0"?><rss><outline ' + b'encoding="' * 50_000


def test_a_feed_or_a_list_that_stalls_its_parser_is_given_up(tmp_path, monkeypatch):
    (tmp_path / "feed").write_bytes(STALLING)
    with closing(parsers.Parsers(seconds=0.2)) as hasty:
        for module in parsers, opml:
            monkeypatch.setattr(module, "shared_parsers", lambda: hasty)
        [reject] = read_files([tmp_path / "feed"], Reading(), lambda _: None)
        assert "took over 0.2 seconds" in reject.reason
        with pytest.raises(InputError, match=r"cannot read list: .* took over"):
            opml.parse_list(STALLING, "list")


def batch(offset, codec, *values):
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, -1, 1 << 30)
    for at, value in enumerate(values):
        builder.append(at, 0, None, value, [])
    return struct.pack(">q", offset) + builder.build()[8:]


def fetched(*batches):
    records = MemoryRecords(bombs.defused(b"".join(batches)))
    every = list(iter(records.next_batch, None))
    assert all(each.validate_crc() for each in every)
    return [(one.offset, one.value and len(one.value)) for each in every for one in each]


@pytest.mark.parametrize("codec", [1, 3, 4], ids=["gzip", "lz4", "zstd"])
def test_a_kafka_fetch_is_unpacked_only_as_far_as_is_harmless(monkeypatch, codec):
    monkeypatch.setattr(bombs, "HARMLESS_BYTES", 100_000)
    small, large = batch(0, codec, bytes(500)), batch(1, codec, bytes(60_000))
    bomb = batch(1, codec, bytes(60_000), bytes(60_000))
    assert fetched(small, bomb, batch(3, 0, b"a")) == [(0, 500), (2, None)]
    assert fetched(small, large, batch(2, 0, b"a")) == [(0, 500), (1, 60_000)]
    assert fetched(small, large[:-1]) == [(0, 500)]


def test_an_alert_is_delivered_though_the_reply_never_ends():
    class Endless(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(10_000)
            with suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                for _ in range(1000):
                    self.request.sendall(bytes(100_000))
                read_whole.set()

    read_whole = threading.Event()
    with socketserver.TCPServer(("127.0.0.1", 0), Endless) as server:
        (serving := threading.Thread(target=server.handle_request)).start()
        service = Service(f"json://127.0.0.1:{server.server_address[1]}", trusted=False)
        assert service.send("Title", "Body")
        serving.join()
    assert not read_whole.is_set()


@pytest.mark.parametrize(
    ("name", "start", "repeated", "end"),
    [
        ("tables", "title\n", 'a","b\n', ""),
        ("texts", "a", "\u0301\u0316" * 10, ""),
        ("json_items", '{"title": "A", "', "\u0301\uff9e" * 10, '": 1}'),
        ("clicks", '{"reader": "r"}\n"', '\\"' * 10, ""),
        ("feed_lists", "<outline ", "text=" * 4, '"'),
        ("model_replies", "", "a[" * 20, ""),
    ],
)
def test_repetition_does_not_make_a_parser_quadratic(name, start, repeated, end):
    """Nothing is timed: in quadratic time, these would stall the tests."""
    assert TARGETS[name]((start + repeated * 15_000 + end).encode()) in (True, False)


def test_a_page_of_many_posts_and_authors_is_not_searched_for_each():
    class Counted(dict):
        looks = 0

        def get(self, name):
            Counted.looks += 1
            return super().get(name)

    posts = [{"id": str(n), "author_id": str(n)} for n in range(100)]
    users = [Counted(id=str(n)) for n in range(100)]
    assert [one["includes"]["users"][0] for one in page_posts(posts, {"users": users})] == users
    assert Counted.looks <= len(users)


def test_a_parcel_with_a_value_of_the_wrong_type_is_refused():
    [parcel] = TARGETS["kafka_parcels"].seeds
    with pytest.raises(RecordError, match="only enrich workers"):
        parcels.unpack(parcel.replace(b'"en"', b"true"), lambda _: True)
