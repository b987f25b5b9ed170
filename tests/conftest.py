import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pytest

from newsweave.batching import BATCH_RECORDS, batches
from newsweave.embedded import assembled
from newsweave.enriching import Enricher
from newsweave.errors import RecordError
from newsweave.pipeline import Counts
from newsweave.reading.items import Reading, parse_record
from newsweave.reading.raw import Raw
from newsweave.store.database import Store
from newsweave.store.views import Views
from newsweave_models.encoders import catalogue, hub
from newsweave_models.errors import ModelError
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import Profiler
from newsweave_models.linking.scorer import Calibration, shipped


@pytest.fixture(scope="session")
def downloaded() -> Callable[[str], Path]:
    """Fetch a real model. Someone offline skips the test, but CI must not pass by skipping."""

    def fetch(name: str, how: Callable[..., Path] = hub.fetch) -> Path:
        try:
            return how(name, None)
        except ModelError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return fetch


class Newsroom:
    """A store with an open pipeline, and the desk to use where none is named."""

    def __init__(self, store, pipeline, desk="default"):
        self.store = store
        self.pipeline = pipeline
        self.desk = desk

    def feed(self, *records, batch=BATCH_RECORDS, desk=None):
        """Process records as a producer would write them, in the order given."""
        parsed, desk = [], desk or self.desk
        for line, record in enumerate(records, 1):
            try:
                parsed.append(parse_record(record, Reading(desk), int(time.time())))
            except RecordError as error:
                parsed.append(Raw({"line": line}, record).rejected({"file": "fed"}, error))
        return sum((self.pipeline.process(each, desk) for each in batches(parsed, batch)), Counts())

    @contextmanager
    def views(self, desk=None):
        with self.store.reading() as connection:
            yield Views(connection, desk or self.desk)

    def export(self, what, desk=None):
        """The records of `newsweave export WHAT`."""
        with self.views(desk) as views:
            return list(getattr(views, f"all_{what}")())

    def items(self, desk=None):
        return {item["id"]: item for item in self.export("items", desk)}

    def front_page(self, desk=None):
        with self.views(desk) as views:
            return views.front_page(1000)


@pytest.fixture(scope="session")
def enrich():
    return Enricher(Profiler(), Informativeness())


@pytest.fixture(scope="session")
def open_newsroom(enrich):
    """`with open_newsroom(directory) as newsroom`, on the default models, which load only once."""
    scorer = Calibration.load(shipped(catalogue.DEFAULT)).scorer

    @contextmanager
    def open_newsroom(directory, judge=scorer, *, url=None, shared=False, settings=None):
        with (
            Store(directory, writer=True, shared=shared, url=url) as store,
            assembled(store, enrich, judge, settings) as pipeline,
        ):
            yield Newsroom(store, pipeline)

    return open_newsroom


def pytest_generate_tests(metafunc):
    if (
        metafunc.definition.get_closest_marker("both_databases")
        and "dialect" in metafunc.fixturenames
    ):
        metafunc.parametrize("dialect", ["sqlite", "postgresql"], scope="module")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on SQLite, and again on PostgreSQL")


@pytest.fixture(scope="module")
def dialect():
    """The kind of database under the newsroom fixtures. See the marker `both_databases`."""
    return "sqlite"


@pytest.fixture(scope="session")
def new_url(request):
    """`new_url(dialect)` makes a database that lasts as long as its server. SQLite needs none."""

    def new_url(dialect):
        if dialect == "sqlite":
            return None
        postgres = request.getfixturevalue("postgres")
        postgres.start()
        return postgres.new_database()

    return new_url


@pytest.fixture
def url(dialect, new_url):
    return new_url(dialect)


@pytest.fixture
def newsroom(open_newsroom, tmp_path, url):
    """On SQLite, its store is where the `newsweave` fixture looks by default."""
    with open_newsroom(tmp_path / "newsweave-data", url=url) as newsroom:
        yield newsroom


@pytest.fixture(scope="session")
def shared_newsrooms(open_newsroom, tmp_path_factory, new_url):
    with ExitStack() as stack:

        @cache
        def on(dialect):
            directory = tmp_path_factory.mktemp("shared")
            return stack.enter_context(open_newsroom(directory, url=new_url(dialect)))

        yield on


@pytest.fixture(scope="session")
def shared_newsroom(shared_newsrooms):
    return shared_newsrooms("sqlite")


@pytest.fixture
def desk(shared_newsrooms, dialect, request):
    """A newsroom that is only an empty desk in a shared store, and so takes no time to open."""
    shared_newsroom = shared_newsrooms(dialect)
    return Newsroom(shared_newsroom.store, shared_newsroom.pipeline, request.node.nodeid)


class Replay:
    """A consumer of one desk's updates, written from docs/updates.md. It refuses any surprise."""

    WORDING = ("headline", "headline_items", "summary", "latest", "written", "disputes")

    def __init__(self, updates=()):
        self.seq = 0
        self.event_of, self.story_of, self.wording = {}, {}, {}
        self.ended = {}
        """Each event or story that is no more, with the id that it was merged into, or None."""
        for update in updates:
            self.apply(update)

    def apply(self, update):
        self.seq += 1
        assert update["seq"] == self.seq
        level, change = update["type"].split(".")
        if level == "topic":
            return
        id_ = update["story" if level == "story" else "event"]
        assert id_ not in self.ended
        assert (id_ in self.wording) == (change != "created")
        if "headline" in update or change == "created":
            self.wording[id_] = {name: update[name] for name in self.WORDING}
        assert update["story"] in self.wording

        for item in update.get("items_removed", ()):
            assert self.event_of.pop(item) == id_
        for item in update.get("items_added", ()):
            assert item not in self.event_of
            self.event_of[item] = id_
        if level == "event" and change in ("created", "updated"):
            self.story_of[id_] = update["story"]
        if level != "item" and change in ("merged", "removed"):
            assert id_ not in (*self.event_of.values(), *self.story_of.values())
            assert change == "removed" or update["into"] in self.wording
            self.ended[id_] = update.get("into")
            self.story_of.pop(id_, None)
            del self.wording[id_]

    def check(self, items, events, stories):
        """What the updates said must be just what the three exports say."""
        assert self.event_of == {item["id"]: item["event"] for item in items}
        assert self.story_of == {event["id"]: event["story"] for event in events}
        assert self.wording == {
            group["id"]: {name: group[name] for name in self.WORDING} for group in events + stories
        }


@pytest.fixture(scope="session")
def replay():
    """`replay(updates).check(items, events, stories)`"""
    return Replay


class Command:
    """The real `newsweave` command, run in a folder of its own."""

    def __init__(self, folder, stack):
        self.folder = folder
        self._stack = stack

    def __call__(self, *arguments, stdin="", env=None, fails=False):
        """Run it to its end. It must succeed or fail as expected, and print no traceback."""
        process = self.start(*arguments, env=env)
        out, errors = process.communicate(stdin, timeout=300)
        assert "Traceback" not in errors, errors
        assert bool(process.returncode) == fails, errors
        return subprocess.CompletedProcess(process.args, process.returncode, out, errors)

    def start(self, *arguments, env=None):
        """Start it with pipes on all three streams. It is killed when the test ends."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("NEWSWEAVE_")}
        process = subprocess.Popen(
            [sys.executable, "-m", "newsweave", *map(str, arguments)],
            cwd=self.folder,
            env=inherited | (env or {}),
            encoding="utf-8",
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def write(self, records, name="items.jsonl"):
        path = self.folder / name
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return path

    def export(self, *arguments):
        return list(map(json.loads, self("export", *arguments).stdout.split("\n")[:-1]))


@pytest.fixture
def newsweave(tmp_path):
    with ExitStack() as stack:
        yield Command(tmp_path, stack)
