"""Reads query logs that are not JSON: a table, or one query a line, with or without a count."""

import re
from collections.abc import Callable, Iterator

from newsweave.errors import InputError, RecordError
from newsweave.reading.raw import UNDECODABLE, Raw, check_text, numbered_lines
from newsweave.reading.tables import Columns, Header, find_header, read_table

SAMPLE_LINES = 200
HEADER_LINES = 20
_LONGEST_LINE = 600
"""Room for the longest query and its count. The patterns below are slow on longer lines."""

_COUNT = r'"?(?P<count>\d+(?:[,. \xa0\u202f\'’]\d{3})*(?:[.,]0+)?)"?'
# Each with the share of lines that must have it, since a query may start or end with a number.
_COUNTED = [
    *((re.compile(rf"(?P<text>[^\t]+?){s} *{_COUNT}{s}*"), 0.6) for s in ("\t", ";", r"\|", ",")),
    *((re.compile(rf"{_COUNT} *{s}(?P<text>[^\t]+)"), 0.6) for s in ("\t", ";", r"\|", ",")),
    (re.compile(r"(?P<count>\d+)(?: +(?P<text>[^\t]+))?"), 0.95),
    (re.compile(r"(?P<text>[^\t]+) (?P<count>\d+)"), 0.95),
]
_CELLS = re.compile(r'(?:"[^"]*"|[^"\t,;|])*+(?:\t|[,;|]\S)')
_QUOTED = re.compile(r'"(?:[^"]|"")++"')
_COMMENT = ("# ", "// ", "```", "sep=")
_UNNAMED = "the columns have no names: add a header with `query`, and `count` or `time` if any"


def read_log(head: str, text: Iterator[str], columns: Columns) -> Iterator[Raw]:
    if head.count("\0", 0, 200) > 2:
        raise InputError(UNDECODABLE)
    lines = head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    sample = {number: line for number, line in enumerate(map(_bare, lines), 1) if line}
    header = find_header((line[:2000] for line in lines[:HEADER_LINES]), columns)
    if header and _is_header(header, sample, columns):
        if len(header.names) > 1:
            return read_table(text, header)
        return _lines(text, header.line, None)
    short = [line[:_LONGEST_LINE] for line in sample.values()]
    for pattern, needed in _COUNTED:
        # A line or two with spaces are too few to tell a count from a year.
        if _share(pattern.fullmatch, short) >= needed and (needed < 0.9 or len(short) > 2):
            return _lines(text, 0, pattern)
    if len(short) > 1 and _share(_CELLS.match, short) >= 0.9:
        # Taken whole, such a line could bring a reader's id in with it.
        raise InputError(_UNNAMED)
    return _lines(text, 0, None)


def _bare(line: str) -> str:
    line = line.strip()
    return "" if line.startswith(_COMMENT) or not line.strip(",;|- \x1a") else line


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[0] == '"' and _QUOTED.fullmatch(cell) else cell


def _share(test: Callable[[str], object], lines: list[str]) -> float:
    return sum(bool(test(line)) for line in lines) / max(1, len(lines))


def _is_header(header: Header, sample: dict[int, str], columns: Columns) -> bool:
    """Someone may have searched for the word "query"."""
    if columns.rate(header.names)[0] > 1:
        return True
    if len(header.names) == 1:
        return header.line == min(sample, default=0)
    rows = [line for number, line in sample.items() if number > header.line]
    named = not any(name.isdigit() for name in header.names)
    return named and _share(lambda line: header.separator in line, rows) > 0.5


def _lines(text: Iterator[str], after: int, counted: re.Pattern[str] | None) -> Iterator[Raw]:
    for number, line in numbered_lines(text):
        if number <= after or not (line := _bare(line)):
            continue
        value: object
        try:
            check_text(line)
            if counted and len(line) < _LONGEST_LINE and (match := counted.fullmatch(line)):
                if not match["text"]:
                    continue
                value = {"text": _unquoted(match["text"]), "count": match["count"]}
            elif "\t" in line or line.startswith('{"'):
                raise RecordError("the line is not like the others in the file")
            else:
                value = {"text": _unquoted(line)}
        except RecordError as error:
            value = error
        yield Raw({"line": number}, value)
