"""`newsweave watchlist`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from newsweave.cli.configuring import LLM, STORE, configured
from newsweave.cli.timeline import Dates, First, Format, Formats, Last, Sentences, write_timeline
from newsweave.errors import InputError, faults_of

if TYPE_CHECKING:
    from newsweave.settings import Settings
    from newsweave.watchlists.saved import Watchlists

SHOWN_TERMS = 20


class Kinds(StrEnum):
    STORY = "story"
    SPIKE = "spike"
    DIGEST = "digest"


Name = Annotated[str, Argument(metavar="NAME", help="The watchlist's name.")]
Terms = Annotated[list[str] | None, Argument(metavar="[TERM]...", help="Words or phrases.")]
File = Annotated[
    Path | None,
    Option("--file", metavar="FILE", help="Terms, one a line or in a `term` column. Or use -."),
]

app = Typer(help="Watch for a query or a list of terms, and get alerts.", no_args_is_help=True)


@app.command()
@configured(*STORE, "encoding")
def add(
    settings: "Settings",
    name: Name,
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="As in `search`.")] = None,
    terms: Annotated[
        list[str] | None,
        Option("--term", metavar="TERM", help="A word or phrase. May be repeated."),
    ] = None,
    file: File = None,
    replace: Annotated[bool, Option("--replace", help="Change one of this name.")] = False,
) -> None:
    """Tag the items that match a query or have any of some terms, stored or yet to come."""
    from newsweave.watchlists.definition import Definition, check_name
    from newsweave.watchlists.editing import changing

    check_name(name)
    definition = Definition.checked(query, _terms(terms, file, settings))
    with changing(settings, create=True) as saved:
        saved.put(name, definition, replace=replace)
    _report(settings, name)


def _terms_command(change: str, done: str, help_: str) -> None:
    @app.command(f"{change}-terms", help=help_)
    @configured(*STORE, "encoding")
    def command(settings: "Settings", name: Name, terms: Terms = None, file: File = None) -> None:
        from newsweave.watchlists.editing import changing

        given = _terms(terms, file, settings)
        with changing(settings) as saved:
            changed = saved.change_terms(name, **{change: given})
        _report(settings, name, f"{len(changed):,} of {len(given):,} {done}. ")


_terms_command("add", "added", "Add terms to a watchlist.")
_terms_command("remove", "removed", "Take terms out of a watchlist.")


@app.command()
@configured(*STORE)
def remove(settings: "Settings", name: Name) -> None:
    """Drop a watchlist, with its tags and targets."""
    from newsweave.watchlists.editing import changing

    with changing(settings) as saved:
        saved.remove(name)


@app.command("list")
@configured(*STORE)
def list_(settings: "Settings") -> None:
    """Write the watchlists as JSON Lines, with all their terms."""
    import orjson

    from newsweave.watchlists import reports

    with _reading(settings) as saved:
        for view in reports.overviews(saved):
            sys.stdout.buffer.write(orjson.dumps(view, option=orjson.OPT_APPEND_NEWLINE))


@app.command()
@configured(*STORE)
def show(
    settings: "Settings",
    name: Name,
    limit: Annotated[int, Option(min=1, max=1_000_000, help="How many items to show.")] = 10,
) -> None:
    """Show a watchlist, its targets and its newest items."""
    from newsweave.cli.terminal import Page, moment
    from newsweave.watchlists import reports, targets

    page = Page()
    with _reading(settings) as saved:
        view = reports.overview(saved, name)
        page.line((_matches(view), "bold"))
        if view["query"]:
            page.line(("Query: ", "cyan"), view["query"])
        if terms := view["terms"]:
            more = f", and {len(terms) - SHOWN_TERMS:,} more" * (len(terms) > SHOWN_TERMS)
            page.line(("Terms: ", "cyan"), ", ".join(terms[:SHOWN_TERMS]), more)
        for target in targets.listed(saved, name):
            facts = target["id"], target["service"], ", ".join(target["kinds"]), target["error"]
            page.line(("Target: ", "cyan"), " · ".join(filter(None, facts)))
        page.line()
        for _, item in reports.newest(saved, name, limit, None):
            page.line((moment(item["published"]), "cyan"), f"  {item['title'] or item['text']}")
            page.line((" · ".join(filter(None, (item["story"], item["source"]))), "dim"), indent=18)


@app.command()
@configured(*STORE, "timezone")
def mentions(settings: "Settings", name: Name, first: First = None, last: Last = None) -> None:
    """Write as CSV how many items match, for each day and outlet."""
    from newsweave.watchlists import reports

    days = reports.asked({"from": first, "to": last})
    with _reading(settings) as saved:
        sys.stdout.buffer.write(reports.mentions(saved, name, days, settings.timezone).encode())


@app.command()
@configured(*STORE, *LLM, "timezone")
def timeline(
    settings: "Settings",
    name: Name,
    first: First = None,
    last: Last = None,
    dates: Dates = None,
    sentences: Sentences = None,
    format_: Format = Formats.TEXT,
) -> None:
    """List the days that mattered among the items that match."""
    from newsweave.inference.opening import open_chat
    from newsweave.store.database import Store
    from newsweave.watchlists import reports
    from newsweave.watchlists.timelines import WatchlistTimelines

    asked = reports.asked({"from": first, "to": last, "dates": dates, "sentences": sentences})
    with Store.open(settings) as store, open_chat(settings, store) as chat:
        timelines = WatchlistTimelines(settings, store, chat, name)
        write_timeline(timelines.timeline(settings.desk, asked), format_)


@app.command()
@configured(*STORE)
def notify(
    settings: "Settings",
    name: Name,
    url: Annotated[
        str, Argument(metavar="URL", help="An Apprise URL. Use - to keep it out of `ps`.")
    ],
    kinds: Annotated[
        list[Kinds] | None, Option("--on", help="What to send. May be repeated. [default: all]")
    ] = None,
    spike_sources: Annotated[
        int | None, Option(metavar="N", help="The fewest in an hour for a spike. [default: 5]")
    ] = None,
    digest_at: Annotated[str | None, Option(metavar="HH:MM", help="[default: 07:00]")] = None,
    test: Annotated[
        bool, Option("--test", help="First send a message, which must arrive.")
    ] = False,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Of --digest-at.")] = None,
) -> None:
    """Send alerts and a daily digest to email, Slack or the like. Prints the target's id."""
    from pydantic import ValidationError

    from newsweave.watchlists import targets
    from newsweave.watchlists.editing import changing
    from newsweave.watchlists.services import Service

    given = {"kinds": kinds, "spike_sources": spike_sources, "digest_at": digest_at}
    try:
        wishes = targets.Wishes.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise InputError(faults_of(error)) from None
    service = Service(sys.stdin.readline().strip() if url == "-" else url, trusted=True)
    if test and not service.send("Newsweave", "A watchlist's alerts will come here."):
        raise InputError(f"{service.name} did not take the test message, so nothing was saved")
    with changing(settings) as saved:
        target = targets.add(saved, name, service, wishes, settings)
    print(target.id)


@app.command()
@configured(*STORE)
def unnotify(
    settings: "Settings",
    name: Name,
    id_: Annotated[str, Argument(metavar="ID", help="As `watchlist show` gives it.")],
) -> None:
    """Drop a target."""
    from newsweave.watchlists import targets
    from newsweave.watchlists.editing import changing

    with changing(settings) as saved:
        targets.remove(saved, name, id_)


@contextmanager
def _reading(settings: "Settings") -> Iterator["Watchlists"]:
    from newsweave.store.database import Store
    from newsweave.watchlists.saved import Watchlists

    with Store.open(settings) as store, store.reading() as connection:
        yield Watchlists(connection, settings.desk)


def _terms(terms: list[str] | None, file: Path | None, settings: "Settings") -> list[str]:
    from newsweave.watchlists.files import read_terms

    return [*(terms or ()), *(read_terms(file, settings.reading) if file else ())]


def _report(settings: "Settings", name: str, start: str = "") -> None:
    from newsweave.watchlists import reports

    with _reading(settings) as saved:
        print(start + _matches(reports.overview(saved, name)))


def _matches(view: dict[str, Any]) -> str:
    from newsweave.counting import count

    stories = count(view["stories"], "story").replace("storys", "stories")
    so_far = " so far" * view["tagging"]
    return f"{view['name']} matches {count(view['items'], 'item')} in {stories}{so_far}."
