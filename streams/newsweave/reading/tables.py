"""Reads CSV and TSV as spreadsheets and scripts write them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from newsweave.errors import RecordError
from newsweave.reading.fields import field_names, has_content, standard_fields
from newsweave.reading.limits import MAX_RECORD_CHARS, TOO_LARGE
from newsweave.reading.raw import Raw, check_text, numbered_lines

# Tab is first so that it wins a tie: in a table of one column, commas are only text.
_SEPARATORS = "\t,;|"
# The line under the header that Markdown and psql print, or the end of a code block.
_RULE = re.compile(r"[ |:]*+---[-+|: ]*+|```")
_MOST_REREADS = 3


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


class TableRow(dict[str, str]):
    """Its values are all text, even those that stand for lists."""


class Columns(NamedTuple):
    """How to know the header of one kind of table."""

    rate: Callable[[list[str]], tuple[int, bool]]
    """How many of the names are known, and whether the needed ones are among them."""
    needed: str
    read_text: "Callable[[str, Iterator[str], Columns], Iterator[Raw]] | None" = None
    """For a kind that needs no header: reads what is not JSON, given its start and all of it."""


ITEM_COLUMNS = Columns(
    lambda names: (len(field_names(names)), has_content(names)), "a `title` or `text` column"
)


def find_header(lines: Iterable[str], columns: Columns) -> Header | None:
    """The line that names the most known columns, if the needed ones are among them.

    The first such line will not do: a heading above the table may be the one word "Summary".
    """
    best, top = None, (0, False)
    for number, line in enumerate(lines, 1):
        # Names are compared without their punctuation, so UTF-16 read as UTF-8 would pass.
        if line.startswith("{") or "\0" in line:
            continue
        for separator in _SEPARATORS:
            names = [name.strip() for name in next(csv_rows([line], separator, strict=False), [])]
            if (score := columns.rate(names)) > top:
                best, top = Header(number, separator, names), score
    return best if top[1] else None


def read_table(chunks: Iterator[str], header: Header) -> Iterator[Raw]:
    lines = (each for each in numbered_lines(chunks) if each[0] > header.line)
    width = len(header.names)
    id_name = standard_fields({name: name for name in header.names}).get("id")
    id_at = header.names.index(str(id_name)) if id_name else None
    for number, text, cells in _rows(lines, header):
        value: object
        try:
            check_text(text)
            if cells is None:
                raise RecordError("a quote in the row is not closed, or is not doubled")
            cells = [cell.strip() for cell in cells]
            if not any(cells) or cells == header.names or _RULE.fullmatch(text):
                continue
            if any(cells[width:]):
                raise RecordError(
                    f"the row has {len(cells)} cells and the header has {width}; "
                    f"put quotes around a cell that holds {header.separator!r}"
                )
            # Of two columns with one name, the first counts.
            value = TableRow(reversed(list(zip(header.names, cells, strict=False))))
        except RecordError as error:
            value = error
        # In a row of the wrong width, only the first cell is sure to be in its column.
        id_ = ""
        if cells and id_at is not None and (id_at == 0 or len(cells) == width):
            id_ = cells[id_at]
        yield Raw({"line": number}, value, text, id_)


def _rows(
    lines: Iterator[tuple[int, str]], header: Header
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each row's line, text and cells. A stray quote costs at most the line that it is on."""
    again: deque[tuple[int, str]] = deque()
    row: list[tuple[int, str]] = []
    # The characters that may still be read again. Every line could open a cell that never ends.
    spare = 0

    def row_lines() -> Iterator[str]:
        nonlocal spare
        size = 0
        while numbered := (again.popleft() if (old := bool(again)) else next(lines, None)):
            row.append(numbered)
            size += (length := len(numbered[1]) + 1)
            if not old:
                spare += _MOST_REREADS * length
            elif len(row) > 1 and (spare := spare - length) < 0:
                raise csv.Error("too many stray quotes")
            if size > MAX_RECORD_CHARS:
                raise csv.Error(TOO_LARGE)
            yield numbered[1].rstrip(" ") + "\n"

    while True:
        row.clear()
        try:
            cells = next(csv_rows(row_lines(), header.separator, strict=True), None)
            if cells is None:
                return
            if len(row) > 1 and _are_whole_rows(row, header):
                raise csv.Error("two stray quotes joined rows")
        except csv.Error:
            again.extendleft(reversed(row[1:]))
            del row[1:]
            # Scripts write TSV with no quoting, so a quote that opens a cell may be only text.
            cells = row[0][1].split(header.separator, len(header.names))
            if len(cells) != len(header.names):
                cells = None
        yield row[0][0], "\n".join(line for _, line in row), cells


def _are_whole_rows(lines: list[tuple[int, str]], header: Header) -> bool:
    tabs = len(header.names) - 1 if header.separator == "\t" else 0
    return tabs > 0 and all(line.count("\t") == tabs for _, line in lines)


def csv_rows(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[list[str]]:
    # The limit is global, and its default of 131,072 is shorter than a long article.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
