"""`newsweave ingest`."""

import sys
import time
from typing import TYPE_CHECKING

from newsweave.cli import options
from newsweave.cli.configuring import LINKER, LLM, READING, STORE, configured
from newsweave.cli.progress import bar, total_bytes
from newsweave.errors import InputError
from newsweave.records import AnyRecord, Reject

if TYPE_CHECKING:
    from newsweave.settings import Settings

SHOWN_REJECTS = 3


@configured(*STORE, *LINKER, *LLM, *READING)
def ingest(
    settings: "Settings", files: options.Files, as_: options.As = options.Forms.ITEMS
) -> None:
    """Link the items in some files into events and stories, or take clicks or queries."""
    started = time.monotonic()
    from newsweave.cli.terminal import report
    from newsweave.embedded import BATCH_RECORDS, BATCH_SIGNALS, batches
    from newsweave.pipeline import Counts
    from newsweave.reading.files import read_files_as
    from newsweave.reading.ordering import TimeOrder
    from newsweave.service.loading import open_loader
    from newsweave.signals import form_named
    from newsweave.store.database import Store

    counts, refused = Counts(), list[Reject]()
    size = total_bytes(files)
    records = read_files_as(form_named(as_), files, settings.reading, lambda n: advance(n))
    with (
        Store.open(settings, writer=True) as store,
        open_loader(as_, settings, store) as load,
        TimeOrder[AnyRecord](settings.data) as ordered,
    ):
        with bar("Reading", size) as advance:
            ordered.extend(records)
        with bar("Linking" if as_ == "items" else "Learning", len(ordered)) as advance:
            for batch in batches(ordered, BATCH_RECORDS if as_ == "items" else BATCH_SIGNALS):
                counts += load(batch)
                refused += [each for each in batch if isinstance(each, Reject)]
                del refused[SHOWN_REJECTS:]
                advance(len(batch))

    print(f"{counts} in {time.monotonic() - started:.1f} s")
    for reject in refused:
        report("rejected", reject.origin, reject.reason)
    if counts.rejected > len(refused):
        print("`newsweave export rejects` lists them all.", file=sys.stderr)
    if counts.rejected and counts == Counts(rejected=counts.rejected):
        raise InputError("no record could be read")
