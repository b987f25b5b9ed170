"""The tables. A change here needs a migration, and a test checks that the two agree.

On PostgreSQL the migrations give all text the collation "C", so that it sorts as in SQLite.
"""

from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    text,
)

REVISION = "0013"

metadata = MetaData()

JSON_CODEC: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
}

# SQLite numbers rows by itself only for a key declared as INTEGER, which there has 64 bits.
_Serial = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _only(condition: Any) -> dict[str, Any]:
    return {"sqlite_where": condition, "postgresql_where": condition}


facts = Table("facts", metadata, _key("name", Text), _required("value", _Json))

desks = Table(
    "desks",
    metadata,
    _key("name", Text),
    _required("seq", BigInteger),
    _required("clock", BigInteger),
    # The last update that linking wrote. Those after it changed only words.
    _required("linked", BigInteger),
    # The last update that retention has cut from the start of the log.
    Column("trimmed", BigInteger, nullable=False, server_default="0"),
)

leases = Table(
    "leases",
    metadata,
    _key("name", Text),
    _required("number", Integer),
    _required("mark", Integer),
)

outbox = Table(
    "outbox", metadata, _key("topic", Text), _key("desk", Text), _required("seq", BigInteger)
)

SIDED = text("stance IS NOT NULL AND reprint_of IS NULL AND substance > 0")
"""The items that count for a side. A query must say just this to use the indexes of them."""
_ONLY_SIDED = _only(SIDED)

items = Table(
    "items",
    metadata,
    _key("number", _Serial),
    _required("desk", Text),
    _required("id", Text),
    _required("event", Text),
    _required("role", Text),
    _required("published", BigInteger),
    _required("dated", Boolean),
    _required("substance", Double),
    _required("kind", Text),
    _required("outlet", Text),
    _required("version", Text),
    Column("reprint_of", Text),
    Column("repost_of", Text),
    Column("updated", BigInteger),
    Column("stance", Integer),
    *(Column(name, Text) for name in ("source", "language", "category", "subcategory")),
    Column("url", Text),
    Column("page", Text),
    _required("reason", _Json),
    _required("title", Text),
    _required("profile", LargeBinary),
    # Last, because SQLite reads through a long value to reach the columns after it.
    _required("text", Text),
    # Whether a verdict names it. Only its index is read.
    Column("judged", Boolean),
    Index(
        "items_judged",
        *("event", "id"),
        sqlite_where=text("judged = 1"),
        postgresql_where=text("judged"),
    ),
    # Whether `stance` is the outlet's rating, and not the item's own.
    Column("rated", Boolean),
    Index("items_by_side", "event", "stance", "kind", "outlet", "number", **_ONLY_SIDED),
    Index("items_by_side_and_time", "desk", "stance", "published", **_ONLY_SIDED),
    Index("items_by_id", "desk", "id", unique=True),
    Index("items_by_event", "event", "published"),
    # An event may have a few originals and any number of retweets.
    Index("items_originals", "event", "published", **_only(text("reprint_of IS NULL"))),
    Index("items_reprints", "desk", "reprint_of", **_only(text("reprint_of IS NOT NULL"))),
)

HEADLINE = func.coalesce(func.nullif(items.c.title, ""), items.c.text)
"""A post has no title, so its first words stand for one."""

old_versions = Table(
    "old_versions", metadata, _key("desk", Text), _key("id", Text), _key("version", Text)
)

tombstones = Table("tombstones", metadata, _key("desk", Text), _key("id", Text))

# Hashes of the undated items that retention removed.
expired = Table(
    "expired",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    _required("desk", Text),
    _required("time", BigInteger),
    Index("expired_by_time", "desk", "time"),
    sqlite_with_rowid=False,
)

# Hashes of an item's desk with its page, text or id. Copies of it have some of the same.
marks = Table(
    "marks",
    metadata,
    _key("mark", BigInteger),
    _key("time", BigInteger),
    _key("item", Text),
    sqlite_with_rowid=False,
)


def _group_columns() -> list[Column[Any]]:
    return [
        _key("id", Text),
        _required("desk", Text),
        # A group that was merged away keeps its row, with `live` off and `merged_into` set.
        _required("live", Boolean),
        Column("merged_into", Text),
        _required("first", BigInteger),
        _required("last", BigInteger),
        _required("size", Integer),
        _required("sources", Integer),
        _required("reviewed", Double),
        Column("reason", _Json),
        Column("headline", _Json),
        Column("latest", _Json),
        Column("summary", _Json),
        # timelines/upkeep.py describes these.
        *(Column(name, _Json) for name in ("disputes", "written", "told")),
        Column("priority", Double),
        # An editor's headline, and whether a correction or that name holds the group as it is.
        Column("name", Text),
        Column("held", Boolean),
    ]


def _to_write(table: str) -> Index:
    queued = text("priority IS NOT NULL")
    return Index(
        f"{table}_to_write", "desk", "priority", sqlite_where=queued, postgresql_where=queued
    )


def _ended(table: str) -> Index:
    ended: dict[str, Any] = {"sqlite_where": text("live = 0"), "postgresql_where": text("NOT live")}
    return Index(f"{table}_ended", "desk", "merged_into", **ended)


events = Table(
    "events",
    metadata,
    *_group_columns(),
    _required("story", Text),
    _required("due", Boolean),
    Column("outlets", LargeBinary),
    Column("profile", LargeBinary),
    Column("notes", _Json),
    Column("figures", _Json),
    # Whether it has items that are pinned to its story.
    Column("pinned", Boolean),
    _to_write("events"),
    _ended("events"),
    Index("events_by_story", "story", "last"),
    Index("events_in_order", "story", "first"),
    Index("events_by_time", "desk", "last", "id"),
    Index("events_due", "desk", sqlite_where=text("due = 1"), postgresql_where=text("due")),
)

stories = Table(
    "stories",
    metadata,
    *_group_columns(),
    # Null for a story that has nothing informative, which keeps it off the front page.
    Column("rank", Double),
    Column("profile", LargeBinary),
    Index("stories_by_rank", "desk", "rank"),
    _to_write("stories"),
    _ended("stories"),
)

# The sum of a long story's events that ended before `until`. See timelines/pasts.py.
story_pasts = Table(
    "story_pasts",
    metadata,
    _key("story", Text),
    _required("until", BigInteger),
    _required("size", Integer),
    _required("events", _Json),
    _required("reports", LargeBinary),
)

# What the oracle could ask: whether `unit`, which is `owner` or a part of it, belongs with `host`.
doubts = Table(
    "doubts",
    metadata,
    *(_key(name, Text) for name in ("owner", "unit", "host")),
    _required("desk", Text),
    _required("level", Text),
    _required("value", Double),
    Index("doubts_by_value", "desk", "level", "value"),
)

# Whether two items are of one event or story, as a model said.
verdicts = Table(
    "verdicts",
    metadata,
    *(_key(name, Text) for name in ("desk", "one", "other", "level")),
    _required("model", Text),
    # Null for a reply that was neither yes nor no.
    Column("same", Boolean),
    _required("weight", Double),
    Index("verdicts_by_other", "desk", "other"),
)

# The items that an editor has pinned to their event, or to their story.
pins = Table(
    "pins",
    metadata,
    *(_key(name, Text) for name in ("desk", "item", "level")),
    # False if only the group's name pins it.
    _required("corrected", Boolean),
    sqlite_with_rowid=False,
)

updates = Table(
    "updates", metadata, _key("desk", Text), _key("seq", BigInteger), _required("body", Text)
)

# Which updates quote which item, so that forgetting one need not read the whole log.
quotes = Table(
    "quotes",
    metadata,
    _key("item", BigInteger),
    _key("seq", BigInteger),
    sqlite_with_rowid=False,
)

rejects = Table(
    "rejects",
    metadata,
    _key("number", _Serial),
    _required("desk", Text),
    _required("digest", BigInteger),
    # The id that the payload seems to state, so that forgetting an item reaches its rejects.
    Column("item", Text),
    _required("origin", _Json),
    _required("reason", Text),
    _required("payload", Text),
    # When it came, by the wall clock.
    Column("time", BigInteger),
    Index("rejects_by_time", "desk", "time"),
    Index("rejects_by_digest", "digest", unique=True),
    Index("rejects_by_item", "item"),
)

ratings = Table(
    "ratings",
    metadata,
    _key("desk", Text),
    _key("place", Integer),
    Column("name", Text),
    Column("domain", Text),
    Column("stance", Integer),
)

rated_desks = Table(
    "rated_desks",
    metadata,
    _key("desk", Text),
    # Of the desk's ratings.
    _required("digest", BigInteger),
    _required("revision", BigInteger),
    # The id of the last stored item that an import has reached, or null once it has reached all.
    Column("reached", Text),
)

llm_answers = Table(
    "llm_answers",
    metadata,
    _key("number", _Serial),
    _required("digest", BigInteger),
    _required("prompt_tokens", Integer),
    _required("reply_tokens", Integer),
    _required("text", Text),
    Index("llm_answers_by_digest", "digest", unique=True),
)

# Which cached answers are about which item.
llm_quotes = Table(
    "llm_quotes",
    metadata,
    _key("item", BigInteger),
    _key("digest", BigInteger),
    Index("llm_quotes_by_digest", "digest"),
    sqlite_with_rowid=False,
)

# The tombstones again, by the keys that prompts know their items by.
llm_forgotten = Table("llm_forgotten", metadata, _key("item", BigInteger), sqlite_with_rowid=False)

llm_spending = Table(
    "llm_spending",
    metadata,
    _key("minute", BigInteger),
    _required("calls", BigInteger),
    _required("tokens", BigInteger),
)

# What the poller knows of each feed: its validators, when it is next due, and its health.
feeds = Table(
    "feeds",
    metadata,
    _key("desk", Text),
    # An address can be longer than PostgreSQL can index.
    _key("digest", BigInteger),
    _required("url", Text),
    _required("state", _Json),
)

topics = Table(
    "topics",
    metadata,
    _key("id", Text),
    _required("desk", Text),
    _required("name", Text),
    _required("request", _Json),
    _required("matches", Integer),
    # Of the items that `entries` were made from, or null if they must be made again.
    Column("digest", BigInteger),
    _required("entries", _Json),
    Index("topics_by_desk", "desk"),
)

# Which followed timelines draw on which item.
topic_quotes = Table(
    "topic_quotes",
    metadata,
    _key("item", BigInteger),
    _key("topic", Text),
    Index("topic_quotes_by_topic", "topic"),
)

webhooks = Table(
    "webhooks",
    metadata,
    _key("id", Text),
    _required("desk", Text),
    _required("url", Text),
    _required("secret", Text),
    Column("story", Text),
    Column("watchlist", Text),
    # The log is the queue. This is the last update that was delivered, or passed over.
    _required("seq", BigInteger),
    # The last update of the message that is being sent.
    Column("until", BigInteger),
    _required("failures", Integer),
    Column("retry_at", Double),
    Column("error", Text),
)

# A desk's ranking model. `serial` counts its batches of clicks, and `clock` is the latest's time.
rankers = Table(
    "rankers",
    metadata,
    _key("desk", Text),
    _required("serial", BigInteger),
    _required("clock", BigInteger),
    _required("model", LargeBinary),
)

# Every id that a click has named has a row, whether or not its item has arrived.
tallies = Table(
    "tallies",
    metadata,
    _key("desk", Text),
    _key("key", BigInteger),
    _required("id", Text),
    _required("serial", BigInteger),
    _required("counts", LargeBinary),
    Index("tallies_by_serial", "desk", "serial"),
    sqlite_with_rowid=False,
)

readers = Table(
    "readers",
    metadata,
    _key("desk", Text),
    _key("id", Text),
    _required("clicked", LargeBinary),
    _required("passed", LargeBinary),
    # When they last clicked, or passed something over.
    Column("time", BigInteger),
    Index("readers_by_time", "desk", "time"),
)

# Who is owed a fresh feed on the recommendations topic, or has just had one.
deliveries = Table(
    "deliveries",
    metadata,
    _key("desk", Text),
    _key("reader", Text),
    # That of the reader's last batch of clicks, or null once a feed has reflected it.
    Column("serial", BigInteger),
    _required("after", Double),
    Index("deliveries_by_time", "after"),
)

clicks = Table(
    "clicks",
    metadata,
    _key("number", _Serial),
    _required("desk", Text),
    _required("reader", Text),
    _required("digest", BigInteger),
    _required("time", BigInteger),
    _required("dated", Boolean),
    _required("clicked", _Json),
    _required("shown", _Json),
    Index("clicks_by_digest", "digest", unique=True),
    Index("clicks_by_time", "desk", "time"),
    Index("clicks_by_reader", "desk", "reader"),
)

# Hashes of deleted readers, and of those of their clicks that `time` would not keep out.
forgotten = Table(
    "forgotten",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    _required("time", BigInteger),
)

watchlists = Table(
    "watchlists",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    _required("desk", Text),
    _required("name", Text),
    # Of the query and the terms, each of which is a clause.
    _required("digest", BigInteger),
    _required("clauses", Integer),
    # How many clauses the stored items are tagged for, and the search key reached for the next.
    _required("tagged", Integer),
    Column("reached", BigInteger),
    Column("query", Text),
    _required("terms", _Json),
    Index("watchlists_by_desk", "desk"),
)

# Which items match which watchlist.
tags = Table(
    "tags",
    metadata,
    _key("item", Text),
    _key("watchlist", BigInteger),
    _required("published", BigInteger),
    # When it came, by the wall clock. For an item that was stored first, when it was published.
    _required("seen", Double),
    # Whether it has yet to be weighed for alerts.
    _required("fresh", Boolean),
    Index("tags_by_time", "watchlist", "published", "item"),
    Index(
        "tags_fresh",
        *("watchlist", "item"),
        sqlite_where=text("fresh = 1"),
        postgresql_where=text("fresh"),
    ),
    sqlite_with_rowid=False,
)

# A story has the tags of its items.
story_tags = Table(
    "story_tags",
    metadata,
    _key("story", Text),
    _key("watchlist", BigInteger),
    Index("story_tags_by_watchlist", "watchlist", "story"),
    sqlite_with_rowid=False,
)

# Where a watchlist's alerts go.
targets = Table(
    "targets",
    metadata,
    _key("id", Text),
    _required("watchlist", BigInteger),
    *(_required(name, Text) for name in ("url", "service")),
    # Whether it came from the command line, and not over HTTP.
    _required("trusted", Boolean),
    _required("kinds", _Json),
    _required("spike_sources", Integer),
    *(_required(name, Text) for name in ("digest_at", "timezone")),
    # When the last digest ended, and when the alerts sent so far will have been paid for.
    *(_required(name, Double) for name in ("digested", "paced", "retry_at")),
    _required("failures", Integer),
    Column("error", Text),
    Index("targets_by_watchlist", "watchlist"),
)

# The stories that a target has been told of, or is owed word of. No item's text is kept.
alerts = Table(
    "alerts",
    metadata,
    *(_key(name, Text) for name in ("story", "target", "kind")),
    _required("owed", Boolean),
    Index("alerts_by_target", "target", "owed"),
    sqlite_with_rowid=False,
)

# What readers searched for. The digest is of the desk, the text and any time that came with it.
queries = Table(
    "queries",
    metadata,
    _key("digest", BigInteger),
    *(_required(name, Text) for name in ("desk", "text")),
    _required("day", Integer),
    _required("count", BigInteger),
    Index("queries_by_day", "desk", "day"),
    sqlite_with_rowid=False,
)

# The terms that a watchlist is grown away from.
rejected_terms = Table(
    "rejected_terms", metadata, _key("watchlist", BigInteger), _key("term", Text)
)
