"""A batch costs the store the same however large the event is that it falls in."""

import pytest
import sqlalchemy as sa

from newsweave.linking.reprints import CROWD, TRIED
from newsweave.readers.feeds import Feeds
from newsweave.search import sweeping
from newsweave.settings import Settings
from newsweave.store import schema

START = 1_394_438_400
NEWS = "Strong earthquake hits Valdora, and rescuers search the rubble"


def post(id_, text, **more):
    return {"id": id_, "kind": "post", "text": text, "source": id_, "published": START} | more


def retweets(numbers):
    return [post(f"rt{n}", f"RT @a: {NEWS}", repost_of="a", published=START + n) for n in numbers]


@pytest.fixture
def steps():
    """`steps(work)` counts SQLite's instructions, by the hundred."""
    taken = []

    def watch(connection, *_):
        connection.connection.set_progress_handler(lambda: taken.append(1), 100)

    def steps(work):
        taken.clear()
        work()
        return len(taken)

    sa.event.listen(sa.Engine, "begin", watch)
    yield steps
    sa.event.remove(sa.Engine, "begin", watch)


def test_joining_editing_and_deleting_read_none_of_an_events_retweets(newsroom, steps, monkeypatch):
    # A step of the search index's sweep has a fixed size, which is more than this whole store.
    monkeypatch.setattr(sweeping, "STEP_CHARACTERS", 0)

    def changes(id_):
        newsroom.feed(post(id_, f"{NEWS} for survivors"), *retweets([-len(id_)]))
        newsroom.feed(post(id_, "Dockers strike at Port Ansel over pay and pensions"))
        newsroom.feed({"action": "delete", "id": id_})

    newsroom.feed(post("a", NEWS), *retweets(range(10)))
    few = steps(lambda: changes("b"))
    newsroom.feed(*retweets(range(10, 1500)))
    assert steps(lambda: changes("cc")) < 1.5 * few


def test_a_feed_reads_only_what_an_event_has_gained_or_an_edit_has_changed(newsroom, steps):
    feeds = Feeds(Settings(data=newsroom.store.directory), newsroom.store)

    def page_after(*records):
        feeds.page("default", "ada")
        newsroom.feed(*records)
        return steps(lambda: feeds.page("default", "ada"))

    newsroom.feed(post("a", NEWS), *retweets(range(10)))
    few = page_after(*retweets([-1]))
    newsroom.feed(*retweets(range(10, 600)))
    assert page_after(*retweets([-2])) <= few + 2

    page_after(post("b", f"{NEWS} for survivors"))
    page_after(post("b", f"{NEWS} for the missing", published=START + 60), *retweets([-3]))
    cards = feeds._catalogues["default"].cards
    assert cards.published[cards.rows(["b"])] == [START + 60]
    assert cards.sources[cards.rows(["a"])] == [2]


def test_boilerplate_does_not_pile_up_under_one_mark(newsroom):
    teaser = " ".join(["Sign up for our morning letter and get all of the best reporting free"] * 3)

    def article(n, source="Herald"):
        return {"id": f"{source}{n}", "title": f"Team {n} wins", "text": teaser, "source": source}

    newsroom.feed(*(article(n) | {"published": START + n} for n in range(CROWD + 1)))
    newsroom.feed(article(CROWD, "Lantern") | {"published": START + 1000})
    with newsroom.store.reading() as connection:
        assert len(connection.execute(schema.marks.select()).all()) <= 2 * TRIED
    assert newsroom.items()[f"Lantern{CROWD}"]["reprint_of"] == f"Herald{CROWD}"
