"""Starts `newsweave run` or a worker, and gives it items and requests."""

import asyncio
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import commands
import orjson
import public
from prometheus_client.parser import text_string_to_metric_families

from newsweave.linking.rules import LONGEST_GAP
from newsweave.records import timestamp

SETS = (*public.SCORED_ON, "headlines-train")
START = 946_684_800
BULK_ITEMS, BULK_PRODUCERS = 500, 2
PATIENCE = 120

now = time.perf_counter


def stream(data: Path) -> Iterator[dict]:
    """The sets one after another, for ever, each far enough from the last to link anew."""
    sets = [public.read_items(data / "stories" / name / "items.jsonl.xz") for name in SETS]
    clock = START
    for turn, items in enumerate(cycle(sets)):
        shift = clock - items[0].published
        for item in items:
            # With its old URL, a repeated item would be a reprint, which costs little.
            url = item.url and f"https://turn{turn}.example/{item.id}"
            published = timestamp(item.published + shift)
            yield public.record(item, id=f"{turn}-{item.id}", published=published, url=url)
        clock = items[-1].published + shift + 2 * LONGEST_GAP["story"]


def written(records: list[dict], file: Path) -> Path:
    file.write_bytes(b"\n".join(map(orjson.dumps, records)))
    return file


def ingest(items: list[dict], store: Path, scratch: Path) -> float:
    return commands.ingest(written(items, scratch / "items.jsonl"), store).seconds


class Server:
    """A command that serves HTTP. Leaving the `with` block stops it."""

    def __init__(self, log: Path, *arguments: object) -> None:
        self._log = log
        command = [*commands.NEWSWEAVE, *map(str, arguments), "--port", "0"]
        with log.open("wb") as file:
            self.process = subprocess.Popen(command, stderr=file)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        for line in self.said('"ERROR"'):
            print(*line.values(), file=sys.stderr)

    def said(self, words: str) -> list[dict]:
        return [orjson.loads(x) for x in self._log.read_text().split("\n")[:-1] if words in x]

    def until(self, condition):
        """Wait for a true result, and return it."""
        deadline = now() + PATIENCE
        while not (result := condition()):
            if self.process.poll() is not None or now() > deadline:
                raise SystemExit(self._log.read_text())
            time.sleep(0.02)
        return result

    @property
    def port(self) -> int:
        return int(self.until(lambda: self.said('"url"'))[0]["url"].rpartition(":")[2])

    def metric(self, name: str, label: str = "") -> Counter[str]:
        """The sum of its samples for each value of one label."""
        sums = Counter()
        text = asyncio.run(Client(self.port).ok("/metrics")).decode()
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                if sample.name == name:
                    sums[sample.labels.get(label, "")] += sample.value
        return sums


@contextmanager
def running(store: Path, *options: str) -> Iterator[int]:
    """Gives the server's port."""
    with Server(store.with_suffix(".log"), "run", "--data", store, *options) as server:
        yield server.port


class Client:
    """Bare HTTP, since a full client would take a share of the cores that are being measured."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._idle = []

    async def send(self, path: str, body: bytes = b"", method: str = ""):
        # The server closes a connection after five idle seconds.
        while self._idle and now() - self._idle[-1][0] > 3:
            self._idle.pop()[2].close()
        if self._idle:
            _, reader, writer = self._idle.pop()
        else:
            reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        method = method or ("POST" if body else "GET")
        request = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n"
        request += "Content-Type: application/json\r\n" if body else ""
        writer.write(f"{request}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        return reader, writer, head

    async def ok(self, path: str, body: bytes = b"", method: str = "") -> bytes:
        reader, writer, head = await self.send(path, body, method)
        length = re.search(rb"content-length: (\d+)", head)
        reply = await reader.readexactly(int(length[1])) if length else b""
        self._idle.append((now(), reader, writer))
        if not head.split()[1].startswith(b"2"):
            raise SystemExit(f"{path} answered {reply.decode()}")
        return reply


def cut(items: list[dict], size: int) -> list[list[dict]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


async def unthrottled(port: int, items: list[dict], desk: str = "default") -> float:
    client, bodies = Client(port), iter([*map(orjson.dumps, cut(items, BULK_ITEMS))])

    async def produce() -> None:
        for body in bodies:
            await client.ok(f"/v1/items?desk={desk}", body)

    started = now()
    await asyncio.gather(*(produce() for _ in range(BULK_PRODUCERS)))
    return now() - started
