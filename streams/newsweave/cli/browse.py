"""The commands that only read: `stories`, `show` and `export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.configuring import STORE, configured
from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.settings import Settings
    from newsweave.store.views import Views


class Exportable(StrEnum):
    ITEMS = "items"
    EVENTS = "events"
    STORIES = "stories"
    REJECTS = "rejects"
    UPDATES = "updates"
    VERDICTS = "verdicts"
    LABELS = "labels"


@contextmanager
def _views(settings: "Settings") -> Iterator["Views"]:
    from newsweave.store.database import Store
    from newsweave.store.views import Views

    with Store.open(settings) as store, store.reading() as connection:
        views = Views(connection, settings.desk)
        if (desks := views.desks()) and settings.desk not in desks:
            names = ", ".join(map(repr, desks[:10]))
            print(f"The desk {settings.desk!r} is empty. Try --desk: {names}.", file=sys.stderr)
        yield views


@configured(*STORE)
def stories(
    settings: "Settings",
    limit: Annotated[int, Option(min=1, max=1_000_000, help="How many to show.")] = 20,
    watchlist: options.Watchlist = None,
) -> None:
    """Show the front page: stories by independent sources and recency."""
    from newsweave.cli import pages

    with _views(settings) as views:
        pages.front_page(views, limit, watchlist)


@configured(*STORE)
def show(
    settings: "Settings",
    id_: Annotated[str, Argument(metavar="ID", help="Of a story, an event or an item.")],
    everything: Annotated[
        bool, Option("--all", help="List every event or item, however many there are.")
    ] = False,
) -> None:
    """Show a story, an event or an item, and why each link was made."""
    from newsweave.cli import pages

    with _views(settings) as views:
        pages.show(views, id_, everything)


@configured(*STORE)
def export(
    settings: "Settings",
    what: Annotated[Exportable, Argument()],
    watchlist: options.Watchlist = None,
) -> None:
    """Write items, events, stories, rejects, updates, verdicts or labels as JSON Lines."""
    import orjson

    with _views(settings) as views:
        records = getattr(views, f"all_{what}")()
        if watchlist is not None:
            if what in (Exportable.EVENTS, Exportable.REJECTS, Exportable.LABELS):
                raise InputError("a watchlist tags only items, stories and updates")
            views.watchlist(watchlist)
            records = (each for each in records if watchlist in each.get("watchlists", ()))
        for record in records:
            sys.stdout.buffer.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
