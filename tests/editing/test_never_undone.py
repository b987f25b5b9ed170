"""Random streams with random corrections, against a scorer and an oracle that follow whims."""

import os
import random

import numpy as np
import pytest

from newsweave.linking.rules import CERTAIN
from newsweave.store.verdicts import Verdict, Verdicts

LEVELS = "event", "story"
START = 1_394_438_400
SUBJECTS = "Harbour bridge", "Town hall", "Night ferry", "Grain market"
HAPPENINGS = "closes after a fire", "opens again", "is sold", "floods in the storm"
SEEDS = range(int(os.environ.get("EDITING_SEEDS", 3)))
STEPS = 50


class Whims:
    """A scorer that would join everything, or nothing, or anything."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def __call__(self, pairs):
        share = self.random.choice([0, 0.1, 0.3, 1], p=[0.35, 0.3, 0.2, 0.15])
        return np.where(self.random.random(len(pairs.small)) < share, 0.999, 0.001)


class World:
    """Acts at random, and remembers where editors have put each item and what they have named."""

    def __init__(self, seed, edit):
        self.random = random.Random(seed)
        self.edit = edit
        self.sent, self.items = {}, {}
        self.put = {level: {} for level in LEVELS}
        self.names = {}

    def some(self, among, most):
        among = sorted(among)
        return self.random.sample(among, min(len(among), self.random.randint(1, most)))

    def record(self, id_):
        choose, number = self.random.choice, len(self.sent)
        # Few titles, so that many items are reprints.
        words = f"{choose(SUBJECTS)} {choose(HAPPENINGS)}, says report {choose('abc')}"
        record = {"id": id_, "source": f"Outlet {number % 7}", "published": START + 60 * number}
        if self.random.random() < 0.7:
            return record | {"title": words}
        # The post may be stored, deleted, or yet to come.
        post = {"id_str": f"{number + choose((-9, -2, 2, 9)) + 1000}", "text": words}
        tweet = {"id_str": id_, "created_at": record["published"], "user": {"screen_name": id_}}
        return tweet | {"text": f"RT @a: {words}", "retweeted_status": post}

    def stream(self):
        """New items, edits, deletions and repeats, in one batch."""
        batch = [self.sent[id_] for id_ in self.some(self.sent, 2)]
        fresh = [f"{len(self.sent) + n + 1000}" for n in range(self.random.randint(1, 6))]
        for id_ in *fresh, *self.some(self.items, 3):
            self.sent[id_] = self.record(id_)
            batch.append(self.sent[id_])
        if self.random.random() < 0.5:
            batch += [{"action": "delete", "id": id_} for id_ in self.some(self.items, 3)]
        assert self.newsroom.feed(*batch).rejected == 0

    def oracle(self):
        ids, choose = sorted(self.items), self.random.choice
        verdicts = {
            frozenset(pair): Verdict(
                choose(LEVELS), *pair, "model", same, (same - 0.5) * 9 * CERTAIN
            )
            for pair in (self.random.sample(ids, 2) for _ in range(6))
            for same in [choose((True, False))]
        }
        with self.newsroom.store.writing() as connection:
            Verdicts(connection, self.newsroom.desk).add(list(verdicts.values()))
        for level in LEVELS:
            groups = {item[level] for item in self.newsroom.items().values()}
            self.newsroom.pipeline.reconsider(self.newsroom.desk, level, groups)

    def every_candidate(self):
        ids = self.some(self.items, 8)
        joins = {id_: self.random.choice(sorted(self.items)) for id_ in ids[::2]}
        self.newsroom.pipeline.place(self.newsroom.desk, ids, joins)

    def correct(self):
        level, before = self.random.choice(LEVELS), self.items
        part = "id" if level == "event" else "event"
        one, other = (before[id_] for id_ in self.random.sample(sorted(before), 2))
        source, target = one[level], other[level]
        inside = [item for item in before.values() if item[level] == source]
        action = self.random.choice(("merge", "split", "move", "leave", "name"))
        if action == "name":
            self.names[source] = self.random.choice((None, f"Name {len(self.sent)}"))
            self.edit(self.newsroom, "name", level, source, self.names[source])
            return
        if action == "merge" and source != target:
            parts, place = {item[part] for item in inside}, ("merge", level, source, target)
        elif action == "split":
            parts = self.some({item[part] for item in inside}, 3)
            if all(i[part] in parts or i["reason"]["how"] == "reprint" for i in inside):
                return
            place = "split", level, source, parts
        else:
            parts = [one[part]]
            place = "move", level, one[part], None if action == "leave" else target
        home = self.edit(self.newsroom, *place)[level]
        after = self.newsroom.items()

        assert home == target or action not in ("merge", "move")
        for id_, item in before.items():
            if item[part] in parts:
                assert after[id_][level] == home
            elif item["reason"]["how"] != "reprint":
                assert after[id_][level] == item[level]
            if item[level] in (source, home):
                self.put[level][id_] = after[id_][level]
            if id_ in self.put["story"] and after[id_]["event"] != item["event"]:
                self.put["story"][id_] = after[id_]["story"]
        for each in LEVELS:
            if all(item[each] != one[each] for item in after.values()):
                heir, name = after[one["id"]][each], self.names.pop(one[each], None)
                self.names[heir] = self.names.get(heir) or name

    def check(self):
        self.items = self.newsroom.items()
        for level, put in self.put.items():
            now = {id_: self.items[id_][level] for id_ in put.keys() & self.items.keys()}
            assert now == {id_: put[id_] for id_ in now}
        groups = self.newsroom.export("events") + self.newsroom.export("stories")
        shown = {group["id"]: group["headline"] for group in groups if group.get("named")}
        live = {group["id"] for group in groups}
        assert shown == {id_: name for id_, name in self.names.items() if name and id_ in live}
        ended = (u for u in self.newsroom.export("updates") if u["type"].endswith(".merged"))
        assert not any(self.names.get(u["event"] or u["story"]) for u in ended)


def live_through(seed, directory, url, open_newsroom, edit, check_whole):
    world, judge = World(seed, edit), Whims(seed)
    acts = [world.stream] * 4 + [world.correct] * 2 + [world.oracle, world.every_candidate]
    for _restart in range(2):
        with open_newsroom(directory, judge, url=url) as world.newsroom:
            for _ in range(STEPS // 2):
                (world.random.choice(acts) if len(world.items) > 8 else world.stream)()
                world.check()
            check_whole(world.newsroom)
    assert any(world.put.values())


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_undoes_a_correction(seed, tmp_path, open_newsroom, edit, check_whole):
    live_through(seed, tmp_path, None, open_newsroom, edit, check_whole)


def test_nothing_undoes_one_on_postgresql(tmp_path, new_url, open_newsroom, edit, check_whole):
    live_through(10**6, tmp_path, new_url("postgresql"), open_newsroom, edit, check_whole)
