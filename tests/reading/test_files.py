import bz2
import gzip
import io
import json
import lzma
import sys
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsweave.errors import InputError
from newsweave.reading.files import read_files
from newsweave.reading.formats import read_content
from newsweave.reading.items import Reading
from newsweave.reading.json_files import read_json_values
from newsweave.reading.limits import EXCERPT_CHARS, HARMLESS_BYTES, MAX_DEPTH, MAX_RECORD_CHARS
from newsweave.reading.tables import ITEM_COLUMNS
from newsweave.records import Item, Reject, timestamp

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORDS = [
    {"id": "1", "title": 'Café, "Bohol"', "published": "2014-03-04T08:00:00Z"},
    {"id": "2", "title": "Rescue", "published": "2014-03-25T09:00:00Z"},
]
ONE, TWO = (json.dumps(record, ensure_ascii=False) for record in RECORDS)
LINES = f"{ONE}\n{TWO}\n"
CSV = 'id,title,published\n1,"Café, ""Bohol""",2014-03-04 08:00\n2,Rescue,2014-03-25 09:00\n'
TSV = 'id\ttitle\tpublished\n1\tCafé, "Bohol"\t2014-03-04 08:00\n2\tRescue\t2014-03-25 09:00\n'


def zipped(data: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("news/items", data)
        archive.writestr("__MACOSX/news/._items", b"\0\5")
    return buffer.getvalue()


def outline(records):
    """Each item's id, and each reject's line or, where it has none, its number."""
    return [
        each.id if isinstance(each, Item) else each.origin.get("line") or each.origin["record"]
        for each in records
    ]


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstd.compress,
    "zip": zipped,
}
SAME = {
    "windows lines": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "joined files": f"\ufeff{ONE}\n\ufeff{TWO}",
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "array with a trailing comma": f"[\n{ONE},\n{TWO},\n]",
    "array under a comment": "// saved today\n" + json.dumps(RECORDS, indent=2),
    "pretty objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapper": json.dumps({"status": "ok", "articles": RECORDS}),
    "titled wrapper": json.dumps({"title": "Export", "items": RECORDS}, indent=2),
    "nested wrapper": json.dumps({"response": {"docs": RECORDS}}, indent=2),
    "a page a line": f'{{"items": [{ONE}]}}\n{{"items": []}}\n{{"items": [{TWO}]}}\n',
    "csv": CSV,
    "tsv": TSV,
    "windows csv": "\ufeff" + CSV.replace("\n", "\r\n") + ",,\r\n\r\n",
    "old mac csv": CSV.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TSV.replace("\t", ";"),
    "aliases": CSV.replace("id,title,published", "ID, Headline ,Published At (UTC)"),
    "title rows": "Summary\nExported,today\n\n" + CSV,
    "repeated header": CSV.replace("\n2,", "\nid,title,published\n2,"),
    "day first": CSV.replace("2014-03-04", "04/03/2014").replace("2014-03-25", "25/03/2014"),
    "month first": CSV.replace("2014-03-04", "3/4/14").replace("2014-03-25", "3/25/14"),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_result_of_the_clean_file(read, name):
    assert sorted(read(SAME[name]), key=lambda item: item.id) == read(LINES)


@pytest.mark.parametrize("pack", [bytes, *PACKERS.values()], ids=["plain", *PACKERS])
def test_packed_files_read_alike_and_report_their_size_on_disk(read, tmp_path, pack):
    path, sizes = tmp_path / "packed.txt", []
    path.write_bytes(pack(CSV.encode()))
    assert list(read_files([path], Reading(), sizes.append)) == read(LINES)
    assert sum(sizes) == path.stat().st_size


def test_a_dash_is_standard_input(read, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINES.encode()))))
    assert list(read_files([Path("-")], Reading(), lambda _: None)) == read(LINES)


def test_a_first_record_is_read_without_waiting_for_more():
    def slow_pipe():
        yield f"{ONE}\n".encode()
        pytest.fail("waited for a second record")

    assert next(read_content(slow_pipe(), Reading(), "-", ITEM_COLUMNS)).value == RECORDS[0]


@pytest.mark.parametrize("name", ["missing", "."])
def test_an_unreadable_file_stops_everything_before_it_starts(tmp_path, name):
    (tmp_path / "good").write_bytes(LINES.encode())
    with pytest.raises(InputError, match="cannot read"):
        read_files([tmp_path / "good", tmp_path / name], Reading(), lambda _: None)


@pytest.mark.parametrize("id_", [2**53 + 1, 2**64 + 1, 10**30 + 7, "1.10"])
@pytest.mark.parametrize("form", ['{"id": %s, "text": "a"}', '[{"id": %s, "text": "a"}]'])
def test_numeric_ids_keep_every_digit(read, form, id_):
    assert outline(read(form % id_)) == [str(id_)]


def test_half_an_emoji_and_nan_do_not_lose_a_post(read):
    (post,) = read('{"text": "wow \\ud83d", "title": NaN}')
    assert (post.title, post.text) == ("", "wow")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("not json", "not valid JSON"),
        ('{"id": 3, "title": "cut', "not valid JSON"),
        ("null", "must be an object"),
        ("[1, 2]", "must be an object"),
        ('{"id": 3}', "neither"),
        ('{"title": "a", "x": ' + "[" * MAX_DEPTH + "]" * MAX_DEPTH + "}", "nested deeper"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_bad_line_is_kept_with_its_place_and_the_rest_goes_on(read, tmp_path, bad, reason, line):
    lines = [ONE, TWO]
    lines.insert(line - 1, bad)
    records = read("\n".join(lines))
    reject = records.pop(line - 1)
    assert (reject.origin, reject.payload) == ({"file": str(tmp_path / "input"), "line": line}, bad)
    assert reason in reject.reason
    assert outline(records) == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f'[\n{ONE},\n{{"title": oops}},\n7,\n{TWO}]', ["1", 3, 4, "2"]),
        (f'{{"errors": [],\n"articles": [{ONE},\n{{"title": oops}},\n{TWO}]}}', ["1", 3, "2"]),
        (f'{{"articles": [{ONE}], {TWO}]}}', ["1", "2", 1]),
        (f"[{ONE},\n{TWO[:20]}", ["1", 2]),
        (f"[{ONE},\n{TWO}", ["1", "2", 3]),
        (f'{{"articles": [{ONE}, {TWO[:20]}', ["1", 1]),
        (f'{{"id": 3, "ti\n{ONE}\n{{"items": [{TWO}]}}\n', [1, "1", "2"]),
        ('id,title\n1,"two\nlines"\n3,one,too many\n2,b\n', ["1", 4, "2"]),
        ('id,title\n3,"never, closed\n1,a\n2,b\n', [2, "1", "2"]),
        ('id\ttitle\n1\t"Go" she said\n2\t"open\n3\t12"\n', ["1", "2", "3"]),
        ("id,kind,url\n1,article,example.com\n", [1]),
        ("<html><body>Not found</body></html>", [1]),
        ("", []),
        ("id,title\n", []),
    ],
)
def test_damage_costs_only_the_record_it_is_in(read, content, expected):
    assert outline(read(content)) == expected


def test_commas_are_text_in_a_table_of_one_column(read):
    assert [item.title for item in read('Title\na, b\n"c, d"\n')] == ["a, b", "c, d"]


@pytest.mark.parametrize("name", ["gzip", "xz"])
def test_a_truncated_archive_keeps_the_records_before_the_cut(read, name):
    packed = PACKERS[name]("".join(f'{{"title": "n{n**5}"}}\n' for n in range(2000)).encode())
    *items, reject = read(packed[: len(packed) // 2])
    assert len(items) > 500
    assert all(isinstance(item, Item) for item in items)
    assert "cut off" in reject.reason
    assert reject.origin["line"] == len(items) + 1


@pytest.mark.parametrize("others", [[], ["25/03/2014", "03/25/2014"]])
def test_a_date_that_nothing_settles_is_rejected_with_the_fix(read, others):
    content = "title,date\n" + "".join(f"a,{date}\n" for date in ["03/04/2014", *others])
    reject = read(content)[-1]
    assert "03/04/2014" in reject.reason
    assert "--date-order" in reject.reason
    assert reject.origin["line"] == 2
    assert timestamp(read(content, date_order="day-first")[0].published).startswith("2014-04-03")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("content", [LINES, CSV], ids=["json", "csv"])
def test_another_encoding_needs_the_option_and_says_so(read, content, encoding):
    reject = read(content.encode(encoding))[0]
    assert "--encoding" in reject.reason
    assert b"\0" not in reject.payload.encode()
    assert read(content.encode(encoding), encoding=encoding) == read(LINES)


def test_an_unknown_encoding_is_named(read):
    with pytest.raises(InputError, match="--encoding klingon"):
        read(LINES, encoding="klingon")


@pytest.mark.parametrize(
    "form",
    [
        '{"id": 1, "text": "%s"}\n{"id": 2, "text": "b"}\n',
        '[{"id": 1, "text": "%s"}, {"id": 2, "text": "b"}]',
        '{"items": [{"id": 1, "text": "%s"}, {"id": 2, "text": "b"}]}',
        'id,text\n1,"%s"\n2,b\n',
    ],
)
def test_a_long_article_passes_and_one_past_the_limit_is_refused_alone(read, form):
    assert len(read(form % ("x" * 700_000))[0].text) == 700_000
    reject, item = read(form % ("x" * (MAX_RECORD_CHARS + 200_000)))
    assert "limit of 5,000,000" in reject.reason
    assert (len(reject.payload), item.id) == (EXCERPT_CHARS, "2")


@pytest.mark.parametrize("start", [b'{"text": "', b'[{"text": "', b"text\n"])
def test_an_endless_record_is_skipped_in_bounded_memory(start):
    chunks = (start if n == 0 else b"x" * 65_536 for n in range(800))
    tracemalloc.start()
    try:
        assert len(list(read_content(chunks, Reading(), "big", ITEM_COLUMNS))) == 1
        assert tracemalloc.get_traced_memory()[1] < 8 * MAX_RECORD_CHARS
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["gzip", "zstd", "zip"])
def test_a_compression_bomb_is_refused(read, name):
    block = b"x" * 1_000_000
    blocks = HARMLESS_BYTES // len(block) + 1
    bomb = zipped(block * blocks) if name == "zip" else PACKERS[name](block) * blocks
    (reject,) = read(bomb)
    assert isinstance(reject, Reject)
    assert "compression bomb" in reject.reason


TRICKY = st.text('a"\\[]{},:\n é', max_size=6)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(TRICKY, TRICKY | st.lists(TRICKY), max_size=2)), st.integers(1, 9))
def test_an_array_reads_the_same_wherever_its_chunks_end(values, size):
    text = json.dumps(values, indent=1)
    chunks = (text[at : at + size] for at in range(0, len(text), size))
    assert [raw.value for raw in read_json_values(chunks)] == values
