"""Reads click logs in the format of the MIND data set: a file of news, and files of behaviours."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

from newsweave.errors import InputError, RecordError
from newsweave.reading.files import read_lines
from newsweave.reading.items import Reading
from newsweave.reading.labels import label
from newsweave.reading.raw import check_text
from newsweave.reading.text import plain_line, plain_text
from newsweave.reading.times import parse_time

T = TypeVar("T")

_MIND_TIME = re.compile(r"\d+/\d+/\d+ \d+:\d+:\d+ [AP]M")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_NEWS_COLUMNS = "id, category, subcategory and title"
_BEHAVIOUR_COLUMNS = "id, reader, time, history and candidates"


@dataclass(slots=True)
class Article:
    id: str
    category: str | None
    subcategory: str | None
    title: str
    abstract: str


class Impression(NamedTuple):
    id: str
    reader: str
    time: int
    history: list[str]
    """What the reader had clicked before the log began, oldest first."""
    shown: list[str]
    labels: list[bool] | None
    """Whether each was clicked. A test set does not say."""

    @property
    def clicked(self) -> list[str]:
        return [id_ for id_, label in zip(self.shown, self.labels or (), strict=False) if label]


def read_news(path: Path, reading: Reading) -> dict[str, Article]:
    """By id. A line that cannot be read raises InputError, since a score would hide it."""
    return {article.id: article for article in _rows(path, reading, _article, "news")}


def read_impressions(paths: Sequence[Path], reading: Reading) -> list[Impression]:
    """In time order. Those of the same second stay in the order of the files."""
    reading = replace(reading, date_order=reading.date_order or "month-first")
    ids: dict[str, str] = {}

    def impression(cells: list[str]) -> Impression:
        return _impression(cells, reading, ids)

    every = [one for path in paths for one in _rows(path, reading, impression, "behaviours")]
    return sorted(every, key=attrgetter("time"))


def _rows(path: Path, reading: Reading, parse: Callable[[list[str]], T], what: str) -> Iterator[T]:
    found, first = False, 0
    for number, line in read_lines(path, reading):
        cells = [cell.strip() for cell in line.split("\t")[first:]]
        if '"' in line:
            cells = [_unquoted(cell, line.startswith('"')) for cell in cells]
        if not any(cells):
            continue
        if not found and _is_header(cells):
            # pandas puts its row numbers first, in a column with no name.
            first += not cells[0]
            continue
        try:
            check_text(line)
            yield parse(cells)
        except RecordError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        found = True
    if not found:
        raise InputError(f"{path} has no {what}")


def _unquoted(cell: str, all_quoted: bool) -> str:
    """MIND quotes nothing, so a title's own quotes stay, unless a CSV writer has doubled them."""
    quoted = (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _is_header(cells: list[str]) -> bool:
    names = {cell.lower() for cell in cells[1:6]}
    named = {"category", "title"} <= names or {"time", "history"} <= names
    return named or "0 1 2 3" in " ".join(cells[:5])


def _article(cells: list[str]) -> Article:
    if len(cells) < 4 or not cells[0] or not any(cells[1:]):
        raise RecordError(f"a line of news has {_NEWS_COLUMNS}, separated by tabs")
    if _MIND_TIME.fullmatch(cells[2]):
        raise RecordError("these are behaviours, not news; name the file of news first")
    id_, category, subcategory, title, abstract = [*cells, ""][:5]
    return Article(
        id_, label(category), label(subcategory), plain_line(title), plain_text(abstract)
    )


def _impression(cells: list[str], reading: Reading, ids: dict[str, str]) -> Impression:
    """Through `ids`, the many mentions of an article share one string."""
    if len(cells) < 5 or any(cells[5:]) or not (cells[0] and cells[1] and cells[4]):
        raise RecordError(f"a line of behaviours has {_BEHAVIOUR_COLUMNS}, separated by tabs")
    id_, reader, time, history, candidates = cells[:5]
    shown, labels = candidates.split(), None
    labelled = [each.endswith(("-0", "-1")) for each in shown]
    if all(labelled):
        shown, labels = [each[:-2] for each in shown], [each[-1] == "1" for each in shown]
    elif any(labelled):
        raise RecordError("of the candidates, all or none must end in -0 or -1")
    past, shown = ([ids.setdefault(one, one) for one in some] for some in (history.split(), shown))
    return Impression(id_, reader, _time(time, reading), past, shown, labels)


def _time(text: str, reading: Reading) -> int:
    if reading.date_order == "month-first" and reading.timezone is UTC:
        # MIND's own spelling, read many times quicker than a general parser would.
        try:
            return int(datetime.strptime(f"{text}Z", "%m/%d/%Y %I:%M:%S %p%z").timestamp())
        except ValueError:
            pass
    if (time := parse_time(text, reading.timezone, reading.date_order)) is None:
        raise RecordError(f"cannot read {text[:100]!r} as a time")
    return time
