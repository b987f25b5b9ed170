"""`newsweave watchlist grow`, `accept` and `reject`."""

import sys
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli.configuring import STORE, configured
from newsweave.cli.ingest import SHOWN_REJECTS
from newsweave.cli.watchlist import Name
from newsweave.errors import InputError
from newsweave.records import Reject

if TYPE_CHECKING:
    from newsweave.settings import Settings


class Scorings(StrEnum):
    LIKENESS = "likeness"
    TCHAI = "tchai"
    ESPRESSO = "espresso"
    BASILISK = "basilisk"


Terms = Annotated[list[str], Argument(metavar="TERM...", help="Quote one of several words.")]


@configured(*STORE, "encoding")
def grow(
    settings: "Settings",
    seeds: Annotated[
        list[str] | None, Argument(metavar="[SEED]...", help="A few terms of one kind.")
    ] = None,
    log: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Queries. May be repeated. [default: the stored queries]"),
    ] = None,
    watchlist: Annotated[
        str | None, Option(metavar="NAME", help="Start from its terms, and its rejected ones.")
    ] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="TERM", help="One that does not belong. May be repeated.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="The most terms to propose.")] = 50,
    scoring: Annotated[Scorings, Option(help="Or a published method.")] = Scorings.LIKENESS,
) -> None:
    """Propose more terms like some, from what readers search for: term, score and patterns."""
    from newsweave.cli.terminal import plain
    from newsweave.counting import count
    from newsweave.queries.proposing import propose

    seeds, rejected = seeds or [], reject or []
    if not seeds and watchlist is None:
        raise InputError("give a few terms to start from, or --watchlist NAME")
    if watchlist is not None or not log:
        from newsweave.queries import saved, steering
        from newsweave.store.database import Store
        from newsweave.watchlists.saved import Watchlists

        with Store.open(settings) as store, store.reading() as connection:
            if watchlist is not None:
                its = steering.choices(Watchlists(connection, settings.desk), watchlist)
                seeds, rejected = seeds + its.seeds, rejected + its.rejected
            if not log and not (queries := saved.counted(connection, settings.desk)):
                raise InputError(
                    f"the desk {settings.desk} has no queries. "
                    "Give --log FILE, or store some with `ingest --as queries`."
                )
    if log:
        queries = _read(log, settings)

    growth = propose(queries, seeds, rejected, top, scoring)
    if growth.unseen:
        unseen = plain(", ".join(growth.unseen[:10])) + ", ..." * (len(growth.unseen) > 10)
        if not growth.seen:
            raise InputError(f"no query has any of the terms to start from: {unseen}")
        print(f"No query has: {unseen}", file=sys.stderr)
    for one in growth.proposals:
        print(one.term, f"{one.score:.3g}", " | ".join(one.patterns), sep="\t")
    if len(growth.proposals) < top:
        found = count(len(growth.proposals), "term")
        why = "" if growth.proposals else " A term needs three distinct queries."
        print(f"The evidence ran out after {found}.{why}", file=sys.stderr)


@configured(*STORE)
def accept(settings: "Settings", name: Name, terms: Terms) -> None:
    """Add terms to a watchlist, and grow it from them too."""
    _decide(settings, name, terms, ())


@configured(*STORE)
def reject(settings: "Settings", name: Name, terms: Terms) -> None:
    """Keep terms out of a watchlist, and grow it away from them."""
    _decide(settings, name, (), terms)


def _decide(settings: "Settings", name: str, yes: Sequence[str], no: Sequence[str]) -> None:
    from newsweave.counting import count
    from newsweave.queries.steering import decide
    from newsweave.watchlists.editing import changing

    with changing(settings) as saved:
        seeds, rejected = decide(saved, name, yes, no)
    print(f"{name} grows from {count(len(seeds), 'term')}, and has {len(rejected):,} rejected.")


def _read(paths: Sequence[Path], settings: "Settings") -> Counter[str]:
    from newsweave.cli.terminal import report
    from newsweave.queries.proposing import read_logs

    refused = 0

    def show(one: Reject) -> None:
        nonlocal refused
        if (refused := refused + 1) <= SHOWN_REJECTS:
            report("rejected", {k: v for k, v in one.origin.items() if k != "as"}, one.reason)

    queries = read_logs(paths, settings.reading, show)
    if refused > SHOWN_REJECTS:
        print(f"{refused:,} lines were rejected in all.", file=sys.stderr)
    if not queries:
        raise InputError("no query could be read")
    return queries
