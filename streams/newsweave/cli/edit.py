"""`newsweave edit`: merge, split, move and rename, even beside a running service."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from newsweave.cli import options
from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.editing.editor import Editor
    from newsweave.store.views import View
    from newsweave_models.linking.scorer import Level

app = Typer(help="Correct events and stories. The linker never undoes it.", no_args_is_help=True)

Group = Annotated[str, Argument(metavar="ID", help="Of an event or a story.")]


@app.command()
def merge(
    id_: Group,
    into: Annotated[str, Argument(metavar="INTO", help="The one that keeps its id.")],
    data: options.Data = None,
    database: options.Database = None,
    desk: options.Desk = None,
) -> None:
    """Merge an event into another event, or a story into another story."""
    _correct(lambda editor: editor.merge(_level(id_), id_, into), data, database, desk)


@app.command()
def split(
    id_: Group,
    parts: Annotated[list[str], Argument(metavar="PART...", help="Its items, or its events.")],
    data: options.Data = None,
    database: options.Database = None,
    desk: options.Desk = None,
) -> None:
    """Make a new event of some of an event's items, or a new story of some of a story's events."""
    _correct(lambda editor: editor.split(_level(id_), id_, parts), data, database, desk)


@app.command()
def move(
    part: Annotated[str, Argument(metavar="PART", help="An item, or an event.")],
    into: Annotated[str, Argument(metavar="INTO", help="An event, or a story.")],
    data: options.Data = None,
    database: options.Database = None,
    desk: options.Desk = None,
) -> None:
    """Move an item to another event, or an event to another story."""
    _correct(lambda editor: editor.move(_level(into), part, into), data, database, desk)


@app.command()
def rename(
    id_: Group,
    headline: Annotated[str | None, Argument(metavar="[HEADLINE]")] = None,
    clear: Annotated[bool, Option("--clear", help="Take the name away.")] = False,
    data: options.Data = None,
    database: options.Database = None,
    desk: options.Desk = None,
) -> None:
    """Give an event or a story a headline that nothing will rewrite."""
    if clear == (headline is not None):
        raise InputError("give either a headline or --clear")
    _correct(lambda editor: editor.name(_level(id_), id_, headline), data, database, desk)


def _level(id_: str) -> "Level":
    if id_[:1] not in ("e", "s"):
        raise InputError(f"{id_!r} is not the id of an event or a story, which begin with e and s")
    return "event" if id_[0] == "e" else "story"


def _correct(act: Callable[["Editor"], "View"], *where: Any) -> None:
    from newsweave.cli.terminal import plain
    from newsweave.editing.editor import editing
    from newsweave.settings import Settings
    from newsweave.store.database import Store

    settings = Settings.load(dict(zip(("data", "database", "desk"), where, strict=True)))
    with Store.open_to_edit(settings) as store, editing(store, settings.desk) as editor:
        place = act(editor)
    event = f"event {place['event']}, " if place["event"] else ""
    print(plain(f"Now {event}story {place['story']}: {place['headline']}"))
