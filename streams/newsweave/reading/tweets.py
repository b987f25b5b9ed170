"""Twitter's v1.1 and v2 payloads, restated in the standard fields."""

import re
from collections.abc import Iterator, Mapping

from newsweave.reading.fields import field_names

Json = Mapping[str, object]
_Included = Mapping[tuple[str, str | int], object]

# Keys that a post, a deletion notice or a v2 envelope has, and an ordinary record does not.
_MARKS = frozenset(
    {"id_str", "extended_tweet", "retweeted_status", "note_tweet", "referenced_tweets"}
    | {"edit_history_tweet_ids", "user", "author_id", "data", "delete", "action"}
)
_CERTAIN_MARKS = _MARKS - {"user", "author_id", "data", "delete", "action"}
_HANDLE = re.compile(r"\w+", re.ASCII)


def may_be_tweet(raw: Json) -> bool:
    return not _MARKS.isdisjoint(raw)


def deleted_id(raw: Json) -> object:
    """The id in a deletion notice, or None when the record is not one."""
    if raw.get("action") == "delete" and "text" not in raw and "title" not in raw:
        return raw.get("id")
    return _id(_at(raw, "delete", "status") or _at(raw, "data", "delete", "tweet"))


def tweet_fields(raw: Json) -> Json:
    """The post with its whole text and its author. Any other record comes back as it is."""
    tweet = raw
    if isinstance(data := raw.get("data"), dict) and "text" not in raw and "title" not in raw:
        tweet = data
    if not _is_tweet(tweet):
        return tweet
    includes = _by_id(raw.get("includes"))
    text, author, original = _text(tweet), _author(tweet, includes), _original(tweet, includes)
    if whole := _text(original):
        # The retweet's own text is cut off at the length limit.
        name = _author(original, includes)
        prefix, colon, _ = str(text).partition(": ")
        if name:
            prefix = f"RT @{name}"
        text = f"{prefix}: {whole}" if name or (colon and prefix.startswith("RT @")) else whole
    id_ = _id(tweet)
    handle = author if isinstance(author, str) and _HANDLE.fullmatch(author) else "i"
    return {
        **tweet,
        "id": id_,
        "kind": "post",
        "text": text,
        # Twitter's own `source` is the app that the post was written in.
        "source": author or (tweet.get("author_id") and f"user {tweet['author_id']}"),
        "url": tweet.get("url") or (id_ and f"https://x.com/{handle}/status/{id_}"),
        "repost_of": _id(original),
    }


def page_posts(posts: list[object], includes: object) -> Iterator[object]:
    """The posts of a v2 page, each with only the users and posts that it refers to."""
    included = _by_id(includes)
    for post in posts:
        original = _original(post, included)
        users = [_included(included, "users", _at(each, "author_id")) for each in (post, original)]
        yield {"data": post, "includes": {"users": users, "tweets": [original]}}


def _is_tweet(record: Json) -> bool:
    if "title" in field_names(record):
        return False
    return not _CERTAIN_MARKS.isdisjoint(record) or bool(
        _at(record, "user", "screen_name") or ("author_id" in record and "created_at" in record)
    )


def _text(tweet: object) -> object:
    return (
        _at(tweet, "note_tweet", "text")
        or _at(tweet, "extended_tweet", "full_text")
        or _at(tweet, "full_text")
        or _at(tweet, "text")
    )


def _id(tweet: object) -> object:
    # `id` has often been through a JavaScript number, and `id_str` has not.
    return _at(tweet, "id_str") or _at(tweet, "id")


def _author(tweet: object, includes: _Included) -> object:
    return (
        _at(tweet, "user", "screen_name")
        or _at(tweet, "author", "username")
        or _at(_included(includes, "users", _at(tweet, "author_id")), "username")
        or _at(tweet, "screen_name")
    )


def _original(tweet: object, includes: _Included) -> object:
    for reference in _list(_at(tweet, "referenced_tweets")):
        if _at(reference, "type") == "retweeted":
            return _included(includes, "tweets", _id(reference)) or reference
    return _at(tweet, "retweeted_status")


def _by_id(includes: object) -> _Included:
    return {
        (group, id_): each
        for group in ("users", "tweets")
        for each in reversed(_list(_at(includes, group)))
        if isinstance(id_ := _at(each, "id"), str | int)
    }


def _included(includes: _Included, group: str, id_: object) -> object:
    return includes.get((group, id_)) if isinstance(id_, str | int) else None


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _at(value: object, *path: str) -> object:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
