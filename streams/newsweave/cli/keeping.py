"""`newsweave backup`, `restore` and `expire`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli.configuring import STORE, configured
from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.settings import Settings

Backup = Annotated[Path, Argument(metavar="FILE")]


@configured("data", "database")
def backup(settings: "Settings", file: Backup) -> None:
    """Save every desk and your trained models to one file, even while the service runs."""
    from newsweave.keeping.backups import back_up

    manifest = back_up(settings, file)
    print(f"saved the store as of {manifest.taken} to {file} ({file.stat().st_size / 1e6:,.1f} MB)")


@configured("data", "database")
def restore(
    settings: "Settings",
    file: Backup,
    check: Annotated[bool, Option("--check", help="Only verify the file.")] = False,
) -> None:
    """Make a store from a backup, in a directory or database that has none."""
    from newsweave.keeping import backups

    if check:
        manifest = backups.check(file)
        print(f"{file} is a whole backup of a {manifest.database} store as of {manifest.taken}")
        return
    manifest, place, models = backups.restore(settings, file)
    print(f"restored the store as of {manifest.taken} to {place}")
    for model in models:
        print(f"restored {model}")


@configured(*STORE)
def expire(
    settings: "Settings",
    retention_days: Annotated[
        int | None,
        Option("--days", metavar="N", help="Of news to keep. [default: `retention_days`]"),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    undelivered: Annotated[
        bool, Option("--undelivered", help="Also old updates that a webhook or Kafka has not had.")
    ] = False,
) -> None:
    """Remove a desk's old news for good, even while the service runs."""
    from newsweave.keeping import expiring
    from newsweave.keeping.retention import Round
    from newsweave.records import timestamp
    from newsweave.store import facts
    from newsweave.store.database import Store

    desk, days = settings.desk, settings.retention_days
    if days is None:
        raise InputError("say how many days of news to keep, with --days N")
    with Store.open(settings) if dry_run else Store.open_to_edit(settings) as store:
        if desk not in facts.desks(store):
            raise InputError(f"the desk {desk!r} has no news. Name another with --desk.")
        round_ = Round(store, desk, days, relayed=bool(settings.kafka), undelivered_too=undelivered)
        if round_.horizon is None:
            print(f"the desk has no more than {days} days of news, and keeps them all")
        else:
            print(f"the news from {timestamp(round_.horizon)} on is kept")
        if dry_run:
            with store.reading() as connection:
                old = round_.horizon and expiring.count(connection, desk, round_.horizon)
            print(f"would remove {old or 0} items")
            return
        started = time.monotonic()
        for _ in round_.steps():
            # SQLite has no queue for its lock, so the service gets it only while this one rests.
            time.sleep((time.monotonic() - started) * store.is_guest)
            started = time.monotonic()
    print(f"removed {round_}")
    if round_.warning:
        print(round_.warning, file=sys.stderr)
