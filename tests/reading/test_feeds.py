import json

import pytest

from newsweave.reading.feeds import Provenance, read_feed
from newsweave.reading.items import Reading
from newsweave.records import Item, timestamp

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


def fetched(content, key="k", **known):
    about = Provenance(key, "shown", "https://example.com/news/feed", **known)
    data = content.encode() if isinstance(content, str) else content
    return read_feed(data, about, Reading(), 2_000_000_000)


@pytest.mark.parametrize(
    "content",
    [
        RSS,
        ATOM,
        "\ufeff\n" + RSS.replace("\n", "\r\n"),
        RSS.replace("utf-8", "iso-8859-1").encode("latin-1"),
        RSS.replace("utf-8", "utf-16").encode("utf-16"),
        RSS.replace("Rescue", "Search & rescue"),
        b"\n" * 20 + RSS.replace("utf-8", "mac-roman").encode("mac-roman"),
    ],
    ids=["rss", "atom", "windows", "latin-1", "utf-16", "ill-formed", "blank lines"],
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
    assert fetched(RSS, key="a").records[0].id != fetched(RSS, key="b").records[0].id


def test_a_cut_off_feed_keeps_its_whole_entries(read):
    item, reject = read(RSS[: RSS.index("cue")])
    assert item.title.startswith("Quake")
    assert (reject.origin["entry"], reject.reason) == (2, "the feed is cut off before its end")


def test_a_feed_that_declares_entities_is_refused(read):
    (reject,) = read(RSS.replace("<rss", '<!DOCTYPE rss [<!ENTITY a "aaaa">]><rss'))
    assert "entities" in reject.reason


def test_a_body_that_names_a_file_is_not_opened(tmp_path):
    (tmp_path / "feed.xml").write_bytes(RSS.encode())
    contents = fetched(bytes(tmp_path / "feed.xml"))
    assert (contents.records, contents.damage) == ([], "this is not an RSS or Atom feed")


def test_the_outlet_s_given_name_replaces_the_title_but_not_an_entry_s_own_source():
    assert [item.source for item in fetched(RSS, outlet="Café").records] == ["Café", "Wire"]


def test_a_feed_is_read_in_the_charset_that_its_server_states():
    data = RSS.partition("?>")[2].replace("Café", "Кафе").encode("koi8-r")
    assert fetched(data, charset="koi8-r").title == "Кафе Daily"


@pytest.mark.parametrize(("written", "seconds"), [(" 15 ", 900), ("soon", 0), ("", 0)])
def test_ttl_is_in_minutes(written, seconds):
    assert fetched(RSS.replace("<channel>", f"<channel><ttl>{written}</ttl>")).ttl == seconds


def test_a_json_feed_gives_articles_and_rejects_only_its_bad_entries():
    entry = {
        "id": 7,
        "title": "Quake",
        "content_html": "<p>One.</p><p>Two.</p>",
        "url": "/quake",
        "date_published": "2014-03-10T09:00:00+01:00",
    }
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Café", "items": [entry, 3]}
    item, reject = fetched("\ufeff" + json.dumps(feed)).records
    assert (item.id, item.text, item.source) == ("k:7", "One.\nTwo.", "Café")
    assert (item.url, item.published) == ("https://example.com/quake", 1394438400)
    assert reject.origin == {"feed": "shown", "entry": 2}
    assert fetched('{"error": "no"}').damage == "this is JSON, but not a JSON Feed"


def mastodon(link, title=""):
    return f"""<rss version="2.0"><channel><title>#quake</title>
    <link>https://social.example/tags/quake</link><generator>Mastodon v4.3.0</generator>
    <item>{title}<guid isPermaLink="true">{link}</guid><link>{link}</link>
    <pubDate>Mon, 10 Mar 2014 08:00:00 +0000</pubDate><category>quake</category>
    <description>&lt;p&gt;{"Felt it here. " * 50}&lt;a href="https://social.example/tags/quake"
    class="mention hashtag"&gt;#&lt;span&gt;quake&lt;/span&gt;&lt;/a&gt;&lt;/p&gt;</description>
    </item></channel></rss>"""


@pytest.mark.parametrize(
    ("link", "author"),
    [
        ("https://social.example/@ada/113300000000000001", "@ada@social.example"),
        ("https://far.example/users/bo_b/statuses/01HX", "@bo_b@far.example"),
        ("https://social.example/@cy@far.example/11", "@cy@far.example"),
        ("https://bridge.example/r/https://bsky.app/profile/di.example/post/3k", "@di.example"),
        ("https://far.example/notes/9x", "far.example"),
    ],
)
@pytest.mark.parametrize("title", ["", "<title>New post by ada</title>"])
def test_a_mastodon_entry_is_a_post_by_its_author_however_long(link, author, title):
    (post,) = fetched(mastodon(link, title), outlet="Quake tag").records
    assert (post.kind, post.source, post.title, post.category) == ("post", author, "", None)
    assert post.text == "Felt it here. " * 50 + "#quake"
    assert post.url == link


def test_a_bluesky_entry_is_a_post_by_its_author(read):
    (post,) = read("""<rss version="2.0"><channel><title>@ada.example - Ada</title>
    <link>https://bsky.app/profile/ada.example</link>
    <item><link>https://bsky.app/profile/ada.example/post/3kq</link>
    <description>Shaking &amp; sirens &lt;3&#xA;&#xA;[contains quote post or other embedded \
content]</description><pubDate>10 Mar 2014 08:00 +0000</pubDate>
    <guid isPermaLink="false">at://did:plc:abc/app.bsky.feed.post/3kq</guid></item>
    </channel></rss>""")
    assert (post.kind, post.source, post.text) == ("post", "@ada.example", "Shaking & sirens <3")
    assert timestamp(post.published) == "2014-03-10T08:00:00Z"


def test_an_article_that_links_to_a_post_stays_an_article(read):
    item = read(RSS.replace("/quake", "https://bsky.app/profile/ada.example/post/3kq"))[0]
    assert (item.kind, item.source) == ("article", "Café Daily")
