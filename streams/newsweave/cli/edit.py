"""`newsweave edit`: merge, split, move and rename, even beside a running service."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from newsweave.cli.configuring import STORE, configured
from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.editing.editor import Editor
    from newsweave.settings import Settings
    from newsweave.store.views import View
    from newsweave_models.linking.scorer import Level

app = Typer(help="Correct events and stories. The linker never undoes it.", no_args_is_help=True)

Group = Annotated[str, Argument(metavar="ID", help="Of an event or a story.")]


@app.command()
@configured(*STORE)
def merge(
    settings: "Settings",
    id_: Group,
    into: Annotated[str, Argument(metavar="INTO", help="The one that keeps its id.")],
) -> None:
    """Merge an event into another event, or a story into another story."""
    _correct(settings, lambda editor: editor.merge(_level(id_), id_, into))


@app.command()
@configured(*STORE)
def split(
    settings: "Settings",
    id_: Group,
    parts: Annotated[list[str], Argument(metavar="PART...", help="Its items, or its events.")],
) -> None:
    """Make a new event of some of an event's items, or a new story of some of a story's events."""
    _correct(settings, lambda editor: editor.split(_level(id_), id_, parts))


@app.command()
@configured(*STORE)
def move(
    settings: "Settings",
    part: Annotated[str, Argument(metavar="PART", help="An item, or an event.")],
    into: Annotated[str, Argument(metavar="INTO", help="An event, or a story.")],
) -> None:
    """Move an item to another event, or an event to another story."""
    _correct(settings, lambda editor: editor.move(_level(into), part, into))


@app.command()
@configured(*STORE)
def rename(
    settings: "Settings",
    id_: Group,
    headline: Annotated[str | None, Argument(metavar="[HEADLINE]")] = None,
    clear: Annotated[bool, Option("--clear", help="Take the name away.")] = False,
) -> None:
    """Give an event or a story a headline that nothing will rewrite."""
    if clear == (headline is not None):
        raise InputError("give either a headline or --clear")
    _correct(settings, lambda editor: editor.name(_level(id_), id_, headline))


def _level(id_: str) -> "Level":
    if id_[:1] not in ("e", "s"):
        raise InputError(f"{id_!r} is not the id of an event or a story, which begin with e and s")
    return "event" if id_[0] == "e" else "story"


def _correct(settings: "Settings", act: Callable[["Editor"], "View"]) -> None:
    from newsweave.cli.terminal import plain
    from newsweave.editing.editor import editing
    from newsweave.store.database import Store

    with Store.open_to_edit(settings) as store, editing(store, settings.desk) as editor:
        place = act(editor)
    event = f"event {place['event']}, " if place["event"] else ""
    print(plain(f"Now {event}story {place['story']}: {place['headline']}"))
