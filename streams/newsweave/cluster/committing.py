"""Puts enriched records through the pipeline, and sets aside any that it cannot take."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from newsweave.batching import BATCH_RECORDS
from newsweave.cluster.agents import patiently
from newsweave.cluster.parcels import Enriched, packed
from newsweave.enriching import Enrich, Ready
from newsweave.errors import LeaseLostError, NewsweaveError
from newsweave.linking.nodes import Arrival
from newsweave.monitoring import metrics
from newsweave.pipeline import Pipeline
from newsweave.records import Item, Record, Reject
from newsweave.store.leases import Lease

_NO_RECORDS_FAULT = (LeaseLostError, MemoryError, OSError)
_TRIAL_TITLES = ("Storm closes the harbour bridge", "Harbour bridge is shut as gales reach coast")

log = logging.getLogger(__name__)


class _Undo(Exception):
    """Rolls back a transaction that has gone well."""


class Committer:
    def __init__(self, pipeline: Pipeline, desk: str, is_current: Callable[[], bool]) -> None:
        """`is_current` says whether the records in hand are still this worker's to commit."""
        self._is_current = is_current
        self._pipeline = pipeline
        self._desk = desk

    async def keep(self, rejects: Sequence[Reject], lease: Lease) -> None:
        await patiently(self._commit, rejects, None, lease)

    async def link(self, every: Sequence[Enriched], lease: Lease) -> list[Reject]:
        """Returns those that could not be linked. Halving the batch finds them."""
        if len(every) <= 1.5 * BATCH_RECORDS:
            try:
                await patiently(self._process, every, lease)
            except _NO_RECORDS_FAULT:
                raise
            except Exception as error:
                if len(every) <= 1:
                    log.exception("a record could not be linked")
                    await self._refuse_to_go_on_broken(every[0].record.desk, lease)
                    return [every[0].rejected(f"linking it failed ({type(error).__name__})")]
            else:
                now = time.time()
                for one in every:
                    metrics.DELAY.observe(max(0, now - one.sent))
                return []
        half = len(every) // 2
        return await self.link(every[:half], lease) + await self.link(every[half:], lease)

    async def _refuse_to_go_on_broken(self, desk: str, lease: Lease) -> None:
        """A count of failures could not tell a broken linker from many copies of a bad record."""
        try:
            with suppress(_Undo):
                await patiently(self._try_plain_items, desk, lease)
        except _NO_RECORDS_FAULT:
            raise
        except Exception as error:
            raise NewsweaveError(
                f"even plain items cannot be linked on the desk {desk!r} ({type(error).__name__}), "
                "so the worker stops. Its records wait in Kafka."
            ) from error

    def _try_plain_items(self, desk: str, lease: Lease) -> None:
        now = time.time_ns()
        items = [
            Item(desk, f"trial {now} {n}", "article", title, "", now // 10**9, "")
            for n, title in enumerate(_TRIAL_TITLES)
        ]
        # Desks are linked in order, in one transaction. So this one comes when the others are done.
        items.append(last := replace(items[0], desk=f"{desk}~"))
        found = zip(items, map(packed, self._pipeline.enrich(items)), strict=True)
        self._process([Enriched(item, {}, 0, *its) for item, its in found], lease, undo_at=last)

    def _process(
        self, every: Sequence[Enriched], lease: Lease, undo_at: Item | None = None
    ) -> None:
        reusing = self._pipeline.enrich.reusing(
            (one.record, Ready(one.substance, one.profile))
            for one in every
            if one.profile and isinstance(one.record, Item)
        )

        def enrich(items: Sequence[Item]) -> list[Arrival]:
            if undo_at and undo_at in items:
                raise _Undo
            return reusing(items)

        self._commit([one.record for one in every], enrich, lease)

    def _commit(self, records: Sequence[Record], enrich: Enrich | None, lease: Lease) -> None:
        # A rebalance may have given this worker the partition of the paused linker that it is
        # waiting for. It must stop trying and take that lease, since no other worker will.
        if not self._is_current():
            raise LeaseLostError("the partitions have been shared out again")
        self._pipeline.process(records, self._desk, enrich, lease)
