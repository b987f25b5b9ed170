"""Joins profiles, surest pairs first, until no pair is likely enough."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from newsweave.linking import rules
from newsweave.linking.bonds import Ties
from newsweave.linking.nodes import Pins, Reason
from newsweave.linking.pins import Fences
from newsweave.linking.weighing import log_odds, weigh
from newsweave_models.arrays import Ints
from newsweave_models.linking.features import compare
from newsweave_models.linking.profiles import Profile, combine_each
from newsweave_models.linking.scorer import Judge, Level, Pairs

FIRST_BAR = 2.0
"""The log-odds that the first round asks for. Each round asks for one less."""


@dataclass(slots=True)
class Cluster:
    profile: Profile
    parts: list[int]
    """The first is the one that the others joined."""
    nearest_miss: float | None = None
    """The highest probability of a link that was not made."""
    pins: Pins | None = None


@dataclass(slots=True)
class Outcome:
    clusters: list[Cluster]
    reasons: dict[int, Reason] = field(default_factory=dict)
    """For each part that joined another, the evidence at that moment."""


def agglomerate(
    level: Level,
    profiles: list[Profile],
    homes: Ints,
    candidates: Ints,
    judge: Judge,
    ties: Ties,
    fences: Fences | None = None,
) -> Outcome:
    """`candidates` has a row of two indexes for each pair. Equal `homes` above 0 were together."""
    count = len(profiles)
    clusters = {at: Cluster(profile, [at]) for at, profile in enumerate(profiles)}
    sizes = np.array([profile.tally.items for profile in profiles], np.float64)
    homes, misses, crowding = homes.copy(), np.zeros(count, np.float32), np.zeros(count)
    reasons: dict[int, Reason] = {}
    threshold, hopeless = log_odds(np.array([rules.THRESHOLD[level], rules.HOPELESS]))
    bar, candidates = FIRST_BAR, np.vstack([candidates, ties.ends[ties.weights > 0]])
    while len(candidates := _distinct(fences.allow(candidates) if fences else candidates, count)):
        swap = sizes[candidates[:, 0]] >= sizes[candidates[:, 1]]
        small, large = np.where(swap, candidates.T[::-1], candidates.T)
        # In this order, looking terms up in the large sides reads memory from start to end.
        order = np.argsort(large, kind="stable")
        small, large, candidates = small[order], large[order], candidates[order]
        is_used = np.bincount(candidates.ravel(), minlength=count) > 0
        used, local = np.flatnonzero(is_used), np.cumsum(is_used) - 1
        compared = [clusters[at].profile for at in used.tolist()]
        sides = local[small], local[large]
        pairs = Pairs(level, compared, *sides, compare(compared, *sides, crowding[used]))
        crowding[used] = pairs.evidence.crowding

        weighed = weigh(pairs, judge, ties.between(small, large))
        together = (homes[small] == homes[large]) & (homes[small] > 0)
        score = weighed.odds + rules.LOYALTY * together
        misses[used] = 0
        np.maximum.at(misses, small, weighed.probability)
        np.maximum.at(misses, large, weighed.probability)
        joins = _choose(score, small, large, max(threshold, min(bar, score.max())), count)
        if level == "event":
            joins = _within_a_lifetime(joins, compared, *sides)
        if fences:
            joins = [row for row in joins if fences.join(int(small[row]), int(large[row]))]
        if not joins:
            break

        joining: defaultdict[int, list[int]] = defaultdict(list)
        guests, hosts = small[joins], large[joins]
        for guest, host, reason in zip(
            guests.tolist(), hosts.tolist(), weighed.reasons(joins), strict=True
        ):
            reasons[guest] = reason
            joining[host].append(guest)
        joined = [[clusters[host], *map(clusters.pop, its)] for host, its in joining.items()]
        sums = combine_each([[each.profile for each in its] for its in joined])
        for (cluster, *others), profile in zip(joined, sums, strict=True):
            cluster.profile = profile
            cluster.parts += [part for each in others for part in each.parts]
        np.add.at(sizes, hosts, sizes[guests])
        misses[hosts] = 0
        homeless = homes[hosts] == 0
        np.maximum.at(homes, hosts[homeless], homes[guests[homeless]])
        became = np.arange(count)
        became[guests] = hosts
        candidates = became[candidates[(score > hopeless) | together]]
        ties = ties._replace(ends=became[ties.ends])
        bar -= 1
    for at, cluster in clusters.items():
        cluster.nearest_miss = round(float(misses[at]), 2) or None
    return Outcome(list(clusters.values()), reasons)


def _within_a_lifetime(
    joins: list[int], profiles: list[Profile], small: Ints, large: Ints
) -> list[int]:
    """Guests that each fit their host may together make it last too long. Those wait a round."""
    spans: dict[int, tuple[float, float]] = {}
    kept = []
    for row, guest, host in zip(joins, small[joins].tolist(), large[joins].tolist(), strict=True):
        first, last = spans.get(host) or profiles[host].tally[:2]
        its = profiles[guest].tally
        first, last = min(first, its.first), max(last, its.last)
        if host not in spans or last - first <= rules.LONGEST_EVENT:
            spans[host] = first, last
            kept.append(row)
    return kept


def _distinct(pairs: Ints, count: int) -> Ints:
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    keys = np.sort((low * count + high)[low != high])
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], count))


def _choose(
    score: NDArray[np.float64], small: Ints, large: Ints, bar: float, count: int
) -> list[int]:
    """The pairs to join now. A small side takes its best pair. No group both joins and hosts."""
    best = np.full(count, -np.inf)
    np.maximum.at(best, small, score)
    np.maximum.at(best, large, score)
    rows = np.flatnonzero((score >= bar) & (score >= best[small]))
    rows = rows[np.argsort(-score[rows], kind="stable")]
    guests, hosts, chosen = set(), set(), []
    for row, guest, host in np.column_stack([rows, small[rows], large[rows]]).tolist():
        if guest not in guests and guest not in hosts and host not in guests:
            guests.add(guest)
            hosts.add(host)
            chosen.append(row)
    return chosen
