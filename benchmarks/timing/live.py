"""The service on the large store while records arrive: reads, subscribers and feeds."""

import asyncio
import gc
from bisect import bisect_left
from collections import defaultdict
from itertools import cycle, islice

import numpy as np
import orjson
from service import PATIENCE, Client, cut, now

from timing import routes
from timing.bench import Bench, Filled
from timing.tables import duration, figure, table

READS_A_SECOND, ITEMS_A_POST = 20, 10
SPREAD = "Median", "95th percentile", "99th", "Worst"


def spread(seconds) -> list[str]:
    return list(map(duration, np.percentile(seconds, [50, 95, 99, 100], method="higher")))


class Subscriber:
    def __init__(self, seq: int, keep: bool) -> None:
        self.seqs, self.times = [seq], [0.0]
        """The last update of each piece of the stream, and when the piece came."""
        self.gapless = True
        self.kept = [] if keep else None

    async def listen(self, reader, writer, _) -> None:
        try:
            while size := int(await reader.readline(), 16):
                # The server writes whole events in each chunk.
                chunk = await reader.readexactly(size + 2)
                if updates := chunk.count(b"\ndata: "):
                    last = chunk.rfind(b"\ndata: ")
                    first = int(chunk[4 : chunk.index(b"\n")])
                    seq = int(chunk[chunk.rfind(b" ", 0, last) : last])
                    self.gapless &= first - 1 == self.seqs[-1] == seq - updates
                    self.seqs.append(seq)
                    self.times.append(now())
                    if self.kept is not None:
                        self.kept.append(chunk)
        finally:
            writer.close()

    def got(self, seq: int) -> float:
        at = bisect_left(self.seqs, seq)
        return self.times[at] if at < len(self.times) else np.inf


async def paced(calls, each: float) -> None:
    """Start each call on time, whether or not the last has ended, and tell it when it was due."""
    started = now()
    async with asyncio.TaskGroup() as tasks:
        for turn, call in enumerate(calls):
            due = started + turn * each
            await asyncio.sleep(due - now())
            tasks.create_task(call(due))


def _delays(subscribers: list[Subscriber], sent: dict[str, float]) -> list[float]:
    added = {}
    for line in b"".join(subscribers[0].kept).splitlines():
        if line.startswith(b"data: "):
            update = orjson.loads(line[6:])
            for id_ in update.get("items_added", ()):
                added.setdefault(id_, update["seq"])
    return [max(each.got(added[id_]) for each in subscribers) - due for id_, due in sent.items()]


async def _under_load(port: int, store: Filled, options) -> None:
    client, requests = Client(port), routes.reads(store)
    arriving = list(islice(store.arrivals, options.rate * options.seconds))
    posting = f"A POST of {ITEMS_A_POST} items, until durable"
    asked = requests | {posting: routes.post("items", store.arrivals, ITEMS_A_POST)}
    idle = {
        name: np.median([await routes.took(client, request) for _ in range(15)])
        for name, request in asked.items()
    }

    async def last_seq() -> int:
        return orjson.loads(await client.ok("/v1/stories"))["seq"]

    seq = await last_seq()
    subscribers = [Subscriber(seq, keep=not n) for n in range(options.subscribers)]
    path = f"/v1/updates?after={seq}"
    listening = [asyncio.create_task(s.listen(*await client.send(path))) for s in subscribers]
    took, sent = defaultdict(list), {}

    def timed(name: str, arguments: tuple, items: list[dict]):
        async def call(due: float) -> None:
            sent.update((item["id"], due) for item in items)
            await client.ok(*arguments)
            took[name].append(now() - due)

        return call

    posts = (timed(posting, ("/v1/items", orjson.dumps(x)), x) for x in cut(arriving, ITEMS_A_POST))
    names = islice(cycle(requests), options.seconds * READS_A_SECOND)
    await asyncio.gather(
        paced(posts, ITEMS_A_POST / options.rate),
        # A little out of step with the posts, so that reads meet every stage of a commit.
        paced((timed(name, requests[name](), []) for name in names), 0.987 / READS_A_SECOND),
    )
    seq, deadline = await last_seq(), now() + PATIENCE
    while any(each.seqs[-1] < seq for each in subscribers) and now() < deadline:
        await asyncio.sleep(0.1)
    for task in listening:
        task.cancel()

    with table("live", "Under load", *SPREAD, "Median ÷ idle") as rows:
        for name in asked:
            rows.append([name, *spread(took[name]), figure(np.median(took[name]) / idle[name])])
        if not all(each.gapless and each.seqs[-1] >= seq for each in subscribers):
            raise SystemExit("a subscriber missed an update")
        delays = spread(_delays(subscribers, sent))
        rows.append(["From a POST until the last subscriber has its update", *delays, ""])


async def _feeds(port: int, store: Filled, count: int) -> None:
    client, feed = Client(port), routes.feed()
    clicks, item = routes.post("clicks", store.clicks, 10), routes.post("items", store.arrivals, 1)
    cases = {
        "At rest": [],
        "Each after 10 new clicks": [clicks],
        "Each after 10 new clicks and a new item": [clicks, item],
    }
    await client.ok(*feed())
    with table("feeds", "A feed of 20", *SPREAD, "Median ÷ at rest") as rows:
        medians = []
        for name, before in cases.items():
            times = []
            for _ in range(count):
                for request in before:
                    await client.ok(*request())
                times.append(await routes.took(client, feed))
            medians.append(np.median(times))
            rows.append([name, *spread(times), figure(medians[-1] / medians[0])])


def under_load(bench: Bench) -> None:
    _serve(bench.large, _under_load, bench.options)


def feeds(bench: Bench) -> None:
    _serve(bench.large, _feeds, bench.options.feeds)


def _serve(store: Filled, measure, option: object) -> None:
    # A pause to collect the inputs would count as the server's.
    gc.freeze()
    with store.serve("run") as server:
        asyncio.run(measure(server.port, store, option))
