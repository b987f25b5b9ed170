"""What a reader has been reading."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from newsweave.store import readers
from newsweave.store.ranking import Ranking
from newsweave.store.views import View, Views
from newsweave_models.ranking.reader import HABITS, KEY


def history(connection: sa.Connection, desk: str, reader_id: str) -> list[View] | None:
    """The clicked items that shape the feed, latest first. None if nothing is held on them."""
    if not (reader := readers.load(connection, desk, [reader_id]).get(reader_id)):
        return None
    keys = reader.clicked[KEY][-HABITS:][::-1].tolist()
    named = {row.key: row.id for row in Ranking(connection, desk).tallies(keys)}
    found = Views(connection, desk).listed(list(named.values()))
    return [found[named[key]] for key in keys if named.get(key) in found]


def sides(items: Iterable[View]) -> View:
    """How many items each side has, in the shape of a story's coverage."""
    stances = (item["stance"] for item in items)
    signs = Counter(None if each is None else (each > 0) - (each < 0) for each in stances)
    names = {"left": -1, "center": 0, "right": 1, "unknown": None}
    return {name: {"sources": signs[sign]} for name, sign in names.items()}
