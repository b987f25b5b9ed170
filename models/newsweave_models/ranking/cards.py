"""What the ranker knows of some items, as columns with a row an item."""

from collections.abc import Sequence

import numpy as np

from newsweave_models.arrays import Floats, Ints, unit
from newsweave_models.linking.profiles import Profile
from newsweave_models.ranking import audiences, tallies

_GROWTH = 1.25


class Cards:
    """The arrays have rows to spare, and are replaced as they grow."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.row_of_id: dict[str, int] = {}
        self.row_of_key: dict[int, int] = {}
        self.names = [""]
        self._codes = {"": 0}

        self.key = np.zeros(0, np.int64)
        """A hash of the id. Rows are in no fixed order, so this breaks ties."""
        self.known = np.zeros(0, np.bool_)
        """False for an item that has not arrived, or was deleted."""
        self.fit = np.zeros(0, np.bool_)
        """Neither a reprint nor uninformative."""
        self.news = np.zeros(0, np.bool_)
        """Whether it told its event something new."""
        self.typical = np.zeros(0, np.float32)
        """How clearly it is of its subject, from 0 to 1."""
        self.published = np.zeros(0, np.int64)
        self.sources = np.zeros(0, np.float32)
        self.stance = np.zeros(0, np.float32)
        """NaN if unknown."""
        self.original = np.zeros(0, np.int64)
        """The key of the item that it reprints, or zero."""
        self.event_key = np.zeros(0, np.uint32)
        """A hash of its event's id."""
        self.places = np.zeros((0, 2), np.int64)
        """Where the totals of its category and its subcategory are."""
        self.meaning = np.zeros((0, audiences.TASTE), np.float32)
        self.signs = signs(self.meaning)
        self.tally = np.zeros((0, tallies.WIDTH))
        self.counted, self.lift = np.zeros(0, np.int64), np.zeros(0, np.float32)
        """The time and the lift of each stored tally, side by side for scanning."""
        # Each of these holds codes.
        self.event, self.story, self.subject, self.category, self.outlet = np.zeros(
            (5, 0), np.int32
        )

    def code(self, name: str | None) -> int:
        """A small number that stands for a name. Zero stands for none."""
        code = self._codes.setdefault(name or "", len(self.names))
        if code == len(self.names):
            self.names.append(name or "")
        return code

    def add(self, ids: Sequence[str], keys: Sequence[int]) -> Ints:
        """Blank rows for ids that have none."""
        start, end = len(self.ids), len(self.ids) + len(ids)
        if end > len(self.key):
            for name, old in vars(self).items():
                if isinstance(old, np.ndarray):
                    roomy = np.zeros((int(end * _GROWTH), *old.shape[1:]), old.dtype)
                    roomy[:start] = old[:start]
                    setattr(self, name, roomy)
        self.ids += ids
        self.row_of_id.update(zip(ids, range(start, end), strict=True))
        self.row_of_key.update(zip(keys, range(start, end), strict=True))
        self.key[start:end] = keys
        rows = np.arange(start, end)
        self.blank(rows)
        return rows

    def blank(self, rows: Ints) -> None:
        """Forget all but their ids and tallies."""
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray) and name not in ("key", "tally", "counted", "lift"):
                column[rows] = 0
        self.stance[rows] = np.nan

    def set_tallies(self, rows: list[int], stored: tallies.Tallies) -> None:
        self.tally[rows], self.counted[rows] = stored, stored[:, 0]
        self.lift[rows] = tallies.lift(stored)

    def set_labels(self, rows: Ints, labels: Sequence[tuple[str | None, str | None]]) -> None:
        """Each item's category and subcategory."""
        distinct = {pair: at for at, pair in enumerate(dict.fromkeys(labels))}
        which = np.fromiter(map(distinct.__getitem__, labels), np.int64, len(labels))
        self.category[rows] = np.array([self.code(category) for category, _ in distinct])[which]
        self.places[rows] = np.reshape(audiences.places(distinct), (-1, 2))[which]

    def set_meaning(self, rows: Ints, profiles: Sequence[Profile]) -> None:
        meaning = np.array([profile.meaning for profile in profiles])
        for vector, profile in zip(meaning, profiles, strict=True):
            # An encoder may know nothing of a foreign item's words, so they are hashed in.
            if profile.tally.foreign:
                place, sign = np.divmod(profile.terms >> 2, 2)
                np.add.at(vector, place % len(vector), profile.weights * (2.0 * sign - 1))
        meaning = unit(meaning)
        # Only the items show how many dimensions their encoder has.
        meaning = np.pad(meaning, ((0, 0), (0, max(0, audiences.TASTE - meaning.shape[1]))))
        if self.meaning.shape[1] != meaning.shape[1]:
            self.meaning = np.zeros((len(self.key), meaning.shape[1]), np.float32)
            self.signs = signs(self.meaning)
        self.meaning[rows] = meaning
        self.signs[rows] = signs(meaning)

    def rows(self, ids: Sequence[str]) -> Ints:
        return np.fromiter(map(self.row_of_id.__getitem__, ids), np.int64, len(ids))

    def rows_of_keys(self, keys: Ints) -> Ints:
        return np.fromiter(map(self.row_of_key.__getitem__, keys.tolist()), np.int64, len(keys))


def signs(meaning: Floats) -> np.typing.NDArray[np.uint64]:
    """A bit a dimension. Counting those that differ is a quick, rough measure of distance."""
    bits = np.packbits(meaning > 0, axis=1)
    padded = np.zeros((len(bits), -(-bits.shape[1] // 8)), np.uint64)
    padded.view(np.uint8)[:, : bits.shape[1]] = bits
    return padded
