"""Arguments and options that several commands read for themselves."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Forms(StrEnum):
    ITEMS = "items"
    CLICKS = "clicks"
    QUERIES = "queries"


As = Annotated[Forms, Option("--as", help="The kind of record that the files hold.")]
Files = Annotated[list[Path], Argument(metavar="FILE...", help="Use - for standard input.")]
Ranker = Annotated[
    Path | None, Option(metavar="FILE", help="The neural ranker. [default: the desk's own]")
]
Watchlist = Annotated[str | None, Option(metavar="NAME", help="Only what this watchlist tags.")]
