"""Makes training labels of editors' corrections, and of the groups that verdicts have weighed."""

from dataclasses import fields

import sqlalchemy as sa

from newsweave.calibration.calibrating import FEWEST_ITEMS
from newsweave.calibration.labels import Label
from newsweave.errors import InputError
from newsweave.records import Item
from newsweave.store.pins import PinnedItems
from newsweave.store.schema import events, items
from newsweave.store.verdicts import Verdicts
from newsweave_models.linking.profiler import LEAD_CHARACTERS
from newsweave_models.linking.scorer import LEVELS

LATEST_ITEMS = 20_000

_FIELDS = [
    sa.func.substr(items.c.text, 1, LEAD_CHARACTERS) if each.name == "text" else items.c[each.name]
    for each in fields(Item)
]


def judged_items(connection: sa.Connection, desk: str) -> tuple[list[Item], dict[str, Label]]:
    """A desk's latest items. Those that no correction or verdict speaks of have no label."""
    query = sa.select(*_FIELDS, items.c.event, events.c.story).where(items.c.desk == desk)
    query = query.join(events, events.c.id == items.c.event).order_by(items.c.number.desc())
    rows = connection.execute(query.limit(LATEST_ITEMS)).all()
    homes = {row.id: Label(row.event, row.story) for row in rows}
    judged = {
        getattr(homes[id_], verdict.level)
        for verdict in Verdicts(connection, desk).every()
        for id_ in (verdict.one, verdict.other)
        if verdict.weight and id_ in homes
    }
    labels = {
        id_: Label(*(group if group in judged else None for group in home[: len(LEVELS)]))
        for id_, home in homes.items()
        if not judged.isdisjoint(home)
    }
    for id_, event, story in PinnedItems(connection, desk).corrected():
        if id_ in homes:
            known = labels.get(id_, Label())
            labels[id_] = Label(event or known.event, story or known.story)
    if len(labels) < FEWEST_ITEMS:
        raise InputError(
            f"corrections and verdicts cover {len(labels)} of the latest items, and "
            f"{FEWEST_ITEMS} are needed. Correct more, or run `newsweave ingest` with --llm."
        )
    return [Item(*row[: len(_FIELDS)]) for row in rows], labels
