import pytest

from newsweave.reading.feeds import read_feed
from newsweave.reading.items import Reading
from newsweave.records import Item, Reject, timestamp

RSS = """<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel><title>Café Daily</title><link>https://example.com/</link>
<item><guid isPermaLink="false">1</guid><title>Quake &amp;amp; flood: x &lt; y</title>
<link>/quake</link><pubDate>Mon, 10 Mar 2014 00:00:00 PST</pubDate><category>World</category>
<description><![CDATA[<p>One.</p><p>Two.</p>]]></description></item>
<item><guid>2</guid><title>Rescue</title><pubDate>soon, 99</pubDate>
<source url="https://example.org/">Wire</source></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Café Daily</title>
<entry><id>1</id><title>Quake &amp; flood: x &lt; y</title><link href="https://example.com/quake"/>
<updated>2014-03-10T09:00:00+01:00</updated><category term="World"/><summary>Short</summary>
<content type="html">&lt;p>One.&lt;/p>&lt;p>Two.&lt;/p></content></entry></feed>"""


@pytest.mark.parametrize(
    "content",
    [
        RSS,
        ATOM,
        "\ufeff\n" + RSS.replace("\n", "\r\n"),
        RSS.replace("utf-8", "iso-8859-1").encode("latin-1"),
        RSS.replace("utf-8", "utf-16").encode("utf-16"),
        RSS.replace("Rescue", "Search & rescue"),
    ],
    ids=["rss", "atom", "windows", "latin-1", "utf-16", "ill-formed"],
)
def test_an_entry_becomes_an_article(read, content):
    item, *others = read(content)
    assert (item.title, item.text) == ("Quake & flood: x < y", "One.\nTwo.")
    assert (item.source, item.category) == ("Café Daily", "World")
    assert item.url == "https://example.com/quake"
    assert timestamp(item.published) == "2014-03-10T08:00:00Z"
    assert all(isinstance(other, Item) for other in others)


def test_an_entry_survives_a_bad_date_and_names_its_own_outlet(read):
    item = read(RSS)[1]
    assert (item.dated, item.source, item.url) == (False, "Wire", None)


def test_a_guid_is_unique_only_within_its_feed(read):
    edited, elsewhere = RSS.replace("Quake", "Tremor"), RSS.replace("Café", "Harbour")
    assert read(RSS)[0].id == read(edited)[0].id != read(elsewhere)[0].id
    one, other = (next(read_feed(RSS.encode(), url, Reading(), 0)) for url in ("a", "b"))
    assert one.id != other.id


def test_a_cut_off_feed_keeps_its_whole_entries(read):
    item, reject = read(RSS[: RSS.index("cue")])
    assert item.title.startswith("Quake")
    assert (reject.origin["entry"], reject.reason) == (2, "the feed is cut off before its end")


def test_a_feed_that_declares_entities_is_refused(read):
    (reject,) = read(RSS.replace("<rss", '<!DOCTYPE rss [<!ENTITY a "aaaa">]><rss'))
    assert "entities" in reject.reason


def test_a_body_that_names_a_file_is_not_opened(tmp_path):
    (tmp_path / "feed.xml").write_bytes(RSS.encode())
    (reject,) = read_feed(bytes(tmp_path / "feed.xml"), "u", Reading(), 0)
    assert reject == Reject({"feed": "u"}, "this is not an RSS or Atom feed", "")
