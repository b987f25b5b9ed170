"""`newsweave outlets`: the ratings that give items their stance."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from newsweave.cli.configuring import STORE, configured

if TYPE_CHECKING:
    from newsweave.settings import Settings

SHOWN_PROBLEMS = 10

app = Typer(help="Rate outlets from left to right.", no_args_is_help=True)


@app.command("import")
@configured(*STORE, "encoding")
def import_(
    settings: "Settings",
    file: Annotated[
        Path, Argument(metavar="FILE", help="A table of name or domain, and rating. Or use -.")
    ],
    replace: Annotated[bool, Option("--replace", help="Drop the desk's other ratings.")] = False,
) -> None:
    """Add or correct ratings. They apply to the items already stored, and to later ones."""
    from newsweave.cli.terminal import plain, report
    from newsweave.counting import count
    from newsweave.reading.files import check_encoding, read_rows
    from newsweave.stance import files, saved
    from newsweave.store.database import Store

    check_encoding(settings.encoding)
    table = files.read_ratings(read_rows(file, settings.reading, files.COLUMNS))
    for place, reason in table.rejects[:SHOWN_PROBLEMS]:
        report("rejected", {"file": str(file)} | place, reason)
    with Store.open_to_edit(settings, create=True) as store:
        disputed = saved.save(store, settings.desk, table.ratings, replace)
        with store.reading() as connection:
            rated = saved.rated_items(connection, settings.desk)
    for outlet in disputed[:SHOWN_PROBLEMS]:
        print(plain(f"{outlet} is rated on both sides, so it is unknown."), file=sys.stderr)
    taken = f"{count(len(table.ratings), 'rating')} taken, {len(table.rejects):,} rejected"
    if store.is_guest:
        print(f"{taken}. The process that holds the store will rate the stored items.")
    else:
        print(f"{taken}. Ratings give a stance to {count(rated, 'stored item')}.")


@app.command("list")
@configured(*STORE)
def list_(settings: "Settings") -> None:
    """Write the ratings as JSON Lines, which `import` reads."""
    import orjson

    from newsweave.stance import saved
    from newsweave.store.database import Store

    with Store.open(settings) as store, store.reading() as connection:
        for rating in saved.listed(connection, settings.desk):
            sys.stdout.buffer.write(orjson.dumps(rating._asdict()) + b"\n")


@app.command()
@configured(*STORE)
def clear(settings: "Settings") -> None:
    """Drop all of a desk's ratings. Items keep only their own stance."""
    from newsweave.stance import saved
    from newsweave.store.database import Store

    with Store.open_to_edit(settings) as store:
        saved.save(store, settings.desk, [], replace=True)
