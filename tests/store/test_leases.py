"""A transaction that is left open stands for a process that was paused."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from newsweave.errors import LeaseLostError, StoreError
from newsweave.pipeline import Counts
from newsweave.records import Deletion, Item, Reject
from newsweave.store import leases, locks, outbox
from newsweave.store.log import Log

on_postgres = pytest.mark.parametrize("dialect", ["postgresql"])


@pytest.fixture(autouse=True)
def impatience(monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.2)


def link(desk, lease=None, id_="a"):
    item = Item(desk.desk, id_, "article", f"Ferry {id_} sinks off Valdora", "", 0, "1")
    return desk.pipeline.process([item], desk.desk, lease=lease)


@contextmanager
def paused(desk, lease=None):
    with desk.store.writing() as connection:
        locks.lock_desks(connection, [desk.desk], lease)
        Log(connection, desk.desk).append([], None)
        yield connection


def until_one_waits(store):
    waiting = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    for _ in range(2000):
        with store.reading() as connection:
            if connection.scalar(waiting):
                return
        time.sleep(0.005)
    pytest.fail("nothing waited")


@pytest.mark.both_databases
def test_only_the_latest_holder_of_a_lease_writes(desk):
    old, new = (leases.take(desk.store, desk.desk) for _ in range(2))
    assert (old.number, new.number) == (1, 2)
    leases.take(desk.store, f"not {desk.desk}")
    with pytest.raises(LeaseLostError):
        link(desk, old)
    with pytest.raises(LeaseLostError):
        desk.pipeline.process([Reject({}, "bad", "x")], desk.desk, lease=old)
    assert desk.export("items") == desk.export("rejects") == desk.export("updates") == []
    assert link(desk, new) == Counts(taken=1)


@on_postgres
def test_a_lease_lost_while_waiting_for_the_desk_is_noticed(desk, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 60)
    with ThreadPoolExecutor() as threads:
        with paused(desk):
            linking = threads.submit(link, desk, leases.take(desk.store, desk.desk))
            until_one_waits(desk.store)
            leases.take(desk.store, desk.desk)
        with pytest.raises(LeaseLostError):
            linking.result()
    assert desk.items() == {}


@on_postgres
@pytest.mark.parametrize("role", ["linker", "summariser"])
def test_a_paused_writer_is_put_out_and_cannot_commit(desk, role):
    old = leases.take(desk.store, desk.desk) if role == "linker" else None
    with pytest.raises(StoreError), paused(desk, old):
        link(desk, leases.take(desk.store, desk.desk))
    assert list(desk.items()) == ["a"]


@on_postgres
@pytest.mark.parametrize("successor", [True, False], ids=["its successor", "a summariser"])
def test_a_replaced_linker_puts_no_one_out(desk, successor):
    old = leases.take(desk.store, desk.desk)
    new = leases.take(desk.store, desk.desk) if successor else None
    with ThreadPoolExecutor() as threads, paused(desk, new):
        linking = threads.submit(link, desk, old)
        if not successor:
            until_one_waits(desk.store)
            leases.take(desk.store, desk.desk)
        with pytest.raises(LeaseLostError):
            linking.result()


@on_postgres
def test_a_slow_linker_with_a_current_lease_is_left_to_finish(desk):
    ours, theirs = (leases.take(desk.store, f"{desk.desk} {n}") for n in range(2))
    with paused(desk, theirs), pytest.raises(StoreError, match="busy"):
        link(desk, ours)
    assert link(desk, ours) == Counts(taken=1)


@on_postgres
def test_a_reject_waits_for_a_deletion_on_its_item_s_desk(desk):
    reject = Reject({"line": 1}, "bad", f'{{"id": "a", "desk": "{desk.desk}"}}', "elsewhere")
    with ThreadPoolExecutor() as threads:
        with paused(desk) as connection:
            keeping = threads.submit(desk.pipeline.process, [reject], "elsewhere")
            until_one_waits(desk.store)
            connection.execute(sa.text("INSERT INTO tombstones VALUES (:d, 'a')"), {"d": desk.desk})
        keeping.result()
    assert desk.export("rejects", "elsewhere") == []


@on_postgres
def test_writers_that_name_new_desks_in_any_order_take_turns(open_newsroom, tmp_path, url):
    def write(number):
        with open_newsroom(tmp_path, url=url, shared=True) as newsroom:
            for at in range(10):
                desks = [f"north {at}", f"south {at}"][:: 1 if number else -1]
                records = [Item(d, str(number), "post", "", "Ferry sinks", 0, "1") for d in desks]
                newsroom.pipeline.process([*records, Deletion(desks[0], "x")], desks[1])
            return newsroom.items("north 0")

    with ThreadPoolExecutor() as threads:
        assert max(map(len, threads.map(write, range(2)))) == 2


@pytest.mark.both_databases
def test_the_outbox_lists_desks_that_are_ahead_and_never_goes_back(newsroom):
    store = newsroom.store
    assert outbox.pending(store, "updates") == {}
    link(newsroom)
    assert outbox.pending(store, "updates") == {"default": 0}
    outbox.sent(store, "updates", "default", 1)
    assert outbox.pending(store, "updates") == {"default": 1}
    for seq in 2, 1:
        outbox.sent(store, "updates", "default", seq)
        assert outbox.pending(store, "updates") == {}
    assert outbox.pending(store, "another topic") == {"default": 0}


@on_postgres
def test_the_outbox_does_not_wait_for_a_desk_s_writer(desk):
    link(desk)
    with paused(desk):
        outbox.sent(desk.store, "updates", desk.desk, 1)
        assert outbox.pending(desk.store, "updates")[desk.desk] == 1
