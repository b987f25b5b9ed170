"""How far each desk's log has been sent to a topic. The log itself is the queue."""

import sqlalchemy as sa

from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.schema import desks, outbox

_SENT = sa.func.coalesce(outbox.c.seq, desks.c.trimmed)
_PENDING = (
    sa.select(desks.c.name, _SENT)
    .outerjoin(outbox, (outbox.c.topic == sa.bindparam("topic")) & (outbox.c.desk == desks.c.name))
    .where(desks.c.seq > _SENT)
)


def pending(store: Store, topic: str) -> dict[str, int]:
    """Each desk that has updates to send, with the last `seq` that was sent or trimmed."""
    with store.reading() as connection:
        return dict(sorted(map(tuple, connection.execute(_PENDING, {"topic": topic}))))


def sent(store: Store, topic: str, desk: str, seq: int) -> None:
    """A sender that was overtaken changes nothing."""
    with store.statement() as connection:
        first = statements.upsert(connection, outbox).values(topic=topic, desk=desk, seq=seq)
        connection.execute(
            first.on_conflict_do_update(
                index_elements=["topic", "desk"], set_={"seq": seq}, where=outbox.c.seq < seq
            )
        )
