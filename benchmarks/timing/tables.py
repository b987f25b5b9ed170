"""Markdown tables, which keep what was measured before a failure."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

failures: list[str] = []


@contextmanager
def trying(what: str) -> Iterator[None]:
    """Note a failure, and go on."""
    try:
        yield
    except (Exception, SystemExit):
        failures.append(what)
        print(f"{what} failed: {traceback.format_exc()}", file=sys.stderr)


@contextmanager
def table(name: str, *header: str) -> Iterator[list[list[str]]]:
    """Gives a list to add rows to, and prints it at the end."""
    rows: list[list[str]] = []
    try:
        yield rows
    finally:
        lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
        lines.insert(1, "|---" * len(header) + "|")
        print(f"<!-- TABLE {name} -->", *lines, "", sep="\n", flush=True)


def figure(value: float) -> str:
    """Two significant digits, and all of a whole number's."""
    return f"{value:,.0f}" if value >= 9.95 or not value else f"{value:#.2g}"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.1f} ms"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def score(f1: float | None) -> str:
    return "" if f1 is None else f"{f1:.3f}"
