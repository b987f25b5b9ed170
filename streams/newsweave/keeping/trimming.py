"""Cuts the start off a desk's update log, but never what has yet to be delivered."""

import orjson
import sqlalchemy as sa

from newsweave.store import log
from newsweave.store.schema import desks, events, outbox, updates, webhooks
from newsweave.store.statements import where_in
from newsweave.store.views import Views

UPDATES_A_STEP = 2000

_RECENT = sa.select(events.c.id).where(events.c.last >= sa.bindparam("horizon"))


def old_until(connection: sa.Connection, desk: str, horizon: int) -> int:
    """Within one step, the last `seq` before the first update about an event that is kept.

    An update's own time would not do: one wrong date sets it for all that follow.
    """
    start = log.trimmed(connection, desk)
    bodies = Views(connection, desk).updates_after(start, UPDATES_A_STEP)
    named = [orjson.loads(body)["event"] for body in bodies]
    rows = where_in(connection, _RECENT, events.c.id, filter(None, named), horizon=horizon)
    kept = {row.id for row in rows}
    return start + next((at for at, event in enumerate(named) if event in kept), len(named))


def furthest_behind(connection: sa.Connection, desk: str, relayed: bool) -> tuple[int, str] | None:
    """The last `seq` that it has had, and who it is. `relayed` says that Kafka is in use."""
    hooks = sa.select(*webhooks.c["seq", "id"]).where(
        webhooks.c.desk == desk, webhooks.c.retry_at.is_not(None)
    )
    topics = sa.select(*outbox.c["seq", "topic"]).where(outbox.c.desk == desk)
    places = [(seq, f"the topic {topic}") for seq, topic in connection.execute(topics)]
    if relayed and not places:
        places = [(log.trimmed(connection, desk), "Kafka")]
    places += [(seq, f"the webhook {id_}") for seq, id_ in connection.execute(hooks)]
    return min(places, default=None)


def cut(connection: sa.Connection, desk: str, until: int) -> None:
    """Their rows in `quotes` go with the items."""
    connection.execute(updates.delete().where(updates.c.desk == desk, updates.c.seq <= until))
    connection.execute(desks.update().where(desks.c.name == desk).values(trimmed=until))
    # A relay that was passed over goes on from the new start.
    connection.execute(outbox.delete().where(outbox.c.desk == desk, outbox.c.seq < until))
