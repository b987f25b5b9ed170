"""Writes for a person at a terminal. Text from items is never read as markup or control codes."""

import re
import sys
from collections.abc import Mapping

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def place(origin: Mapping[str, object]) -> str:
    return ", ".join(f"{v}" if name == "file" else f"{name} {v}" for name, v in origin.items())


def measure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]}"


class Page:
    def __init__(self) -> None:
        self._console = Console(highlight=False)

    def line(self, *parts: str | tuple[str, str], indent: int = 0) -> None:
        """Each part is text, or text and its style."""
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        text = Text.assemble(*((plain(words), style) for words, style in styled))
        if self._console.is_terminal:
            self._console.print(Padding(text, (0, 0, 0, indent), expand=False))
        else:
            # Unwrapped lines are what a pipe can search.
            self._console.print(Text(" " * indent) + text, soft_wrap=True)


def report(outcome: str, origin: Mapping[str, object], why: str) -> None:
    """Say on standard error what became of a record."""
    print(plain(f"{outcome} {place(origin)}: {why}"), file=sys.stderr)
