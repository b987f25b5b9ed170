"""Times every web page on a large store, and on stories of 5,000 items and of 1,000 events.

python benchmarks/pages.py DATA [--items N] [--store DIR] [--rounds N]
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import commands
import httpx2
import months
import numpy as np
import scale

BIG_STORIES = (5000, 1), (5000, 1000)
"""The fewest items and events of each."""


def read(client: httpx2.Client, path: str, **parameters: object) -> dict:
    return client.get(path, params=parameters).raise_for_status().json()


def pages(client: httpx2.Client) -> dict[str, str]:
    front = read(client, "/v1/stories", limit=21)
    watchlist = read(client, "/v1/watchlists")["results"][0]["name"]
    topic = read(client, "/v1/topics")["results"][0]["id"]
    return {
        "The front page": "/",
        "Its second page": f"/?cursor={front['next']}",
        "A watchlist's stories": f"/?watchlist={watchlist}",
        "The top story": f"/stories/{front['results'][0]['id']}",
        "A search for stories": "/search?q=flood",
        "A search for items": "/search?q=flood&what=items",
        "A search by meaning": "/search?q=rivers+overflow&by=meaning",
        "The list of timelines": "/timeline",
        "A topic's page": "/timeline?q=earthquake",
        "The timeline that it then loads": "/timeline?q=earthquake&part=1",
        "A followed topic": f"/topics/{topic}",
        "The watchlists": "/watchlists",
        "A watchlist": f"/watchlists/{watchlist}",
        "For you": "/for-you",
        "The feed that it then loads": "/for-you?part=1",
        "Status": "/status",
    }


def big_story(client: httpx2.Client, items: int, events: int) -> dict[str, str]:
    """Merges stories into the biggest until it has so many items and events. Gives its pages."""
    stories = read(client, "/v1/stories", limit=1000)["results"]
    biggest, *others = sorted(stories, key=lambda story: -story["size"])
    for other in others:
        story = read(client, f"/v1/stories/{biggest['id']}", limit=1000)
        if story["size"] >= items and len(story["events"]) >= events:
            break
        merged = client.post(f"/v1/stories/{other['id']}/merge", json={"into": biggest["id"]})
        merged.raise_for_status()
    event = max(story["events"], key=lambda event: event["size"])
    more = "over " if story["next"] else ""
    print(f"A story of {story['size']:,} items and {more}{len(story['events']):,} events:")
    return {
        "The story": f"/stories/{story['id']}",
        "All its events, newest first": f"/stories/{story['id']}?show=newest",
        f"Its event of {event['size']} items": f"/events/{event['id']}",
        "An item": f"/items/{event['headline_items'][0]}",
        "The front page with it": "/",
    }


def measure(client: httpx2.Client, pid: int, paths: dict[str, str], rounds: int) -> None:
    """An item arrives before each round, so no cache that news would empty is of help."""
    walls, cpu, sizes = defaultdict(list), defaultdict(float), {}
    newest = max(story["last"] for story in read(client, "/v1/stories")["results"])
    for number in range(rounds + 1):
        item = {"title": f"Flood closes road {time.time_ns()}", "published": newest}
        client.post("/v1/items", json=item).raise_for_status()
        for name, path in paths.items():
            used, started = commands.cpu_seconds(pid), time.perf_counter()
            sizes[name] = len(client.get(path).raise_for_status().content)
            walls[name].append(1000 * (time.perf_counter() - started))
            cpu[name] += 1000 * (commands.cpu_seconds(pid) - used) / rounds if number else 0
    print(f"{'ms':32}{'first':>8}{'median':>8}{'95%':>8}{'CPU':>8}{'kB':>8}")
    for name, (first, *rest) in walls.items():
        row = first, *np.percentile(rest, (50, 95)), cpu[name], sizes[name] / 1000
        print(f"{name:32}" + "".join(f"{value:8.0f}" for value in row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/ and stance/")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="one that scale.py made, to use a copy of")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        if options.store:
            shutil.copytree(options.store, store)
        else:
            scale.prepare(options.data, store)
            items = months.stream(options.data, options.items)
            commands.ingest(months.write(items, Path(folder, "items.jsonl")), store)
        with scale.running(store, Path(folder, "run.log")) as (server, client):
            # This waits for the index of meanings, which is built after the start.
            read(client, "/v1/search", q="rivers", by="meaning")
            measure(client, server.pid, pages(client), options.rounds)
            for size in BIG_STORIES:
                measure(client, server.pid, big_story(client, *size), options.rounds)


if __name__ == "__main__":
    main()
