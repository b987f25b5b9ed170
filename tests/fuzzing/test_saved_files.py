"""Files as spreadsheets, editors, PowerShell, pandas, R and databases save them."""

import gzip
import io
import os
import tarfile
import zipfile

import pytest

from newsweave.calibration.labels import Label, read_labels
from newsweave.errors import InputError
from newsweave.polling.opml import parse_list
from newsweave.queries.parsing import QUERIES
from newsweave.reading.clicks import CLICKS
from newsweave.reading.files import read_files_as
from newsweave.reading.forms import ITEMS
from newsweave.reading.items import Reading
from newsweave.reading.mind import read_news
from newsweave.settings import Settings
from newsweave.watchlists.files import read_terms


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return saved


@pytest.fixture
def read(saved):
    return lambda form, content: list(
        read_files_as(form, [saved(content)], Reading(), lambda _: None)
    )


def tar():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("items.csv"))
    return file.getvalue()


def numbers():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("Index/Document.iwa", b"\0\x12\x88")
    return file.getvalue()


@pytest.mark.parametrize("form", [ITEMS, CLICKS, QUERIES], ids=lambda form: form.name)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tar(), "tar archive"),
        (gzip.compress(tar()), "tar archive"),
        (numbers(), "workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "workbook"),
        (b"PAR1\x15\x04", "Parquet"),
        ("{\\rtf1\\ansi\n\\f0 quake\\\nstrike}", "rich text"),
        ('{"text":{"0":"quake","1":"strike"},"reader":{"0":"a","1":"b"}}', 'orient="records"'),
        ('{"0":{"text":"quake"},"1":{"text":"strike"}}', 'orient="records"'),
        ("reader,item,clicked,text\r\nr,a,0,quake\r\n".encode("utf-16"), "--encoding"),
    ],
    ids=range(9),
)
def test_a_file_of_another_kind_is_named_and_gives_no_records(read, form, content, cause):
    [reject] = read(form, content)
    assert cause in reject.reason


@pytest.mark.parametrize("empty", ["NA", "<NA>", "\\N", "NULL"])
def test_the_marks_of_empty_cells_are_neither_one_id_nor_text(read, empty):
    rows = "".join(f"{empty},{title},{empty},{empty}\n" for title in ("One", "Two"))
    one, two = read(ITEMS, f"id,title,text,source\n{rows}")
    assert one.id != two.id
    assert (one.title, one.text, one.source) == ("One", "", None)


def test_ids_that_a_spreadsheet_took_for_formulas_stay_separate_items(read):
    assert len({item.id for item in read(ITEMS, "id,title\n#NAME?,One\n#NAME?,Two\n")}) == 2


def test_an_object_or_a_list_that_pandas_printed_gives_its_name(read):
    [item] = read(ITEMS, """title,source,category\nA,"{'id': None, 'name': 'Wire'}",['asia']\n""")
    assert (item.source, item.category) == ("Wire", "asia")


def test_a_markdown_table_gives_only_its_rows(read):
    table = "```\n| id | title |\n|---|:---:|\n| a | One |\n```\n"
    assert [(item.id, item.title) for item in read(ITEMS, table)] == [("a", "One")]


def test_powershells_dates_are_read(read):
    [item] = read(ITEMS, r'[{"title": "One", "published": "\/Date(1394438400000)\/"}]')
    assert item.published == 1394438400


@pytest.mark.parametrize(
    "cell",
    ["('1', '2')", 'c(""1"", ""2"")', "[np.int64(1), np.int64(2)]", "['1'\n '2']", "{1,2}"],
)
def test_a_printed_list_of_clicks_gives_its_ids(read, cell):
    [click] = read(CLICKS, f'reader,clicked\nr,"{cell}"\n')
    assert click.clicked == ["1", "2"]


@pytest.mark.parametrize("cell", ["System.Object[]", "[1 2 ... 8 9]"])
def test_a_list_that_was_saved_without_its_ids_is_rejected(read, cell):
    [reject] = read(CLICKS, f"reader,clicked\nr,{cell}\n")
    assert "without its items" in reject.reason


def test_a_flag_beside_an_item_is_never_taken_for_an_id(read):
    rows = "".join(f"r,a,{flag}\n" for flag in ("t", "Y", "3", "f", "N", "FALSCH"))
    *clicks, reject = read(CLICKS, f"reader,item,clicked\n{rows}")
    assert [click.clicked for click in clicks] == [["a"]] * 3 + [[]] * 2
    assert "'FALSCH'" in reject.reason


def test_a_report_of_queries_gives_what_was_searched_for(read):
    report = "query,count\ncafe\u0301,1e+05\ntotal,7\nGrand Total,100007\n"
    assert [(q.text, q.count) for q in read(QUERIES, report)] == [("café", 100_000), ("total", 7)]


def test_labels_that_pandas_or_r_left_empty_are_not_one_event(saved):
    labels = read_labels(saved("id,event,story\na,12.0,NA\nb,12,nan\n"), Reading())
    assert labels == {"a": Label("12"), "b": Label("12")}
    with pytest.raises(InputError, match=r"line 2: 4\.43E\+17 was rounded"):
        read_labels(saved("id,event\n4.43E+17,a\n"), Reading())


@pytest.mark.parametrize("header", ["\tid\tcategory\tsubcategory\ttitle", "\t0\t1\t2\t3"])
def test_mind_news_may_be_saved_again_by_pandas(saved, header):
    news = read_news(saved(f'{header}\n0\tN1\tnews\tworld\t"A ""no"" vote"\n'), Reading())
    assert {id_: article.title for id_, article in news.items()} == {"N1": 'A "no" vote'}


def test_terms_on_one_line_are_not_taken_for_one_phrase(saved):
    assert read_terms(saved("Acme, Inc.\n"), Reading()) == ["Acme, Inc."]
    with pytest.raises(InputError, match="one term a line"):
        read_terms(saved("Bohol, Cebu, Leyte\n"), Reading())


@pytest.mark.parametrize(
    "listed",
    [
        'url,name\n"{}",Café\n{},Bee\n',
        "Café;{};2014\nBee;{};2015\n",
        "- [Café]({})\n- See {}.\n",
        "“{}”\n{}\n",
    ],
)
def test_a_feeds_address_ends_with_its_cell_or_its_link(listed):
    urls = ["https://a.example/rss?cat=1,2", "https://b.example/feed"]
    assert [feed.url for feed in parse_list(listed.format(*urls).encode(), "list")] == urls


def test_a_table_of_feeds_that_could_be_plain_addresses_gets_a_warning(caplog):
    parse_list(b"https://a.example/rss,Ay\nhttps://b.example/rss,Bee\n", "list")
    assert "A table needs a header" in caplog.text


@pytest.fixture
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("NEWSWEAVE_")]:
        monkeypatch.delenv(name)
    return tmp_path / "newsweave.toml"


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("desk", "world\r", "world"),
        ("desk", '"world" ', "world"),
        ("keep_searches", "False\r", False),
        ("kafka", '["a:1", "b:2"]', ["a:1", "b:2"]),
        ("feeds", "starter\nhttps://a.example/1,2", ["starter", "https://a.example/1,2"]),
    ],
)
def test_a_variable_means_what_its_file_said(toml, monkeypatch, name, typed, meant):
    monkeypatch.setenv(f"NEWSWEAVE_{name.upper()}", typed)
    assert getattr(Settings.load({}), name) == meant


def test_a_misspelt_variable_is_pointed_out(toml, monkeypatch, caplog):
    monkeypatch.setenv("NEWSWEAVE_READ_TOKENS", "a-secret-of-some-length")
    monkeypatch.setenv("NEWSWEAVE_SERVICE_HOST", "10.0.0.1")
    Settings.load({})
    assert caplog.messages == [
        "NEWSWEAVE_READ_TOKENS is not a setting. Is it NEWSWEAVE_READ_TOKEN?"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (rb'data = "C:\news\temp"', "single quotes"),
        (b'data = "~nobody-here/news"', "no user's home"),
        ('desk = "world"'.encode("utf-16"), "save it as UTF-8"),
        (b"feeds = " + b"[" * 2000, "cannot read"),
    ],
    ids=range(4),
)
def test_settings_that_cannot_mean_what_they_say_are_refused(toml, content, cause):
    toml.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Settings.load({})
