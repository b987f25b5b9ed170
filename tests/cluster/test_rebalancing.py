import asyncio

import pytest

from newsweave.cluster.committing import Committer
from newsweave.embedded import open_pipeline
from newsweave.errors import LeaseLostError
from newsweave.records import Reject
from newsweave.settings import Settings
from newsweave.store import leases, locks
from newsweave.store.database import Store


def test_a_linker_stops_waiting_for_a_paused_one_once_partitions_move(
    database, tmp_path, monkeypatch
):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.05)
    settings = Settings(database=database, data=tmp_path)
    with (
        Store.open(settings, writer=True, shared=True) as store,
        open_pipeline(settings, store) as pipeline,
        store.writing() as paused,
    ):
        locks.lock_desks(paused, ["default"], leases.take(store, "enriched 1"))
        # The rebalance comes during the first attempt.
        committer = Committer(pipeline, "default", iter([True, False]).__next__)
        keeping = committer.keep([Reject({}, "bad", "")], leases.take(store, "dead-letters 0"))
        with pytest.raises(LeaseLostError, match="shared out again"):
            asyncio.run(asyncio.wait_for(keeping, 60))
