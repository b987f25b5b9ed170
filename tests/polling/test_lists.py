import pytest

from newsweave.errors import InputError
from newsweave.polling.lists import MAX_LIST_BYTES, Feed, read_feed_list

OPML = """<?xml version="1.0" encoding="UTF-8"?>
<opml version="1.0">
  <head><title>Subscriptions</title></head>
  <body>
    <outline text="News" title="News">
      <outline text="World">
        <outline type="rss" text="Café &amp; Co" title="Café &amp; Co" description=""
          xmlUrl="https://a.example/rss?id=1&amp;copy=2" htmlUrl="https://www.a.example/"/>
      </outline>
      <!-- <outline type="rss" xmlUrl="https://dropped.example/feed"/> -->
      <outline type="rss" text="Bee" xmlUrl="http://b.example/feed" fullText="true"></outline>
    </outline>
    <outline type="rss" text="Bee, filed twice" xmlUrl="http://b.example/feed"/>
  </body>
</opml>"""
FEEDS = [
    Feed("https://a.example/rss?id=1&copy=2", "Café & Co", site="https://www.a.example/"),
    Feed("http://b.example/feed", "Bee", full_text=True),
]


@pytest.fixture
def read(tmp_path):
    def read(content, *full_text):
        path = tmp_path / "list"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_feed_list([str(path)], full_text)

    return read


@pytest.mark.parametrize(
    "content",
    [
        OPML,
        "\ufeff\n" + OPML.replace("\n", "\r\n"),
        OPML.replace("\n", ""),
        OPML.replace("UTF-8", "UTF-16").encode("utf-16"),
        OPML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        OPML.replace("&amp;", "&"),
        OPML.replace("&amp;", "&amp;amp;"),
        OPML.replace('"', "'"),
        OPML.replace("xmlUrl=", "XMLURL = ").replace("fullText", "fulltext"),
        OPML.replace("xmlUrl", "url"),
        OPML.replace('type="rss" ', ""),
        OPML.replace('description=""', 'description="On 5" disks, <b>and</b> more"'),
        OPML.replace('text="Bee"', 'text="The "Bee"" title="Bee"'),
        OPML.replace("http://b.", " feed://b.").replace("https://a.", "feed:https://a."),
        OPML.replace('"http://b.example/feed"', "http://B.example/feed#top"),
        OPML.replace("</body>", '<outline isComment="true" xmlUrl="http://c.example/"/></body>'),
    ],
)
def test_a_sloppy_export_gives_the_feeds_of_the_clean_one(read, content, caplog):
    assert (read(content), caplog.text) == (FEEDS, "")


def test_what_is_skipped_is_reported_by_line(read, caplog):
    extra = '<outline type="rss" text="Newsletter" xmlUrl="letters@mail.example"/>'
    assert read(OPML[: OPML.index("</body>")] + extra) == FEEDS
    assert "line 14: skipped" in caplog.text
    assert "cut off" in caplog.text


def test_an_address_is_never_taken_for_a_title(read):
    (feed,) = read('<outline text="http://a:pw@a.example/" xmlUrl="http://a:pw@a.example/"/>')
    assert feed.title is None


def test_a_text_file_has_a_url_on_each_line(read, caplog):
    text = """\ufeffMy feeds\r
    # https://dropped.example/feed
    https://a.example/rss?tags=a,b  # the first

    "http://b.example/feed";
    c.example/feed"""
    urls = ["https://a.example/rss?tags=a,b", "http://b.example/feed", "https://c.example/feed"]
    assert [feed.url for feed in read(text)] == urls
    assert [record.getMessage().partition(", ")[2] for record in caplog.records] == [
        "line 1: skipped a line with no feed's URL"
    ]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "names no feeds"),
        ('<opml><body><outline text="Empty folder"/></body></opml>', "names no feeds"),
        ("<rss><channel><link>https://a.example/</link></channel></rss>", "not a list of feeds"),
        (b"PK\x03\x04\0\0https://a.example/", "must be unpacked"),
        ('{"items": [{"url": "https://a.example/an-article"}]}', "not a list of feeds"),
        (OPML.replace('"true"', '"maybe"'), 'line 11: fullText must be "true" or "false"'),
        (OPML + " " * MAX_LIST_BYTES, "larger than the limit"),
    ],
    ids=["empty", "folders", "feed", "zip", "json", "attribute", "large"],
)
def test_an_unusable_list_says_why(read, content, problem):
    with pytest.raises(InputError, match=problem):
        read(content)


@pytest.mark.parametrize(
    "source", ["a.example/feed?key=SECRET", "ftp://ada:SECRET@a.example/", "http://ada:SECRET@"]
)
def test_a_source_that_is_no_file_or_url_is_refused_without_its_credentials(source):
    with pytest.raises(InputError, match="https://") as refusal:
        read_feed_list([source])
    assert "SECRET" not in str(refusal.value)


def test_full_text_opts_in_a_listed_feed_and_refuses_any_other(read):
    assert [feed.full_text for feed in read(OPML, FEEDS[0].url)] == [True, True]
    with pytest.raises(InputError, match="not among the --feeds"):
        read(OPML, "https://typo.example/feed")


def test_a_url_is_a_list_or_a_feed_by_its_content(site, sites):
    other = sites()
    feed = other.feed("a", path="/latest.xml")
    assert read_feed_list([site.serve("/export.xml", OPML), feed]) == [*FEEDS, Feed(feed)]


def test_a_url_that_is_plainly_a_feed_is_not_fetched_to_find_out(site):
    assert read_feed_list([site.feed("a")]) == [Feed(site.url + "/feed")]
    assert site.requests == []


def test_a_list_that_is_down_stops_the_start_and_a_feed_does_not(site):
    assert read_feed_list([site.url + "/news"]) == [Feed(site.url + "/news")]
    with pytest.raises(InputError, match=r"cannot fetch .*/feeds\.opml: HTTP 404"):
        read_feed_list([site.url + "/feeds.opml"])


def test_the_starter_list_names_thirty_outlets_and_opts_none_in():
    feeds = read_feed_list(["starter"])
    assert len({feed.title for feed in feeds}) == len(feeds) == 30
    assert all(feed.url.startswith("https://") and not feed.full_text for feed in feeds)
