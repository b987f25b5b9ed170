"""`newsweave ingest`."""

import sys
import time
from typing import TYPE_CHECKING

from newsweave.cli import options
from newsweave.cli.configuring import LINKER, LLM, READING, STORE, configured
from newsweave.cli.progress import bar, total_bytes
from newsweave.errors import InputError
from newsweave.records import Reject

if TYPE_CHECKING:
    from newsweave.settings import Settings

SHOWN_REJECTS = 3


@configured(*STORE, *LINKER, *LLM, *READING)
def ingest(
    settings: "Settings", files: options.Files, as_: options.As = options.Forms.ITEMS
) -> None:
    """Link the items in some files into events and stories, or take clicks or queries."""
    started = time.monotonic()
    from newsweave.service.preparing import Input

    source = Input(as_, files, settings)
    with source.started():
        # The files are being read meanwhile.
        from newsweave.pipeline import Counts
        from newsweave.service.loading import open_loader
        from newsweave.store.database import Store

        counts, refused = Counts(), list[Reject]()
        with (
            Store.open(settings, writer=True) as store,
            open_loader(as_, settings, store, source) as load,
        ):
            with bar("Reading", total_bytes(files)) as advance:
                records = source.read(advance)
            with bar("Linking" if as_ == "items" else "Learning", records) as advance:
                for batch in source:
                    counts += load(batch)
                    refused += [each for each in batch.records if isinstance(each, Reject)]
                    del refused[SHOWN_REJECTS:]
                    advance(len(batch.records))

    print(f"{counts} in {time.monotonic() - started:.1f} s")
    for reject in refused:
        from newsweave.cli.terminal import report

        report("rejected", reject.origin, reject.reason)
    if counts.rejected > len(refused):
        print("`newsweave export rejects` lists them all.", file=sys.stderr)
    if counts.rejected and counts == Counts(rejected=counts.rejected):
        raise InputError("no record could be read")
