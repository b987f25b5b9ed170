"""Single values that describe the store as a whole."""

from typing import Any

import sqlalchemy as sa

from newsweave.store.database import Store
from newsweave.store.schema import facts, items


def get(store: Store, name: str) -> Any:
    with store.reading() as connection:
        return connection.scalar(sa.select(facts.c.value).where(facts.c.name == name))


def has_items(store: Store) -> bool:
    with store.reading() as connection:
        return connection.scalar(sa.select(items.c.number).limit(1)) is not None


def put(store: Store, name: str, value: object) -> None:
    """None removes the fact."""
    with store.writing() as connection:
        connection.execute(facts.delete().where(facts.c.name == name))
        if value is not None:
            connection.execute(facts.insert().values(name=name, value=value))
