"""What a cluster uses for each item, and what that comes to at larger volumes. See sizing.md."""

import math
import time
from itertools import cycle, islice
from typing import NamedTuple

import public

from newsweave.batching import BATCH_RECORDS
from newsweave.embedded import open_enricher
from newsweave.index.edge import EdgeIndex
from newsweave.linking import rules
from newsweave.linking.neighbours import probes, windows
from newsweave.linking.nodes import Node
from newsweave.settings import Settings
from newsweave.store.database import Store
from timing.bench import Bench
from timing.tables import figure, table

VOLUMES = 100_000, 1_000_000, 10_000_000, 100_000_000
DAY = 86_400
PEAK = 3
"""An assumption: the busiest hour has this many times the mean rate."""
SERVERS = {"postgres": "PostgreSQL", "kafka": "Kafka"}
USERS = {role: f"`{role}`" for role in ("enrich", "link", "summarise")} | SERVERS


class Demand(NamedTuple):
    """Seconds of CPU, bytes and events for each item."""

    enrich: float
    link: float
    summarise: float
    postgres: float
    kafka: float
    serial: float
    """The seconds for which it holds its desk's lock."""
    stored: float
    logged: float
    events: float
    memory: float
    """The bytes of the largest worker, not for each item."""


class Search(NamedTuple):
    seconds: float
    """For one search to pass over one event."""
    vector_bytes: int


def _search(bench: Bench) -> Search:
    """The measured desks are too small to show this cost, which rules in a large one."""
    settings = Settings(data=bench.scratch / "searched")
    with Store.open(settings, writer=True) as store:
        enrich = open_enricher(settings, store)
    parts = enrich(public.read_items(bench.input("mind").file)[:BATCH_RECORDS])
    vectors, size = probes([part.profile for part in parts]), bench.options.events
    events = (Node(f"e{at:015x}", part.profile) for at, part in enumerate(cycle(parts)))
    index = EdgeIndex(bench.scratch / "shard", vectors.shape[1], None)
    try:
        for start in range(0, size, BATCH_RECORDS):
            index.put("desk", list(islice(events, min(BATCH_RECORDS, size - start))))
        started = time.process_time()
        index.search("desk", vectors, windows(parts, rules.LONGEST_GAP["story"]), rules.NEIGHBOURS)
        return Search((time.process_time() - started) / len(parts) / size, vectors[0].nbytes)
    finally:
        index.close(None)


def _growth(demand: Demand, search: Search) -> float:
    """The seconds that each item costs for every item a day in its desk.

    An item is searched for among the events within an event's reach, and a new event among those
    within a story's.
    """
    days = {level: seconds / DAY for level, seconds in rules.LONGEST_GAP.items()}
    return search.seconds * demand.events * (days["event"] + demand.events * days["story"])


def _largest_desk(demand: Demand, search: Search) -> float:
    """The items a day at which a desk's linker is always busy in the busiest hour."""
    growth = _growth(demand, search)
    return (math.sqrt(demand.serial**2 + 4 * growth * DAY / PEAK) - demand.serial) / (2 * growth)


def _needs(volume: int, demand: Demand, search: Search) -> list[float]:
    desks = math.ceil(volume / _largest_desk(demand, search))
    grown = demand._replace(link=demand.link + _growth(demand, search) * volume / desks)
    cores = {name: PEAK * volume / DAY * getattr(grown, name) for name in USERS}
    workers = sum(math.ceil(cores[role]) for role in cores.keys() - SERVERS.keys())
    in_reach = volume * demand.events * rules.LONGEST_GAP["story"] / DAY
    memory = workers * demand.memory + in_reach * search.vector_bytes
    sizes = memory, volume * demand.stored, volume * demand.logged
    return [desks, *cores.values(), *(size / 1e9 for size in sizes)]


def sizing(bench: Bench) -> None:
    header = "For each item", *USERS.values(), "Desk's lock", "Database", "Topics", "Events"
    with table("demand", *header, "Largest worker") as rows:
        for kind, demand in bench.demands.items():
            times = (f"{figure(1000 * getattr(demand, name))} ms" for name in (*USERS, "serial"))
            sizes = (f"{figure(size / 1000)} kB" for size in (demand.stored, demand.logged))
            rows.append(
                [kind, *times, *sizes, figure(demand.events), f"{demand.memory / 1e6:,.0f} MB"]
            )

    search = _search(bench)
    header = "Kind", "A search, for each 1,000 events", "The largest desk, in items a day"
    with table("desks", *header) as rows:
        for kind, demand in bench.demands.items():
            largest = figure(float(f"{_largest_desk(demand, search):.2g}"))
            rows.append([kind, f"{figure(1e9 * search.seconds)} µs", largest])

    sizes = "Workers' memory, GB", "Store, GB a day", "Topics, GB a day"
    with table("sizing", "Kind", "Items a day", "Desks", *USERS.values(), *sizes) as rows:
        for kind, demand in bench.demands.items():
            for volume in VOLUMES:
                desks, *others = _needs(volume, demand, search)
                rounded = (figure(float(f"{value:.2g}")) for value in others)
                rows.append([kind, f"{volume:,}", f"{desks:,}", *rounded])
