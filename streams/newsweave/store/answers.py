"""The cache of a language model's answers. Prompts are kept only as hashes."""

from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa

from newsweave.keys import key
from newsweave.store import statements
from newsweave.store.schema import llm_answers as answers
from newsweave.store.schema import llm_forgotten as forgotten
from newsweave.store.schema import llm_quotes as quotes
from newsweave.store.statements import on_sqlite, where_in
from newsweave_models.language.chat import Reply

MOST_ANSWERS = 100_000

_ANSWERS = sa.select(answers)
_FORGOTTEN = sa.select(forgotten.c.item)
_QUOTING = sa.select(quotes.c.digest)

# An answer and a deletion that commit together would each miss the other, so they share a lock.
# Items share a fixed number of them, since PostgreSQL has room for only some thousands.
_LOCKS, _FIRST_LOCK = 256, key("lock", "answers")
_EACH_LOCK = "FROM unnest(CAST(:locks AS int8[])) AS each(lock)"
_HOLD = sa.text(f"SELECT pg_advisory_xact_lock_shared(lock) {_EACH_LOCK}")
_TAKEN = sa.text(f"SELECT lock {_EACH_LOCK} WHERE NOT pg_try_advisory_xact_lock(lock)")


def find(connection: sa.Connection, digests: Iterable[int]) -> dict[int, Reply]:
    return {
        row.digest: Reply(row.text, row.prompt_tokens, row.reply_tokens, cached=True)
        for row in where_in(connection, _ANSWERS, answers.c.digest, digests)
    }


def keep(
    connection: sa.Connection,
    replies: Mapping[int, tuple[Reply, Collection[int]]],
    most: int = MOST_ANSWERS,
) -> None:
    """Each comes with the keys of its items. Callers take turns, by `spending.take_turn`."""
    items = {item for _, about in replies.values() for item in about}
    barred = _being_forgotten(connection, items)
    barred |= {row.item for row in where_in(connection, _FORGOTTEN, forgotten.c.item, items)}
    known = find(connection, replies)
    rows, quoted = [], list[dict[str, int]]()
    for digest, (reply, about) in replies.items():
        if digest not in known and barred.isdisjoint(about):
            tokens = {"prompt_tokens": reply.prompt_tokens, "reply_tokens": reply.reply_tokens}
            rows.append({"digest": digest, "text": reply.text, **tokens})
            quoted += [{"item": item, "digest": digest} for item in set(about)]
    statements.insert(connection, answers, rows)
    statements.insert(connection, quotes, quoted)
    newest = connection.scalar(sa.select(sa.func.max(answers.c.number))) or 0
    old = sa.select(answers.c.digest).where(answers.c.number <= newest - most)
    _drop(connection, connection.scalars(old.with_for_update(skip_locked=True)).all())


def forget(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    """Drop the answers about these items, and bar those that are still on their way."""
    if not (items := {key(desk, id_) for id_ in ids}):
        return
    if not on_sqlite(connection):
        connection.execute(_HOLD, {"locks": sorted(set(map(_lock, items)))})
    mark = statements.upsert(connection, forgotten).on_conflict_do_nothing()
    connection.execute(mark, [{"item": item} for item in items])
    drop(connection, desk, ids)


def drop(connection: sa.Connection, desk: str, ids: Collection[str]) -> None:
    items = {key(desk, id_) for id_ in ids}
    _drop(connection, {row.digest for row in where_in(connection, _QUOTING, quotes.c.item, items)})


def _lock(item: int) -> int:
    return _FIRST_LOCK + item % _LOCKS


def _being_forgotten(connection: sa.Connection, items: set[int]) -> set[int]:
    if on_sqlite(connection) or not items:
        return set()
    taken = set(connection.scalars(_TAKEN, {"locks": sorted(set(map(_lock, items)))}))
    return {item for item in items if _lock(item) in taken}


def _drop(connection: sa.Connection, digests: Collection[int]) -> None:
    for table in answers, quotes:
        statements.delete(connection, table, [{"digest": digest} for digest in sorted(digests)])
