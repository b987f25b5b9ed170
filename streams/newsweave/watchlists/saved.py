"""One desk's watchlists, within a transaction."""

from collections.abc import Iterable

import sqlalchemy as sa

from newsweave.errors import InputError, NotFoundError
from newsweave.keys import key
from newsweave.reading.text import one_line
from newsweave.store.locks import lock_desks
from newsweave.store.schema import (
    alerts,
    items,
    rejected_terms,
    story_tags,
    tags,
    targets,
    watchlists,
)
from newsweave.store.statements import Row
from newsweave.watchlists.definition import Definition, check_name, phrase

MOST_WATCHLISTS = 1_000

_LISTED = (
    sa.select(*watchlists.c["key", "name", "digest", "clauses", "tagged", "reached"])
    .where(watchlists.c.desk == sa.bindparam("desk"))
    .order_by(watchlists.c.name)
)


class Watchlists:
    """A change takes the desk's lock, so that each batch is tagged wholly before or after it."""

    def __init__(self, connection: sa.Connection, desk: str) -> None:
        self.connection = connection
        self.desk = desk

    def listed(self) -> list[Row]:
        """Without their terms, which may be many."""
        return list(self.connection.execute(_LISTED, {"desk": self.desk}))

    def get(self, name: str) -> Row:
        if row := self._find(name):
            return row
        raise NotFoundError(f"the desk {self.desk} has no watchlist named {name!r}")

    def definition(self, name: str) -> Definition:
        query = sa.select(*watchlists.c["query", "terms"])
        query = query.where(watchlists.c.key == self.get(name).key)
        return Definition(*self.connection.execute(query).one())

    def put(self, name: str, definition: Definition, *, replace: bool = True) -> None:
        """Save a checked definition. A watchlist that is replaced keeps its targets."""
        check_name(name)
        lock_desks(self.connection, [self.desk])
        if row := self._find(name):
            if replace:
                self._change(row, definition)
            elif self.definition(name) != definition:
                raise InputError(f"{name!r} exists. To change it, give --replace or ?replace=true.")
        elif len(self.listed()) >= MOST_WATCHLISTS:
            raise InputError(f"a desk may have {MOST_WATCHLISTS:,} watchlists at most")
        else:
            own = {"key": self._key(name), "desk": self.desk, "name": name}
            self.connection.execute(watchlists.insert().values(own | self._columns(definition, 0)))

    def change_terms(
        self, name: str, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> list[str]:
        """Returns the terms that came or went. One that is both added and removed is left out."""
        lock_desks(self.connection, [self.desk])
        old, unwanted = self.definition(name), set(map(phrase, remove))
        kept = [term for term in [*old.terms, *add] if phrase(one_line(term)) not in unwanted]
        self.put(name, new := Definition.checked(old.query, kept))
        return sorted(set(old.terms) ^ set(new.terms))

    def remove(self, name: str) -> None:
        lock_desks(self.connection, [self.desk])
        own = self.get(name).key
        self._untag(own)
        its_targets = sa.select(targets.c.id).where(targets.c.watchlist == own)
        for statement in (
            alerts.delete().where(alerts.c.target.in_(its_targets)),
            targets.delete().where(targets.c.watchlist == own),
            rejected_terms.delete().where(rejected_terms.c.watchlist == own),
            watchlists.delete().where(watchlists.c.key == own),
        ):
            self.connection.execute(statement)

    def _key(self, name: str) -> int:
        # An argument that was not UTF-8 has surrogates in it.
        return key("watchlist", self.desk, ascii(name))

    def _untag(self, watchlist: int) -> None:
        for table in tags, story_tags:
            self.connection.execute(table.delete().where(table.c.watchlist == watchlist))

    def _find(self, name: str) -> Row | None:
        query = _LISTED.where(watchlists.c.key == self._key(name))
        return self.connection.execute(query, {"desk": self.desk}).first()

    def _change(self, row: Row, new: Definition) -> None:
        old = self.definition(row.name)
        if old == new:
            return
        grown = old == Definition(new.query, new.terms[: len(old.terms)])
        if not grown:
            self._untag(row.key)
        columns = self._columns(new, row.tagged if grown else 0)
        self.connection.execute(watchlists.update().where(watchlists.c.key == row.key), columns)

    def _columns(self, definition: Definition, tagged: int) -> dict[str, object]:
        # No chore runs for a desk that has never had an item.
        stored = self.connection.scalar(sa.select(sa.exists().where(items.c.desk == self.desk)))
        return {
            "query": definition.query,
            "terms": definition.terms,
            "digest": key(definition.query or "", *definition.terms),
            "clauses": len(definition),
            "tagged": tagged if stored else len(definition),
            "reached": None,
        }
