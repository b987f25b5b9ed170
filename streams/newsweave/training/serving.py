"""Keeps a desk's neural ranker loaded, and makes the vectors it lacks, off the request path."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from newsweave.errors import NewsweaveError
from newsweave.settings import Settings
from newsweave.training import places
from newsweave.training.advice import Advice, open_advice
from newsweave_models.arrays import Floats
from newsweave_models.errors import ModelError
from newsweave_models.neural.recipe import Article
from newsweave_models.ranking.cards import Cards
from newsweave_models.ranking.ranker import Adviser

MOST_VECTORS = 300_000
"""About 130 MB. Past it the oldest go, to be made again if they are wanted."""
MOST_WAITING = 5000
BATCH = 32
RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def _stamp(path: Path) -> tuple[int, int] | None:
    """None if no model has been trained."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Keeper:
    """Its thread lives only while there is work. Vectors go by item version, so none is stale."""

    def __init__(self, path: Path, folder: Path | None, device: str | None) -> None:
        self.advice: Advice | None = None
        self._path, self._folder, self._device = path, folder, device
        self._loaded: tuple[int, int] | None = None
        self._waiting: dict[str, Article] = {}
        self._thread: threading.Thread | None = None
        self._failed = -float("inf")
        self._lock = threading.Lock()

    def lacks(self, versions: Mapping[str, str]) -> list[str]:
        """Of some ids with their versions, those that should be asked for now."""
        if time.monotonic() < self._failed + RETRY_SECONDS:
            return []
        made, waiting = self.advice.vectors if self.advice else {}, self._waiting
        new = (id_ for id_, name in versions.items() if name not in made and name not in waiting)
        return list(islice(new, max(0, MOST_WAITING - len(waiting))))

    def ask(self, articles: Mapping[str, Article]) -> None:
        """By version. It also takes up a model that is newer than the one in use."""
        with self._lock:
            self._waiting |= articles
            due = self._waiting or _stamp(self._path) != self._loaded
            if due and not self._thread and time.monotonic() >= self._failed + RETRY_SECONDS:
                # Not a daemon: a process that ends while a thread is inside torch aborts.
                self._thread = threading.Thread(target=self._work, name="advice", daemon=False)
                self._thread.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while threading.main_thread().is_alive():
            with self._lock:
                batch = dict(islice(self._waiting.items(), BATCH))
                if not batch and _stamp(self._path) in (self._loaded, None):
                    self._thread = None
                    return
            try:
                self._make(batch)
            except Exception as error:
                if threading.main_thread().is_alive():
                    expected = isinstance(error, NewsweaveError | ModelError)
                    log.error(
                        "the neural ranker is not up to date: %s", error, exc_info=not expected
                    )
                with self._lock:
                    self._failed, self._thread, self._waiting = time.monotonic(), None, {}
                return
            with self._lock:
                for name in batch:
                    del self._waiting[name]

    def _make(self, batch: Mapping[str, Article]) -> None:
        if (stamp := _stamp(self._path)) != self._loaded or not self.advice:
            self.advice = None
            self.advice, self._loaded = open_advice(self._path, self._folder, self._device), stamp
            log.info("loaded the neural ranker %s", self._path)
        vectors = self.advice.vectors
        self.advice.add(batch)
        if len(vectors) > MOST_VECTORS:
            self.advice.vectors = dict(islice(vectors.items(), MOST_VECTORS // 2, None))


# Feeds and the learner of one process share a model and its vectors.
_keeper = cache(Keeper)


_patient = ContextVar("patient", default=False)


@contextmanager
def patiently() -> Iterator[None]:
    """For a command that ends: it waits for vectors, so the same input gives the same result."""
    token = _patient.set(True)
    try:
        yield
    finally:
        _patient.reset(token)


class Advising:
    """A catalogue's way to the neural ranker."""

    def __init__(self, settings: Settings, desk: str) -> None:
        self._path = places.model_file(settings, desk).absolute()
        self._settings, self._desk = settings, desk

    def adviser(
        self, connection: sa.Connection, cards: Cards, versions: Mapping[str, str]
    ) -> Adviser | None:
        """For one transaction. `versions` has those of the stored items among the cards."""
        if not _stamp(self._path):
            return None
        keeper = _keeper(self._path, self._settings.models, self._settings.device)

        def advise(history: Sequence[str], candidates: Sequence[str]) -> Floats:
            if history:
                named = {id_: versions[id_] for id_ in (*history, *candidates) if id_ in versions}
                from newsweave.training.logs import stored_articles

                new = stored_articles(connection, self._desk, keeper.lacks(named))
                keeper.ask({named[id_]: article for id_, article in new.items()})
                if _patient.get():
                    keeper.wait()
            if not (history and (advice := keeper.advice)):
                return np.full(len(candidates), np.nan, np.float32)
            past, rows = cards.rows(history), cards.rows(candidates)
            return advice.scores(
                [named.get(id_, "") for id_ in history],
                [named.get(id_, "") for id_ in candidates],
                np.where(np.abs(cards.stance[past]) > 0, cards.subject[past], -1),
                cards.subject[rows].astype(np.int64),
            )

        return advise
