"""Progress bars on standard error, drawn only when that is a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def bar(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Gives a function that moves the bar on by some amount."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=total)
        yield lambda amount: progress.advance(task, amount)


def total_bytes(files: Sequence[Path]) -> int | None:
    """None if one of them is a pipe."""
    return sum(path.stat().st_size for path in files) if all(p.is_file() for p in files) else None
