"""A story whose past is kept as a sum reads as if all of its events had been read."""

import random

import numpy as np
import pytest
import sqlalchemy as sa

from newsweave.linking import rules
from newsweave.linking.neighbours import windows
from newsweave.store import schema
from newsweave.store.groups import Groups
from newsweave.timelines import pasts

START, DAY = 1_394_438_400, 86_400


def one_story(pairs):
    """Events join what the rules let them, which is a day's items. Stories join everything."""
    return np.full(len(pairs.small), 0.99, np.float32)


def report(number, day, source):
    title = f"Dockers strike at Port Ansel over pay, and {number + 2} ships wait"
    return {"id": str(number), "title": title, "source": source, "published": START + day * DAY}


def history(seed):
    """Batches over two months, with late items, changes of outlet and deletions among them."""
    chance, stored = random.Random(seed), []
    for day in range(0, 60, 2):
        days = [day] * chance.choice([1, 1, 2, 3, 12])
        days += [chance.randrange(day)] if day and chance.random() < 0.3 else []
        batch = [
            report(len(stored) + at, its, f"Outlet {chance.randrange(30)}")
            for at, its in enumerate(days)
        ]
        if stored and (draw := chance.random()) < 0.3:
            old = chance.choice(stored)
            edit = {"action": "delete"} if draw < 0.15 else {"source": f"Outlet {day + 100}"}
            yield [old | edit]
        stored += batch
        yield batch


@pytest.mark.both_databases
def test_stories_and_updates_are_the_same_with_sums_as_without(
    open_newsroom, tmp_path, monkeypatch, new_url, dialect
):
    told, sums = [], []
    for fewest in 2, 1000:
        monkeypatch.setattr(pasts, "FEWEST", fewest)
        with open_newsroom(tmp_path / str(fewest), one_story, url=new_url(dialect)) as newsroom:
            ranks = []
            for batch in history(1):
                newsroom.feed(*batch)
                with newsroom.store.reading() as connection:
                    ranks += connection.execute(schema.stories.select().order_by("id")).all()
            told.append((ranks, newsroom.export("updates")))
            with newsroom.store.reading() as connection:
                sums.append(len(connection.scalars(sa.select(schema.story_pasts)).all()))
    assert told[0] == told[1]
    assert sums == [1, 0]


def test_a_new_event_of_a_long_story_reads_few_of_the_others(open_newsroom, tmp_path, monkeypatch):
    read = []
    for method in Groups.events_of, Groups.events_since_past:

        def counting(groups, ids, method=method):
            read.extend(rows := method(groups, ids))
            return rows

        monkeypatch.setattr(Groups, method.__name__, counting)
    with open_newsroom(tmp_path, one_story) as newsroom:
        newsroom.feed(*(report(day, 2 * day, f"Outlet {day}") for day in range(100)))
        read.clear()
        newsroom.feed(report(100, 200, "Outlet 0"))
        [story] = newsroom.export("stories")
    assert (story["size"], story["sources"]) == (101, 100)
    assert len(read) <= 3


@pytest.mark.both_databases
@pytest.mark.parametrize(("crowd", "first_day"), [(1, 32), (10, 18), (100, 0)])
def test_a_review_goes_back_a_week_and_further_only_on_a_quiet_desk(
    open_newsroom, tmp_path, monkeypatch, url, crowd, first_day
):
    searched = []

    def noting(parts, reach):
        searched.extend(part.profile.tally.first for part in parts)
        return windows(parts, reach)

    with open_newsroom(tmp_path, one_story, url=url) as newsroom:
        newsroom.feed(*(report(day, day, "Herald") for day in range(0, 40, 2)))
        monkeypatch.setattr(rules, "REVIEW_CROWD", crowd)
        monkeypatch.setitem(rules.REVIEW_GROWTH, "story", 1)
        monkeypatch.setattr("newsweave.linking.neighbours.windows", noting)
        newsroom.feed(report(39, 38.1, "Lantern"))
    assert min(searched) == START + first_day * DAY
