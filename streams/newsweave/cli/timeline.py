"""`newsweave timeline`, and `newsweave topics` for the timelines that are kept current."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from newsweave.cli.configuring import LLM, STORE, configured

if TYPE_CHECKING:
    from newsweave.settings import Settings
    from newsweave.topics.request import TimelineRequest


class Formats(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    CSV = "csv"


Keywords = Annotated[
    list[str] | None,
    Argument(metavar="KEYWORD...", help="Any of them may match. Quotes make a phrase of several."),
]
Query = Annotated[
    str | None,
    Option("--query", metavar="QUERY", help="In place of keywords, a query as in `search`."),
]
First = Annotated[str | None, Option("--from", metavar="DAY", help="Such as 2010-01-12.")]
Last = Annotated[str | None, Option("--to", metavar="DAY", help="The last day to list.")]
Dates = Annotated[int | None, Option(metavar="L", help="How many days. [default: 10 to 25]")]
Sentences = Annotated[int | None, Option(metavar="K", help="For each day. [default: 1 to 3]")]
Format = Annotated[Formats, Option("--format")]
Id = Annotated[str, Argument(metavar="ID", help="As `newsweave topics list` gives it.")]

app = Typer(help="Follow topics, so that their timelines are kept current.", no_args_is_help=True)


@configured(*STORE, *LLM, "models", "timezone")
def timeline(
    settings: "Settings",
    keywords: Keywords = None,
    query: Query = None,
    first: First = None,
    last: Last = None,
    dates: Dates = None,
    sentences: Sentences = None,
    format_: Format = Formats.TEXT,
) -> None:
    """List the days that mattered to a topic, with a few cited sentences for each."""
    request = _request(locals())
    from newsweave.inference.opening import open_chat
    from newsweave.store.database import Store
    from newsweave.topics.making import Timelines

    with Store.open(settings) as store, open_chat(settings, store) as chat:
        write_timeline(Timelines(settings, store, chat).timeline(settings.desk, request), format_)


@app.command()
@configured(*STORE, *LLM, "models", "timezone")
def follow(
    settings: "Settings",
    keywords: Keywords = None,
    query: Query = None,
    first: First = None,
    last: Last = None,
    dates: Dates = None,
    sentences: Sentences = None,
) -> None:
    """Follow a topic, and print its id. Changes to its timeline go out as updates."""
    request = _request(locals())
    from newsweave.inference.opening import open_chat
    from newsweave.store.database import Store
    from newsweave.topics import following
    from newsweave.topics.making import Timelines

    with (
        Store.open_to_edit(settings, create=True) as store,
        open_chat(settings, store) as chat,
    ):
        timelines = Timelines(settings, store, chat)
        print(following.follow(store, timelines, settings.desk, request)["id"])


@app.command("list")
@configured(*STORE)
def list_(settings: "Settings") -> None:
    """Write the followed topics as JSON Lines."""
    import orjson

    from newsweave.store.database import Store
    from newsweave.topics import following

    with Store.open(settings) as store:
        for topic in following.listed(store, settings.desk):
            sys.stdout.buffer.write(orjson.dumps(topic, option=orjson.OPT_APPEND_NEWLINE))


@app.command()
@configured(*STORE)
def show(settings: "Settings", id_: Id, format_: Format = Formats.TEXT) -> None:
    """Write a followed topic's timeline, as it was last brought up to date."""
    from newsweave.store.database import Store
    from newsweave.topics import following

    with Store.open(settings) as store:
        write_timeline(following.followed(store, settings.desk, id_), format_)


@app.command()
@configured(*STORE)
def unfollow(settings: "Settings", id_: Id) -> None:
    """Stop following a topic."""
    from newsweave.store.database import Store
    from newsweave.topics import following

    with Store.open_to_edit(settings) as store:
        following.unfollow(store, settings.desk, id_)


def _request(given: dict[str, Any]) -> "TimelineRequest":
    from newsweave.topics.request import TimelineRequest

    fields = TimelineRequest.model_fields.items()
    request = TimelineRequest.of({field.alias or name: given[name] for name, field in fields})
    # A mistake is reported before any store is made or model is loaded.
    request.subject()
    return request


def write_timeline(view: dict[str, Any], format_: Formats) -> None:
    from newsweave.cli.terminal import Page
    from newsweave.topics.formats import FORMATS, remark

    written = FORMATS[format_].write(view)
    if format_ == Formats.TEXT:
        page = Page()
        for line in written.splitlines():
            indent = len(line) - len(text := line.lstrip())
            page.line((text, "" if indent else "bold cyan"), indent=indent)
        return
    sys.stdout.buffer.write(written.encode())
    if format_ != Formats.MARKDOWN and (said := remark(view)):
        print(said, file=sys.stderr)
