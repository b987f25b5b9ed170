"""The commands that use Kafka: `worker`, `publish`, `subscribe` and `redrive`."""

import sys
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.progress import bar
from newsweave.errors import InputError
from newsweave.records import Reject

Kafka = Annotated[str | None, Option(metavar="HOST:PORT", help="The brokers, separated by commas.")]
Prefix = Annotated[
    str | None, Option(metavar="NAME", help="Of every topic and group. [default: newsweave]")
]


class Role(StrEnum):
    ENRICH = "enrich"
    LINK = "link"
    SUMMARISE = "summarise"
    HTTP = "http"
    ALL = "all"


def worker(
    roles: Annotated[
        list[Role], Argument(metavar="ROLE...", help="enrich, link, summarise, http or all.")
    ],
    kafka: Kafka = None,
    topic_prefix: Prefix = None,
    database: options.Database = None,
    data: options.Data = None,
    desk: options.Desk = None,
    host: options.Host = None,
    port: options.Port = None,
    feeds: options.Feeds = None,
    full_text: options.FullText = None,
    encoder: options.Encoder = None,
    models: options.Models = None,
    calibration: options.Calibration = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Run stages as workers on Kafka."""
    given = dict(locals())
    from newsweave.cluster import worker
    from newsweave.settings import Settings

    wanted = [role for role in Role if role != Role.ALL and {role, Role.ALL} & set(roles)]
    worker.run(Settings.load(given), [role.value for role in wanted])


def publish(
    files: options.Files,
    kafka: Kafka = None,
    topic_prefix: Prefix = None,
    desk: options.Desk = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Send the items in some files to Kafka."""
    given = dict(locals())
    from dataclasses import replace

    from newsweave.cli.ingest import SHOWN_REJECTS
    from newsweave.cli.terminal import place, plain
    from newsweave.cluster import producing
    from newsweave.cluster.messages import Message, dead_letter, message_of
    from newsweave.cluster.topics import create_missing
    from newsweave.reading.files import read_files
    from newsweave.reading.ordering import TimeOrder
    from newsweave.settings import Settings

    settings, counts = Settings.load(given), Counter[str]()
    size = sum(path.stat().st_size for path in files) if all(p.is_file() for p in files) else None
    records = read_files(files, settings.reading, lambda amount: advance(amount))
    topics = create_missing(settings)

    def refuse(reject: Reject) -> Message:
        counts["rejected"] += 1
        if counts["rejected"] <= SHOWN_REJECTS:
            print(plain(f"rejected {place(reject.origin)}: {reject.reason}"), file=sys.stderr)
        return dead_letter(replace(reject, desk=settings.desk), topics)

    def messages() -> Iterator[Message]:
        # A pipe may never end, so its records go as they come.
        for record in records if size is None else ordered:
            counts["published"] += not isinstance(record, Reject)
            yield refuse(record) if isinstance(record, Reject) else message_of(record, topics)
            if size is not None:
                advance(1)

    with TimeOrder() as ordered:
        with bar("Reading", size) as advance:
            ordered.extend(() if size is None else records)
        with bar("Publishing", len(ordered) or None) as advance:
            large = producing.send(settings, messages(), topics.dead_letters)
    if large:
        counts["published"] -= len(large)
        reason = "it is larger than the topic's max.message.bytes"
        rejects = (Reject({"id": (m.key or b"").decode()}, reason, m.value.decode()) for m in large)
        producing.send(settings, map(refuse, rejects), topics.dead_letters)
    print(f"{counts['published']} published, {counts['rejected']} rejected")
    if counts["rejected"] and not counts["published"]:
        raise InputError("no record could be read")


def subscribe(
    kafka: Kafka = None,
    topic_prefix: Prefix = None,
    desk: options.Desk = None,
    after: Annotated[int, Option(min=0, metavar="SEQ", help="Leave out updates up to this.")] = 0,
    from_now: Annotated[
        bool, Option("--from-now", help="Leave out what is there already.")
    ] = False,
    to_end: Annotated[bool, Option("--to-end", help="Exit after what is there already.")] = False,
    dead_letters: Annotated[
        bool, Option("--dead-letters", help="Print those of all desks, and no updates.")
    ] = False,
) -> None:
    """Print a desk's updates from Kafka as JSON Lines, each once and in order."""
    given = dict(locals())
    from newsweave.cluster import subscribing
    from newsweave.cluster.topics import create_missing
    from newsweave.settings import Settings

    settings = Settings.load(given)
    topics = create_missing(settings)
    topic = topics.dead_letters if dead_letters else topics.updates
    fresh = subscribing.Fresh(settings.desk, after)
    for page in subscribing.pages(settings, topic, group=None, from_now=from_now, to_end=to_end):
        values = (message.value for message in page if message.value)
        sys.stdout.buffer.writelines(v + b"\n" for v in values if dead_letters or fresh(v))
        sys.stdout.buffer.flush()


def redrive(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Mended letters. [default: those new on the topic]"),
    ] = None,
    kafka: Kafka = None,
    topic_prefix: Prefix = None,
) -> None:
    """Send dead letters through the workers again."""
    given = dict(locals())
    from newsweave.cli.terminal import place, plain
    from newsweave.cluster import redriving
    from newsweave.settings import Settings

    sent, left = redriving.redrive(Settings.load(given), file)
    for reject in left:
        print(plain(f"left {place(reject.origin)}: it holds no whole message"), file=sys.stderr)
    print(f"{sent} sent again, {len(left)} left")
