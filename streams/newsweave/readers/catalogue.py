"""One desk's ranker in memory, kept current from the store. It holds nothing that is not there."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from newsweave.keys import key
from newsweave.settings import Settings
from newsweave.stance.saved import revision
from newsweave.store.ranking import Changes, Progress, Ranking
from newsweave.store.statements import Row
from newsweave.training.serving import Advising
from newsweave_models.arrays import Ints
from newsweave_models.balance.subjects import Subjects
from newsweave_models.linking.profiles import Profile
from newsweave_models.ranking.cards import Cards
from newsweave_models.ranking.model import Model
from newsweave_models.ranking.ranker import Ranker
from newsweave_models.ranking.reader import KEY, Reader

LIVE_SECONDS = 72 * 3600
MOST_LIVE = 100_000
ANCHOR = 10
"""Time is measured back from the tenth newest event, so a few wrong dates do not empty feeds."""
STRAY_SECONDS = 30 * 86_400
"""An event this far ahead of that one does not make the others old."""
_FAR_BEHIND = 50_000
"""After this many updates, or this many rows that are not live, it is cheaper to start again."""
_VERSIONS_A_READ = 5000


class Catalogue:
    """For one thread at a time. Each transaction starts with `ranker`."""

    def __init__(self, settings: Settings, desk: str) -> None:
        self._settings = settings
        self._desk = desk
        self._advising = Advising(settings, desk)
        self._ratings = 0
        self.clear()

    def clear(self) -> None:
        self.cards = Cards()
        self.live: NDArray[np.bool_] = np.zeros(0, np.bool_)
        """Which cards may be offered."""
        self.progress = Progress(0, 0, 0)
        self._model = Model()
        self._subjects = Subjects()
        self._versions: dict[str, str] = {}
        self._since = self._clock = self._entry = 0

    def ranker(self, connection: sa.Connection) -> Ranker:
        """Catch up with the store."""
        if (ratings := revision(connection, self._desk)) != self._ratings:
            self._ratings = ratings
            self.clear()
        store = Ranking(connection, self._desk)
        progress, changed = store.progress(), np.zeros(0, np.int64)
        try:
            if len(self.cards.ids) > 2 * np.count_nonzero(self.live) + _FAR_BEHIND:
                self.clear()
            if progress.seq != self.progress.seq:
                changed = self._follow_items(store, progress.seq)
            if progress.serial != self.progress.serial:
                self._model = Model.unpack(store.model())
                if self.progress.serial:
                    self._put_tallies(store.tallies_after(self.progress.serial))
                else:
                    self._put_tallies(store.tallies(self.cards.row_of_key))
            self._subjects.update(self.cards, changed)
        except BaseException:
            self.clear()
            raise
        self.progress = progress
        adviser = self._advising.adviser(connection, self.cards, self._versions)
        return Ranker(self.cards, self._model, self._clock, adviser)

    def include(
        self, connection: sa.Connection, readers: Iterable[Reader], ids: Iterable[str] = ()
    ) -> None:
        """Have cards for all that these readers have seen, and for these ids."""
        store, cards = Ranking(connection, self._desk), self.cards
        marks = [some[KEY] for one in readers for some in (one.clicked, one.passed)]
        keys = set(np.concatenate(marks).tolist()) if marks else set()
        unnamed = [each for each in keys if each not in cards.row_of_key]
        wanted = {id_ for id_ in ids if id_ not in cards.row_of_id}
        if not wanted and not unnamed:
            return
        wanted |= {row.id for row in store.tallies(unnamed)}
        try:
            self._add(store, wanted)
            # Retention has removed the tallies of these, which had their ids.
            if lost := [each for each in unnamed if each not in cards.row_of_key]:
                cards.add([f"\n{each}" for each in lost], lost)
            self._subjects.update(cards, self._put(store, store.cards(wanted)))
        except BaseException:
            self.clear()
            raise
        self.live = np.pad(self.live, (0, len(cards.key) - len(self.live)))

    def _follow_items(self, store: Ranking, seq: int) -> Ints:
        newest = store.newest(ANCHOR) or [0]
        since, entry = newest[-1] - LIVE_SECONDS, store.last_entry()
        if self.progress.seq and since >= self._since and seq - self.progress.seq < _FAR_BEHIND:
            rows = self._revise(store, store.changes_after(self.progress.seq, self._entry), since)
        else:
            self.clear()
            earliest = min(store.newest(MOST_LIVE, since)[MOST_LIVE - 1 :], default=since)
            rows = self._put(store, store.cards_since(earliest))
        latest = newest[-1] + STRAY_SECONDS if len(newest) == ANCHOR else newest[0]
        self._entry = entry
        self._since, self._clock = since, max(time for time in newest if time <= latest)

        cards = self.cards
        self.live = cards.fit & (cards.published >= since)
        if len(times := cards.published[self.live]) > MOST_LIVE:
            self.live &= cards.published >= np.partition(times, -MOST_LIVE)[-MOST_LIVE]
        return rows

    def _revise(self, store: Ranking, changes: Changes, since: int) -> Ints:
        """An event that has only grown is not read again, so a burst costs only what is new."""
        cards, joined = self.cards, store.cards(changes.joined)
        wanted = [
            one
            for one in (*store.cards_in(changes.reshaped), *joined)
            if one.id in cards.row_of_id or (one.fit and one.published >= since)
        ]
        were = self._rows_in(changes.reshaped).tolist()
        gone = {cards.ids[row] for row in were} - {one.id for one in wanted}
        # A writer's reads can each see a later moment, in which an item has only moved on.
        wanted += store.cards(gone)
        for id_ in (gone := gone - {one.id for one in wanted}):
            self._versions.pop(id_, None)
        cards.blank(cards.rows(list(gone)))
        rows = self._put(store, list({one.id: one for one in wanted}.values()))

        sources = {cards.code(one.event): one.sources for one in joined}
        grown = self._rows_in(changes.grown)
        pairs = zip(cards.event[grown].tolist(), cards.sources[grown].tolist(), strict=True)
        cards.sources[grown] = [sources.get(event, before) for event, before in pairs]
        return np.union1d(rows, grown)

    def _rows_in(self, events: Iterable[str]) -> Ints:
        codes = np.fromiter(map(self.cards.code, events), np.int64)
        return np.isin(self.cards.event, codes, kind="table").nonzero()[0]

    def _add(self, store: Ranking, ids: Iterable[str]) -> None:
        new = sorted(id_ for id_ in ids if id_ not in self.cards.row_of_id)
        keys = list(map(key, new))
        self.cards.add(new, keys)
        if self.progress.serial:
            self._put_tallies(store.tallies(keys))

    def _put_tallies(self, found: Sequence[Row]) -> None:
        cards = self.cards
        held = {
            row: counts for at, _, counts in found if (row := cards.row_of_key.get(at, -1)) >= 0
        }
        width = cards.tally.shape[1]
        cards.set_tallies(list(held), np.frombuffer(b"".join(held.values())).reshape(-1, width))

    def _put(self, store: Ranking, found: Sequence[Row]) -> Ints:
        if not found:
            return np.zeros(0, np.int64)
        cards, column = (
            self.cards,
            dict(zip(found[0]._fields, zip(*found, strict=True), strict=True)),
        )
        self._add(store, set(column["id"]))
        rows = cards.rows(column["id"])
        cards.known[rows] = True
        for name in "fit", "published", "sources", "stance":
            getattr(cards, name)[rows] = np.array(column[name], float)
        for name in "event", "story":
            codes = {each: cards.code(each) for each in set(column[name])}
            getattr(cards, name)[rows] = list(map(codes.get, column[name]))
        cards.event_key[rows] = [zlib.crc32(event.encode()) for event in column["event"]]
        cards.news[rows] = [role == "development" for role in column["role"]]
        cards.original[rows] = [key(id_) if id_ else 0 for id_ in column["reprint_of"]]

        versions = dict(zip(column["id"], column["version"], strict=True))
        stale = [id_ for id_, version in versions.items() if self._versions.get(id_) != version]
        # In the index's order, each read has its own pages.
        stale.sort()
        for start in range(0, len(stale), _VERSIONS_A_READ):
            if some := store.contents(stale[start : start + _VERSIONS_A_READ]):
                ids, packed, outlets, *labels = zip(*some, strict=True)
                cards.set_meaning(at := cards.rows(ids), list(map(Profile.unpack, packed)))
                cards.set_labels(at, list(zip(*labels, strict=True)))
                cards.outlet[at] = list(map(cards.code, outlets))
        self._versions |= versions
        return rows
