"""Reads a file of terms: one a line, or a table with a column of them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from newsweave.errors import InputError, RecordError
from newsweave.reading.files import read_lines
from newsweave.reading.formats import HEAD_LINES
from newsweave.reading.items import Reading
from newsweave.reading.raw import Raw, check_text
from newsweave.reading.tables import Columns, Header, find_header, read_table
from newsweave.reading.text import one_line
from newsweave.watchlists.definition import MOST_TERMS, phrase

_HEADINGS = ("term", "terms", "keyword", "keywords", "phrase", "name")


def _rate(names: list[str]) -> tuple[int, bool]:
    named = any(name.lower() in _HEADINGS for name in names)
    return named * len(names), named


def read_terms(path: Path, reading: Reading) -> list[str]:
    lines = [line for _, line in islice(read_lines(path, reading), 2 * MOST_TERMS + 1)]
    if len(lines) > 2 * MOST_TERMS:
        raise InputError(f"{path} has more than the limit of {MOST_TERMS:,} terms")
    terms = []
    for raw in _cells(lines):
        try:
            if isinstance(raw.value, RecordError):
                raise raw.value
            check_text(raw.text or "")
            if term := one_line(str(raw.value)):
                phrase(term)
                terms.append(term)
        except (InputError, RecordError) as error:
            raise InputError(f"{path}, line {raw.place['line']}: {error}") from None
    if not terms:
        raise InputError(f"{path} has no terms")
    return terms


def _is_a_row(header: Header, above: list[str]) -> bool:
    """Below lines of its own shape, "name" is only another term."""
    widths = (sum(bool(cell.strip()) for cell in line.split(header.separator)) for line in above)
    return len(header.names) in widths


def _is_a_table(lines: list[str]) -> bool:
    """Read as terms, its rows would match nothing, and nobody would know."""
    fewest = 1 if len(lines) > 1 else 2
    return bool(lines) and any(all(x.count(sign) >= fewest for x in lines) for sign in ",;|")


def _cells(lines: list[str]) -> Iterator[Raw]:
    header = find_header(lines[:HEAD_LINES], Columns(_rate, "a `term` column"))
    if header and not _is_a_row(header, lines[: header.line - 1]):
        named = {name.lower(): name for name in reversed(header.names)}
        column = next(named[each] for each in _HEADINGS if each in named)
        for raw in read_table((f"{line}\n" for line in lines), header):
            row = raw.value
            yield raw._replace(value=row.get(column, "")) if isinstance(row, dict) else raw
    elif "".join(lines[:HEAD_LINES]).lstrip().startswith(("{", '["', "[{")) or "[" in lines[:1]:
        yield Raw({"line": 1}, RecordError("this is JSON; give one term a line"))
    elif _is_a_table([line.partition("\t")[0] for line in lines if line.strip()]):
        advice = "this looks like a table; head one column `term`, or give one term a line"
        yield Raw({"line": 1}, RecordError(advice))
    else:
        for number, line in enumerate(lines, 1):
            yield Raw({"line": number}, line.strip().partition("\t")[0], line)
