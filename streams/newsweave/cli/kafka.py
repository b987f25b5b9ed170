"""The commands that use Kafka: `worker`, `publish`, `subscribe` and `redrive`."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.configuring import KAFKA, LINKER, LLM, READING, SERVING, STORE, configured
from newsweave.cli.progress import bar, total_bytes
from newsweave.errors import InputError
from newsweave.records import AnyRecord, Reject

if TYPE_CHECKING:
    from newsweave.settings import Settings


class Role(StrEnum):
    ENRICH = "enrich"
    LINK = "link"
    SUMMARISE = "summarise"
    RECOMMEND = "recommend"
    HTTP = "http"
    ALL = "all"


@configured(*KAFKA, *SERVING, *STORE, *LINKER, *LLM, *READING)
def worker(
    settings: "Settings",
    roles: Annotated[
        list[Role],
        Argument(metavar="ROLE...", help="enrich, link, summarise, recommend, http or all."),
    ],
) -> None:
    """Run stages as workers on Kafka."""
    # Starting takes some seconds, in which there is nothing to finish.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    from newsweave.cluster import worker

    wanted = [role for role in Role if role != Role.ALL and {role, Role.ALL} & set(roles)]
    worker.run(settings, [role.value for role in wanted])


@configured(*KAFKA, *READING, "desk")
def publish(
    settings: "Settings", files: options.Files, as_: options.As = options.Forms.ITEMS
) -> None:
    """Send the items, clicks or queries in some files to Kafka."""
    from newsweave.cli.ingest import SHOWN_REJECTS
    from newsweave.cli.terminal import report
    from newsweave.cluster.publishing import Publisher
    from newsweave.reading.files import read_files_as
    from newsweave.reading.ordering import TimeOrder
    from newsweave.signals import form_named

    def show(reject: Reject) -> None:
        if publisher.rejected <= SHOWN_REJECTS:
            report("rejected", reject.origin, reject.reason)

    def counted(records: Iterable[AnyRecord]) -> Iterator[AnyRecord]:
        for record in records:
            yield record
            advance(1)

    size = total_bytes(files)
    form = form_named(as_)
    records = read_files_as(form, files, settings.reading, lambda amount: advance(amount))
    publisher = Publisher(settings, form, show)
    with TimeOrder[AnyRecord]() as ordered:
        with bar("Reading", size) as advance:
            if size is None:
                # A pipe may never end, so its records go as they come.
                publisher.publish(records)
            else:
                ordered.extend(records)
        if len(ordered):
            with bar("Publishing", len(ordered)) as advance:
                publisher.publish(counted(ordered))
    print(f"{publisher.published} published, {publisher.rejected} rejected")
    if publisher.rejected and not publisher.published:
        raise InputError("no record could be read")


@configured(*KAFKA, "desk")
def subscribe(
    settings: "Settings",
    after: Annotated[int, Option(min=0, metavar="SEQ", help="Leave out updates up to this.")] = 0,
    watchlist: options.Watchlist = None,
    from_now: Annotated[
        bool, Option("--from-now", help="Leave out what is there already.")
    ] = False,
    to_end: Annotated[bool, Option("--to-end", help="Exit after what is there already.")] = False,
    dead_letters: Annotated[
        bool, Option("--dead-letters", help="Print those of all desks, and no updates.")
    ] = False,
    recommendations: Annotated[
        bool, Option("--recommendations", help="Print the desk's, and no updates.")
    ] = False,
) -> None:
    """Print a desk's updates from Kafka as JSON Lines, each once and in order."""
    from newsweave.cluster import subscribing

    if dead_letters:
        pages = subscribing.dead_letters(settings, from_now, to_end)
    elif recommendations:
        pages = subscribing.recommendations(settings, from_now, to_end)
    else:
        pages = subscribing.updates(settings, after, from_now, to_end, watchlist)
    for page in pages:
        sys.stdout.buffer.writelines(line + b"\n" for line in page)
        sys.stdout.buffer.flush()


@configured(*KAFKA)
def redrive(
    settings: "Settings",
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Mended letters. [default: those new on the topic]"),
    ] = None,
) -> None:
    """Send dead letters through the workers again."""
    from newsweave.cli.terminal import report
    from newsweave.cluster.redriving import Redriver

    def show(reject: Reject, why: str) -> None:
        report("left", reject.origin, why)

    redriver = Redriver(settings, show)
    if file:
        redriver.from_file(file)
    else:
        redriver.from_topic()
    print(f"{redriver.sent} sent again, {redriver.left} left")
