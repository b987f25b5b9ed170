"""`newsweave run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli.configuring import LINKER, LLM, READING, SERVING, STORE, configured

if TYPE_CHECKING:
    from newsweave.settings import Settings


@configured(*SERVING, *STORE, *LINKER, *LLM, *READING)
def run(
    settings: "Settings",
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="To load first.")
    ] = None,
    poll_seconds: Annotated[
        float | None, Option(metavar="N", help="Between two polls of a feed. [default: 300]")
    ] = None,
    open_: Annotated[bool, Option("--open", help="Show the front page in a browser.")] = False,
) -> None:
    """Run the whole service: the web pages, feeds, the HTTP API and subscriptions."""
    from newsweave.service import running

    running.run(settings, files or [], browse=open_)
