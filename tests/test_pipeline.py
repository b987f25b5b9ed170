"""What must hold after any stream at all, whatever the scorer thinks of it."""

import json
import zlib
from collections import Counter
from itertools import count

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from newsweave.errors import NotFoundError
from newsweave.pipeline import Counts

pytestmark = pytest.mark.both_databases

START = 1_400_000_000
HOUR = 3600
EXPORTS = ("items", "events", "stories", "updates", "rejects")

SUBJECTS = [
    "Earthquake of magnitude 6.1 shakes Valdora",
    "Rescuers search Valdora rubble after earthquake",
    "Dockers strike at Port Ansel over pay",
    "Port Ansel dockers end strike as Valdora aid ships wait",
    "Kestrel Motors recalls 40,000 vans over brakes",
]
ENDINGS = ["", ", officials say", ", 12 dead", " as toll rises to 31", " for a second time"]
WIRE = (
    "Officials confirmed the report on Monday and said that crews would work through the night. "
    "A further statement is expected in the morning, when the full extent should be known."
)


@st.composite
def items(draw, ids):
    words = draw(st.sampled_from(SUBJECTS)) + draw(st.sampled_from(ENDINGS))
    content = [
        {"title": words},
        {"title": words, "text": f"{words}. {WIRE}"},
        {"title": words, "url": "https://wire.example/one-page"},
        {"text": words},
        {"text": f"RT @someone: {words}", "repost_of": draw(ids)},
        {"text": draw(st.sampled_from(["wow", "https://t.example/x", "🙏", "@a @b @c"]))},
    ]
    return draw(st.sampled_from(content)) | {
        "id": draw(ids),
        "source": draw(st.sampled_from(["Wire", "Herald", "Lantern", "Post"])),
        "published": START + draw(st.sampled_from([0, 0, 1, 2, 5, 19, 30, 70, 400])) * HOUR,
    }


def streams():
    """Ids are few, so there are edits. Times are in no order, so there are late items."""
    ids = st.sampled_from("abcdefghijklmnopqrst")
    deletions = st.fixed_dictionaries({"action": st.just("delete"), "id": ids})
    rejects = st.fixed_dictionaries({"id": ids})
    record = st.sampled_from([*[items(ids)] * 10, deletions, rejects]).flatmap(lambda each: each)
    desked = st.tuples(st.sampled_from([0, 0, 0, 1]), record)
    return st.lists(desked, min_size=20, max_size=50)


def fickle(pairs):
    """A judge whose opinion changes with each item, so that groups merge and split all the time."""
    sides = zip(pairs.small.tolist(), pairs.large.tolist(), strict=True)
    seeds = [
        repr([(pairs.profiles[at].witnesses, pairs.level) for at in pair]).encode()
        for pair in sides
    ]
    return np.array([(zlib.crc32(seed) / 2**32) ** 4 for seed in seeds], np.float32)


@pytest.fixture(scope="module", params=[{}, {"judge": fickle}], ids=["scorer", "fickle"])
def shared(request, open_newsroom, tmp_path_factory, dialect, new_url):
    """Making a store takes longer than an example does, so each example has desks of its own."""
    directory = tmp_path_factory.mktemp("store")
    with open_newsroom(directory, url=new_url(dialect), **request.param) as newsroom:
        yield newsroom, count()


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    # Ids depend on the desk's name, so a failure need not recur while it is being shrunk.
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(stream=streams(), batch=st.sampled_from([1, 2, 5, 12, 512]))
def test_the_log_and_the_store_agree_after_any_stream(shared, replay, stream, batch):
    newsroom, numbers = shared
    desks = [f"desk {next(numbers)}", f"desk {next(numbers)}"]
    records = [record | {"desk": desks[desk]} for desk, record in stream]

    counts = newsroom.feed(*records, batch=batch, desk=desks[0])

    before = {(what, desk): newsroom.export(what, desk) for what in EXPORTS for desk in desks}
    for desk in desks:
        stored, events, stories, updates, _ = (before[what, desk] for what in EXPORTS)
        replayed = replay(updates)
        replayed.check(stored, events, stories)
        check_ids([record for record in records if record["desk"] == desk], stored)
        check_groups({item["id"]: item for item in stored}, events, stories)
        check_ended(newsroom, desk, replayed.ended)
        check_quotations(stored, updates)

    again = newsroom.feed(*records, batch=batch, desk=desks[0])
    assert again == Counts(repeated=len(records) - counts.rejected, rejected=counts.rejected)
    assert {where: newsroom.export(*where) for where in before} == before


def check_ids(records, stored):
    """Each item is there once, unless it or a post that it retweeted was deleted."""
    given = {record["id"] for record in records if "published" in record}
    deleted = {record["id"] for record in records if "action" in record}
    retweets = {record["id"] for record in records if "repost_of" in record}
    ids = [item["id"] for item in stored]
    assert len(ids) == len(set(ids))
    assert given - deleted - retweets <= set(ids) <= given - deleted
    assert not any(item["repost_of"] in deleted for item in stored)


def check_groups(stored, events, stories):
    for event in events:
        own = [stored[id_] for id_ in event["items"]]
        originals = [item for item in own if item["reason"]["how"] != "reprint"]
        voices = [item for item in originals if item["role"] != "uninformative"]
        assert event["size"] == len(own) > 0
        assert event["sources"] == len({item["source"] for item in voices})
        assert event["first"] == min(item["published"] for item in originals)
        assert event["last"] == max(item["published"] for item in originals)
        assert {item["reprint_of"] for item in own if item not in originals} <= ids_of(originals)
        assert all(item in originals for item in own if item["role"] == "development")
        assert any(item["role"] == "development" for item in own) == bool(voices)
        assert bool(event["headline"]) == bool(event["summary"]) == bool(voices)
        check_citations(event, {item["id"]: item for item in voices})
    sizes = Counter(item["story"] for item in stored.values())
    assert {story["id"]: story["size"] for story in stories} == sizes
    for story in stories:
        assert bool(story["title"]) == bool(story["latest"]) == bool(story["sources"])
        check_citations(
            story, {i: item for i, item in stored.items() if item["story"] == story["id"]}
        )


def ids_of(records):
    return {record["id"] for record in records}


def quotations(group):
    headline = {"text": group["headline"], "items": group["headline_items"]}
    return [
        each for each in (headline, group["latest"], *group["summary"]) if each and each["text"]
    ]


def check_citations(group, citable):
    for sentence in quotations(group):
        assert set(sentence["items"]) <= citable.keys()
        source = citable[sentence["items"][0]]
        assert sentence["text"] in f"{source['title']}\n{source['text']}"


def check_ended(newsroom, desk, ended):
    with newsroom.views(desk) as views:
        for id_ in ended:
            heir, find = id_, views.event if id_[0] == "e" else views.story
            while heir in ended:
                heir = ended[heir]
            if heir:
                assert find(id_)["id"] == heir
            else:
                with pytest.raises(NotFoundError):
                    find(id_)


def check_quotations(stored, updates):
    """Not even an old update has the words of an item that was deleted."""
    quoted = [each for update in updates if "headline" in update for each in quotations(update)]
    assert {each["items"][0] for each in quoted} <= ids_of(stored)


def test_a_batch_that_fails_leaves_nothing_behind(open_newsroom, tmp_path, url):
    def judge(pairs):
        raise RuntimeError("out of order")

    records = [{"id": at, "title": title, "published": START} for at, title in enumerate(SUBJECTS)]
    with open_newsroom(tmp_path, judge, url=url) as newsroom:
        with pytest.raises(RuntimeError):
            newsroom.feed({"id": "no words"}, *records)
        assert not any(newsroom.export(what) for what in EXPORTS)


def test_desks_share_no_items_events_or_numbers(newsroom):
    record = {"id": "a", "title": SUBJECTS[0], "published": START}
    newsroom.feed(record | {"desk": "north"}, record | {"desk": "south"})
    north, south = (newsroom.items(desk)["a"] for desk in ("north", "south"))
    assert north["story"] != south["story"]
    assert not south["reprint"]
    assert [update["seq"] for update in newsroom.export("updates", "south")] == [1, 2]

    newsroom.feed({"action": "delete", "id": "a", "desk": "north"})
    assert SUBJECTS[0] not in json.dumps(newsroom.export("updates", "north"))
    assert newsroom.items("south") == {"a": south}
    assert SUBJECTS[0] in json.dumps(newsroom.export("updates", "south"))
