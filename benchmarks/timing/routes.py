"""Each route of an idle service, on a small store and a large one."""

import asyncio
import random
import statistics
from collections.abc import Callable, Iterator
from itertools import islice
from urllib.parse import urlencode

import lexicon
import orjson
from service import Client, now

from timing import inputs
from timing.bench import KEYWORDS, Bench, Filled
from timing.tables import duration, figure, table, trying

MOST_REQUESTS, ENOUGH_REQUESTS, ENOUGH_SECONDS = 15, 3, 0.5
RECORDS = 100

Request = Callable[[], tuple]
"""Gives the arguments of `Client.ok`, different each time where that could matter."""


def post(kind: str, records: Iterator[dict], count: int) -> Request:
    return lambda: (f"/v1/{kind}", orjson.dumps(list(islice(records, count))))


def reads(store: Filled) -> dict[str, Request]:
    """What readers ask for most."""
    chance = random.Random(0)

    def search(by: str, count: int) -> tuple:
        words = []
        while len(words) < count:
            words = list(filter(str.isalpha, chance.choice(store.titles).lower().split()))
        return ("/v1/search?" + urlencode({"q": " ".join(chance.sample(words, count)), "by": by}),)

    return {
        "The story list": lambda: ("/v1/stories",),
        "A story": lambda: (f"/v1/stories/{chance.choice(store.stories)}",),
        "A search by words": lambda: search("words", chance.randint(1, 2)),
        "A search by meaning": lambda: search("meaning", 4),
    }


def feed() -> Request:
    chance = random.Random(1)
    return lambda: (f"/v1/readers/r{chance.randrange(inputs.READERS)}/feed?limit=20",)


def _requests(store: Filled) -> dict[str, Request]:
    chance, spare = random.Random(0), store.spare_items

    def get(path: str, **parameters: object) -> Request:
        return lambda: (f"{path}?{urlencode(parameters, doseq=True)}",)

    def edit(path: str, into: str) -> tuple:
        return path, orjson.dumps({"into": into})

    def rename() -> tuple:
        body = orjson.dumps({"headline": chance.choice(store.titles)})
        return f"/v1/stories/{chance.choice(store.stories)}", body, "PATCH"

    return {
        "`/healthz`": get("/healthz"),
        **reads(store),
        "An event": lambda: (f"/v1/events/{chance.choice(store.events)}",),
        "An item": lambda: (f"/v1/items/{chance.choice(store.ids[-100:])}",),
        "A timeline": get("/v1/timeline", q=KEYWORDS),
        "A timeline of common words": get("/v1/timeline", q="the to in of"),
        "Atom": get("/v1/stories.atom"),
        "A watchlist's stories": get("/v1/stories", watchlist="tech"),
        "A watchlist's mentions": get("/v1/watchlists/tech/mentions"),
        "Proposed terms": get("/v1/proposals", seed=lexicon.SEEDS["countries"]),
        "A feed": feed(),
        f"POST of {RECORDS} clicks": post("clicks", store.clicks, RECORDS),
        f"POST of {RECORDS} queries": post("queries", store.queries, RECORDS),
        "POST of an item": post("items", store.arrivals, 1),
        "Renaming a story": rename,
        "Moving an item": lambda: edit(f"/v1/items/{next(spare)}/move", store.events[0]),
        "Merging stories": lambda: edit(
            f"/v1/stories/{next(store.minor_stories)}/merge", store.stories[0]
        ),
        "DELETE of an item": lambda: (f"/v1/items/{next(spare)}", b"", "DELETE"),
    }


async def took(client: Client, request: Request) -> float:
    arguments, started = request(), now()
    await client.ok(*arguments)
    return now() - started


async def each_route(port: int, store: Filled) -> dict[str, tuple[float, float]]:
    """The time of the first request, and the median of those after it."""
    client, found = Client(port), {}
    for name, request in _requests(store).items():
        with trying(name):
            first, times = await took(client, request), []
            while len(times) < (MOST_REQUESTS if sum(times) < ENOUGH_SECONDS else ENOUGH_REQUESTS):
                times.append(await took(client, request))
            found[name] = first, statistics.median(times)
    return found


def on_stores(bench: Bench) -> None:
    found = []
    for store in bench.small, bench.large:
        with store.serve("run") as server:
            found.append(asyncio.run(each_route(server.port, store)))
    small, large = found
    header = "Request", "Small store", "Large store", "Large ÷ small", "The first, large"
    with table("routes", *header) as rows:
        for name in filter(large.__contains__, small):
            (_, less), (first, more) = small[name], large[name]
            rows.append(
                [name, duration(less), duration(more), figure(more / less), duration(first)]
            )
