"""Reads which items belong together."""

from pathlib import Path
from typing import NamedTuple

from newsweave.errors import InputError, RecordError
from newsweave.reading.files import read_rows
from newsweave.reading.identity import stated_id
from newsweave.reading.items import Reading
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
    labels: dict[str, Label] = {}
    for raw in read_rows(path, reading, _COLUMNS):
        try:
            id_, label = _label(raw.value)
            if labels.setdefault(id_, label) != label:
                raise RecordError(f"the id {id_} was labelled differently before")
        except RecordError as error:
            place = " ".join(f"{unit} {number}" for unit, number in raw.place.items())
            raise InputError(f"{path}, {place}: {error}") from None
    return labels


def _label(value: object) -> tuple[str, Label]:
    if isinstance(value, RecordError):
        raise value
    fields = {name.lower(): cell for name, cell in value.items()} if isinstance(value, dict) else {}
    if not (id_ := stated_id(fields.get("id"))):
        raise RecordError("the label has no `id`")
    cells = (fields.get(name) for name in Label._fields)
    return id_, Label(*(None if cell in (None, "", "-") else str(cell) for cell in cells))
