"""Reads a file in which each record gives a name and a value, and every record must be sound."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from newsweave.errors import InputError, RecordError
from newsweave.reading.files import read_rows
from newsweave.reading.items import Reading, an_object
from newsweave.reading.tables import Columns

T = TypeVar("T")


def read_mapping(
    path: Path,
    reading: Reading,
    columns: Columns,
    entry: Callable[[dict[str, object]], tuple[str, T]],
    conflict: str,
) -> dict[str, T]:
    """`conflict` is the message for a name with two values, with `{}` for the name."""
    found: dict[str, T] = {}
    for raw in read_rows(path, reading, columns):
        try:
            name, value = entry(an_object(raw.value))
            if found.setdefault(name, value) != value:
                raise RecordError(conflict.format(name))
        except RecordError as error:
            place = " ".join(f"{unit} {number}" for unit, number in raw.place.items())
            raise InputError(f"{path}, {place}: {error}") from None
    return found
