"""Each parser, with sound input to start from and what must hold for any input at all.

A target may raise a NewsweaveError, and nothing else.
"""

import gzip
import io
import re
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date
from pathlib import Path
from typing import NamedTuple

import httpx2
import numpy as np
import orjson

from newsweave.api.paging import page
from newsweave.calibration.labels import read_labels
from newsweave.cluster import bombs, letters, messages, parcels
from newsweave.cluster.topics import Topics
from newsweave.errors import NewsweaveError
from newsweave.judging.files import read_pairs
from newsweave.polling import opml, schedule
from newsweave.queries.parsing import QUERIES
from newsweave.readers.chains import Chain
from newsweave.reading import mind, salvage
from newsweave.reading.clicks import CLICKS
from newsweave.reading.feeds import Provenance, read_feed
from newsweave.reading.files import read_stream, stream_rows
from newsweave.reading.forms import ITEMS
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.json_cursor import Cursor
from newsweave.reading.text import plain_text, quoted
from newsweave.reading.times import parse_time
from newsweave.reading.urls import web_address
from newsweave.records import Reject, timestamp
from newsweave.search import cursors, query
from newsweave.search.words import words
from newsweave.stance import files as ratings
from newsweave.stance.ratings import Ratings
from newsweave.watchlists.files import read_terms
from newsweave_models.language import replies
from newsweave_models.linking.profiler import LEAD_CHARACTERS
from newsweave_models.summaries.citing import Source
from newsweave_models.summaries.figures import figures
from newsweave_models.summaries.numbers import numbers
from newsweave_models.summaries.sentences import form, sentences
from newsweave_models.summaries.writing import draft
from newsweave_models.topics.mentions import heading, mentions

READING = Reading(feeds=False)
NOW = 1_400_000_000
TOPICS = Topics("newsweave")
PIECES = [
    *(each.encode() for each in "\"'\\{}[](),;:|\t\n\r\0<>&#%-. /aA1\u202e\ufeff٣²İß😀"),
    *b'null true NaN 1e999 -1 0 [] {} "" \\u0000 \\ud800 &#0; &#x1b; %00 \xff \xc3'.split(),
    # Normalising puts these in order.
    "\u0301\u0316".encode(),
    "\u0301\uff9e".encode(),
    b"9" * 40,
    b"a" * 600,
]


def parts_of(data):
    return re.findall(rb"\w+|.", data, re.DOTALL)


class Target(NamedTuple):
    check: Callable[[bytes], object]
    seeds: list[bytes]

    def __call__(self, data):
        """Whether the input was taken."""
        with suppress(NewsweaveError):
            self.check(data)
            return True
        return False


TARGETS: dict[str, Target] = {}


def target(*seeds, text=False):
    def add(check):
        taking = (lambda data: check(data.decode(errors="replace"))) if text else check
        sound = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        TARGETS[check.__name__] = Target(taking, sound)
        return check

    return add


def storable(*values):
    """Neither database takes a lone surrogate, and PostgreSQL takes no NUL."""
    written = orjson.dumps(values, default=list)
    assert b"\\u0000" not in written.replace(b"\\\\", b"")


def survives_kafka(kind, records):
    for record in records:
        storable(record)
        message = letters.addressed(record, TOPICS)
        if isinstance(record, Reject):
            assert letters.read(message.value)[0].reason == record.reason
            storable(salvage.owner(record, "default"))
            salvage.readers_in(record, "default")
            continue
        [again] = messages.read(message.value, message.headers, {}, READING, kind)
        assert messages.written(again) == message.value


def stream(kind, data):
    survives_kafka(kind, read_stream(kind, io.BytesIO(data), "file", "fuzz", READING))


def saved(read, data):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return read(Path(file.name), READING)


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("items.jsonl"), content)
    return file.getvalue()


ITEM = (
    '{"id": "a1", "title": "Quake <b>hits</b> Bohol &amp; Cebu", "text": ["One.", "Two."], '
    '"url": "https://m.example.com/a/amp?utm_x=1&id=7", "source": {"name": "Wire"}, '
    '"published": "2013-10-15T00:40:00Z", "updated": 1381797600.5, "stance": -1, "lang": "en"}'
)
TWEETS = (
    '{"id_str": "2", "text": "RT @a: Qu…", "user": {"screen_name": "b"}, "created_at": "Mon Mar 10 '
    '08:00:00 +0000 2014", "retweeted_status": {"id": 1, "full_text": "Quake"}}\n'
    '{"delete": {"status": {"id_str": "2"}}}\n',
    '{"data": [{"id": "2", "author_id": "7", "text": "RT", "referenced_tweets": [{"type": '
    '"retweeted", "id": "1"}]}], "includes": {"users": [{"id": "7", "username": "b"}], '
    '"tweets": [{"id": "1", "text": "Quake"}]}}',
)
TABLE = (
    'Report\nid;Title;date;time;source\n1;"A ""b""\nc";25/03/2014;8:00;[\'W\']\n2;D;3/4/14;;NA\n'
)
REPORT = (
    "MANILA (Wire) - At least 1,200 people were killed and twenty-two hurt on Tuesday, Oct. 15, "
    "2013, when a 7.2 magnitude quake hit. It cost $3.5bn, or 12 percent. Talks are due on 5 May."
)


@target(f"{ITEM}\n{ITEM}\n", f'// a\n{{"articles": [\n{ITEM},\n{ITEM}\n], "n": 2}}', f"[{ITEM}]")
def json_items(data):
    stream(ITEMS, data)


@target(*TWEETS)
def tweets(data):
    stream(ITEMS, data)


@target(TABLE, 'id\ttext\n1\t"Open\n2\tShut\n')
def tables(data):
    stream(ITEMS, data)


@target(gzip.compress(ITEM.encode(), mtime=0), zipped(ITEM))
def packed_files(data):
    stream(ITEMS, data)


@target(
    '{"reader": "r", "clicked": ["a"], "shown": ["a", 2], "time": 1394438400, "id": "c"}\n',
    "user,item,clicked,shown\nr,a,1,\"['a' 'b']\"\ns,,c(np.int64(1)),https://a.example/1|b\n",
)
def clicks(data):
    stream(CLICKS, data)


@target(
    '{"text": "quake", "count": 3, "time": "2014-03-10"}\n',
    'query,count\nquake,"1,200"\nstrike,1e+05\n',
    "  12 quake\n   3 rail strike\n   1 port\n",
    'quake;3\n"a;b";2\n',
)
def query_logs(data):
    stream(QUERIES, data)


@target("name,domain,rating\nThe Wire (Online),https://www.wire.example/a,Lean left\nB,b.example,2")
def outlet_ratings(data):
    rows = stream_rows(io.BytesIO(data), "fuzz", READING, ratings.COLUMNS)
    found = ratings.read_ratings(rows).ratings
    storable(found)
    assert Ratings(found).stance(found[0].name, found[0].domain) in (None, -2, -1, 0, 1, 2)


@target('{"qid": 1, "query": "quake", "doc": "Quake hits", "label": 2}', "query,doc,rel\na,b,yes")
def pairs(data):
    rows = saved(lambda *file: read_pairs(*file, lambda *_: None), data)
    storable([row.pair for row in rows])


@target("id\tevent\tstory\na\t1\t-\nb\t2.0\ts\n", '[{"id": 1, "event": "e"}]')
def labels(data):
    saved(read_labels, data)


@target("Acme, Inc.\nBohol\t3\n", 'term,score\n"Acme, Inc.",1\n')
def terms(data):
    storable(saved(read_terms, data))


@target('N1\tnews\tworld\t"A ""no"" vote"\tMore.\n')
def mind_news(data):
    saved(mind.read_news, data)


@target("1\tU1\t11/9/2019 3:05:58 PM\tN0\tN1-1 N2-0\n")
def mind_behaviours(data):
    saved(lambda path, reading: mind.read_impressions([path], reading), data)


@target(f'{{"a": [{ITEM}, "\\"]"]}} 12, "b" [[]]', text=True)
def json_cursor(text):
    def values(size):
        cursor = Cursor(text[at : at + size] for at in range(0, len(text), size))
        return [(cursor.line, value) for value in iter(cursor.take, "")]

    assert values(len(text) // 50 + 1) == values(len(text) + 1)


@target(
    '<rss version="2.0"><channel><title>W</title><ttl>5</ttl><item><title>A</title><guid>1</guid>'
    "<link>/a</link><pubDate>Mon, 10 Mar 2014 00:00:00 IST</pubDate></item></channel></rss>",
    '<feed xmlns="http://www.w3.org/2005/Atom"><generator>Mastodon</generator><entry><id>1</id>'
    '<link href="https://a.example/@b/1"/><content>A</content><source><title>B</title></source>'
    '<category term="c"/><updated>2014-03-10T08:00:00Z</updated></entry></feed>',
    '{"version": "https://jsonfeed.org/version/1", "title": "W", "items": [{"id": 1, "url": "/a", '
    '"content_html": "<p>A</p>", "date_published": "2014-03-10", "tags": ["b"]}]}',
)
def feeds(data):
    about = Provenance("key", "fuzz", "https://a.example/feed")
    storable(read_feed(data, about, READING, NOW))


@target(
    '<opml><!-- a --><outline type="rss" text="A &amp; B" xmlUrl="https://u:p@a.example/?a=1&b" '
    'fullText="true" htmlUrl=a.example /></opml>',
    'name,url\nA,"https://a.example/1,2"\nB,feed://b.example:80/\n',
    text=True,
)
def feed_lists(text):
    for feed in opml.feeds_in(text, "fuzz"):
        storable(feed.key, feed.shown, feed.title)


@target("max-age=60, public", "Mon, 10 Mar 2014 08:00:00 GMT", "120")
def caching_headers(data):
    names = b"cache-control", b"age", b"retry-after", b"date"
    headers = httpx2.Headers([(name, data) for name in names])
    assert min(schedule.fresh_for(headers, 0), schedule.retry_after(headers, NOW)) >= 0


@target(
    *("2014-03-10T08:00:00.5+05:30", "Mon, 10 Mar 2014 00:00:00 PST", "25/03/2014 4:00 PM ET"),
    *("1394438400000", "41708.33", "20140310080000", "/Date(1394438400000)/", "9999-12-31 23:59"),
    text=True,
)
def times(text):
    time = parse_time(text, UTC, None)
    if time is not None and time < NOW:
        assert parse_time(timestamp(time), UTC, None) == time


@target("https://www.google.com/amp/s/m.a.example/b%20c.amp?utm_x=1&id=7#!/d", text=True)
def urls(text):
    url, canonical = web_address(text)
    storable(url, canonical)
    assert url is None or url.lower().startswith(("http://", "https://"))


@target(
    '<p a="b">x < y &amp;amp; &#8217;</p><script>z</script><![CDATA[\x1b[0m<!-- c -->]]>', text=True
)
def texts(text):
    plain = plain_text(text)
    storable(plain)
    assert "\x1b" not in plain
    assert plain_text(quoted(plain)) == plain
    storable(words(plain))


@target('(quake OR "rail strike") AND NOT port -cebu -(東京 x)', text=True)
def searches(text):
    assert all(phrase.words for phrase in query.wanted(query.parse(text)))


@target(cursors.Cursor(5, (1, 2)).write("a"), text=True)
def search_cursors(text):
    assert not text or cursors.read(text, "a").write("a") == text


@target("WzEuNSwiYSJd", text=True)
def page_cursors(text):
    page(lambda _, after: storable(after) or [], 1, text)


@target("AAAAAAAAAABlIt9p", text=True)
def feed_cursors(text):
    Chain.read(text)


@target(ITEM, f"[{ITEM}, 1]", *TWEETS[1:])
def kafka_messages(data):
    for kind in ITEMS, CLICKS, QUERIES:
        headers = [(messages.DESK_HEADER, data[:3])]
        survives_kafka(
            kind, messages.read(data, headers, {}, replace(READING, encoding="cp1252"), kind)
        )


_ENRICHED = parcels.Enriched(parse_record(orjson.loads(ITEM), READING, NOW), {"a": 1}, 1, 1, b"abc")


@target(parcels.pack([_ENRICHED], np.ones(2, np.float32)))
def kafka_parcels(data):
    for each in parcels.unpack(data, lambda _: True)[0]:
        storable(each.rejected("as a linker would, if it could not take it"))


@target(
    '{"origin": {"line": 1}, "reason": "a", "payload": "{", "payload_base64": "ew==", "desk": "d"}'
)
def dead_letters(data):
    reject, _ = letters.read(data)
    storable(reject, salvage.owner(reject, "default"))


@target(
    bytes(11)
    + b"\x45"
    + bytes(4)
    + b"\2"
    + bytes(5)
    + b"\1"
    + bytes(38)
    + gzip.compress(b"", mtime=0)
)
def kafka_batches(data):
    bombs.defused(data)


@target(
    '<think>No.</think>```json\n{"answer": true, "why": [1]}\n```',
    "**Yes**, they are. The answer is no.",
    "Headline: Quake kills 1,200 [1]\nSummary: - At least 1,200 people were killed. [1][2]",
    text=True,
)
def model_replies(text):
    assert replies.yes_or_no(text) in (True, False, None)
    assert "<think>" not in replies.without_reasoning(text)
    draft(text, [Source("a", REPORT, NOW)], {"dead": 1200})


@target(
    REPORT, "Death toll rises from 3 to two and a half million; 40-50 of 1,00,000 hurt", text=True
)
def counts(text):
    text = text[: 2 * LEAD_CHARACTERS]
    storable(figures(text))
    assert all(text.lower()[each.start : each.end] for each in numbers(text.lower()))


@target(
    REPORT, "May 5, 2010 - Talks resume on 2010-01-12, the 3rd of June or last Friday", text=True
)
def date_mentions(text):
    today = date(2013, 10, 16).toordinal()
    for mention in mentions(text, today):
        date.fromordinal(mention.day)
    heading(text, today)


@target(REPORT, "RT @a: BREAKING: Quake hits… #bohol https://t.co/a via @b", text=True)
def leads(text):
    text = plain_text(text)[:LEAD_CHARACTERS]
    for title, post in (text, False), ("", True):
        for each in sentences("a", title, text, NOW, "wire", post, 1):
            assert 0 <= form(each["text"]) <= 1
