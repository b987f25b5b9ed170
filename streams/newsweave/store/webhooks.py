"""Webhooks, each with its place in the update log."""

from dataclasses import asdict, dataclass

from newsweave.store.database import Store
from newsweave.store.schema import webhooks


@dataclass(slots=True)
class Webhook:
    id: str
    desk: str
    url: str
    secret: str
    story: str | None
    seq: int
    until: int | None = None
    failures: int = 0
    retry_at: float | None = 0
    """None once the receiver has asked for no more, or its updates have expired."""
    error: str | None = None
    watchlist: str | None = None


def every(store: Store) -> list[Webhook]:
    with store.reading() as connection:
        return [Webhook(**row) for row in connection.execute(webhooks.select()).mappings()]


def add(store: Store, hook: Webhook) -> None:
    with store.writing() as connection:
        connection.execute(webhooks.insert().values(asdict(hook)))


def save(store: Store, hook: Webhook) -> bool:
    """Whether the webhook is still there."""
    with store.writing() as connection:
        statement = webhooks.update().where(webhooks.c.id == hook.id).values(asdict(hook))
        return connection.execute(statement).rowcount > 0


def remove(store: Store, desk: str, id_: str) -> bool:
    with store.writing() as connection:
        statement = webhooks.delete().where(webhooks.c.desk == desk, webhooks.c.id == id_)
        return connection.execute(statement).rowcount > 0
