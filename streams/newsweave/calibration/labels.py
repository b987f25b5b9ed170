"""Reads which items belong together."""

from pathlib import Path
from typing import NamedTuple

from newsweave.errors import RecordError
from newsweave.reading.identity import is_rounded, stated_id
from newsweave.reading.items import Reading
from newsweave.reading.mappings import read_mapping
from newsweave.reading.tables import Columns


class Label(NamedTuple):
    """None means not known."""

    event: str | None = None
    story: str | None = None
    period: str | None = None
    """Labels from different periods say nothing about each other."""


def _rate(names: list[str]) -> tuple[int, bool]:
    known = {name.lower() for name in names} & {"id", *Label._fields}
    return len(known), "id" in known and not known.isdisjoint(("event", "story"))


_COLUMNS = Columns(_rate, "an `id` column, and `event` or `story`")


def read_labels(path: Path, reading: Reading) -> dict[str, Label]:
    return read_mapping(
        path, reading, _COLUMNS, _label, "the id {} was labelled differently before"
    )


def _label(record: dict[str, object]) -> tuple[str, Label]:
    fields = {name.lower(): cell for name, cell in record.items()}
    if not (id_ := stated_id(fields.get("id"))):
        raise RecordError("the label has no `id`")
    # As ids, so that the rows with "NA" are not one event, and 12.0 is 12.
    cells = [stated_id(fields.get(name), name) for name in Label._fields]
    for cell in id_, *cells:
        if cell and "+" in cell and is_rounded(cell):
            raise RecordError(f"{cell} was rounded; write ids and labels as text")
    return id_, Label(*(None if cell == "-" else cell for cell in cells))
