import json

import pytest

from newsweave.records import Deletion

TIME = "Mon Mar 10 08:00:00 +0000 2014"
V1 = {
    "id": 443000000000000000,
    "id_str": "443000000000000001",
    "created_at": TIME,
    "source": '<a href="http://example.com">Phone app</a>',
    "user": {"screen_name": "ann"},
    "text": "Cut…",
}
V2 = {"id": "443000000000000001", "author_id": "1", "created_at": TIME, "text": "Cut…"}
RETWEET = {"text": "RT @bo: Cut…", "referenced_tweets": [{"type": "retweeted", "id": "7"}]}
ORIGINAL = {"id_str": "7", "user": {"screen_name": "bo"}, "extended_tweet": {"full_text": "Whole"}}
INCLUDES = {
    "users": [{"id": "2", "username": "bo"}, {"id": "1", "username": "ann"}],
    "tweets": [{"id": "7", "author_id": "2", "text": "Whole"}],
}


@pytest.mark.parametrize(
    ("payload", "text", "repost_of"),
    [
        (V1 | {"full_text": "Whole &amp; more"}, "Whole & more", None),
        (V1 | {"extended_tweet": {"full_text": "Whole"}}, "Whole", None),
        (V1 | {"retweeted_status": ORIGINAL}, "RT @bo: Whole", "7"),
        (V1 | {"quoted_status": ORIGINAL}, "Cut…", None),
        ({"statuses": [V1], "search_metadata": {}}, "Cut…", None),
        ({"data": V2 | {"note_tweet": {"text": "Whole"}}, "includes": INCLUDES}, "Whole", None),
        ({"data": V2 | RETWEET, "includes": INCLUDES}, "RT @bo: Whole", "7"),
        ({"data": [V2 | RETWEET], "includes": INCLUDES}, "RT @bo: Whole", "7"),
        (V2 | RETWEET | {"author": {"username": "ann"}}, "RT @bo: Cut…", "7"),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_post_has_its_whole_text_and_its_author(read, payload, text, repost_of, indent):
    (post,) = read(json.dumps(payload, indent=indent))
    assert (post.text, post.repost_of) == (text, repost_of)
    assert (post.id, post.kind, post.source) == ("443000000000000001", "post", "ann")
    assert (post.published, post.url) == (1394438400, f"https://x.com/ann/status/{post.id}")


@pytest.mark.parametrize(
    "notice",
    [
        {"delete": {"status": {"id": 7, "id_str": "7", "user_id": 3}}},
        {"data": {"delete": {"tweet": {"id": "7", "author_id": "3"}, "event_at": TIME}}},
        {"id": "7", "action": "delete", "created_at": TIME},
    ],
)
def test_a_deletion_notice_names_the_post(read, notice):
    assert read(json.dumps(notice), desk="crisis") == [Deletion("crisis", "7")]


def test_an_article_with_an_author_id_is_not_taken_for_a_post(read):
    (article,) = read(json.dumps(V2 | {"title": "Quake", "source": "Wire"}))
    assert (article.kind, article.source, article.url) == ("article", "Wire", None)
