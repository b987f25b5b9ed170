import sqlalchemy as sa

from newsweave.store import statements
from newsweave.store.database import Store
from newsweave.store.schema import tombstones


def test_keys_are_found_exactly_however_odd_and_many(tmp_path):
    odd = ["a", "007", "7", "1e3", 'say "no"', "back\\slash", "日本", "🙂", "null"]
    ids = odd + [f"id {n}" for n in range(40_000)]

    def found(wanted):
        rows = statements.where_in(connection, sa.select(tombstones.c.id), tombstones.c.id, wanted)
        return sorted(row.id for row in rows)

    with Store(tmp_path, writer=True) as store, store.writing() as connection:
        statements.insert(connection, tombstones, [{"desk": "d", "id": id_} for id_ in ids])
        assert found(ids + ids) == sorted(ids)
        assert [found([id_]) for id_ in odd] == [[id_] for id_ in odd]
        assert found(["a\0b", "1000"]) == []
