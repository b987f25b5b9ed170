"""Stores clicks and learns from them, in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import sqlalchemy as sa

from newsweave.keys import key
from newsweave.monitoring import metrics
from newsweave.readers.catalogue import Catalogue
from newsweave.records import Click
from newsweave.settings import Settings
from newsweave.store import deliveries, readers
from newsweave.store.database import Store
from newsweave.store.locks import lock_desks
from newsweave.store.ranking import Progress, Ranking
from newsweave_models.ranking.others import Others
from newsweave_models.ranking.reader import Reader


class Learner:
    """For one thread. Learners in other processes take turns with it."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._catalogues: dict[str, Catalogue] = {}

    def process(self, batch: Sequence[Click]) -> int:
        """Take a batch whole or not at all. Returns how many were new."""
        desks: defaultdict[str, list[Click]] = defaultdict(list)
        for click in batch:
            desks[click.desk].append(click)
        # They are put back only if the store has kept what they have learned.
        held = {desk: self._take_out(desk) for desk in desks}
        with metrics.stage("learn", len(batch)), self._store.writing() as connection:
            lock_desks(connection, map(readers.lock_name, desks))
            taken = sum(_learn(connection, desk, held[desk], desks[desk]) for desk in sorted(desks))
        self._catalogues |= held
        return taken

    def _take_out(self, desk: str) -> Catalogue:
        if desk in self._catalogues:
            return self._catalogues.pop(desk)
        return Catalogue(self._settings, desk)


def _admit_own(connection: sa.Connection, desk: str, own: list[Click]) -> list[Click]:
    """Of clicks that are not shared, those whose reader has a place and was not since deleted."""
    ids = {click.reader for click in own}
    gone, seated = readers.deleted(connection, desk, ids), set(readers.load(connection, desk, ids))
    if new := ids - seated:
        seated.update(readers.seat(connection, desk, new, own[-1].time))
    return [one for one in own if one.reader in seated and one.time > gone.get(one.reader, -1)]


def _learn(connection: sa.Connection, desk: str, catalogue: Catalogue, batch: list[Click]) -> int:
    shared = readers.admit(connection, desk, [click for click in batch if click.shared])
    own = _admit_own(connection, desk, [click for click in batch if not click.shared])
    if not (fresh := shared + own):
        return 0
    ranker = catalogue.ranker(connection)
    theirs = {click.reader: Reader() for click in fresh}
    theirs |= readers.load(connection, desk, theirs)
    named = list({id_ for click in fresh for id_ in click.shown or click.clicked})
    catalogue.include(connection, theirs.values(), named)

    cards = catalogue.cards
    others = cache(partial(Others, cards, catalogue.live))
    for click in fresh:
        reader, clicked = theirs[click.reader], cards.rows(click.clicked)
        passed = cards.rows([id_ for id_ in click.shown if id_ not in click.clicked])
        if not click.shared:
            reader.note(click.time, cards.key[clicked], cards.key[passed])
        elif len(passed):
            ranker.learn(reader, clicked, passed, click.time)
        else:
            drawn = others().draw(key(click.reader, *click.clicked), clicked, click.time)
            ranker.learn(reader, clicked, drawn, click.time, shown=False)
    ranker.settle()

    seq, serial, clock = catalogue.progress
    clock = max(clock, shared[-1].time) if shared else clock
    catalogue.progress = progress = Progress(seq, serial + 1, clock)
    rows = cards.rows(named)
    packed = cards.tally[rows].view((np.void, cards.tally[0].nbytes)).ravel().tolist()
    counted = sorted(zip(cards.key[rows].tolist(), named, packed, strict=True))
    Ranking(connection, desk).save(progress, ranker.model.pack(), counted)
    readers.save(connection, desk, theirs)
    deliveries.owe(connection, desk, {click.reader for click in shared}, progress.serial)
    return len(fresh)
