"""Reads files of (query, document) pairs, with or without labels."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from newsweave.errors import InputError, RecordError
from newsweave.reading.fields import Names
from newsweave.reading.files import check_encoding, read_rows
from newsweave.reading.identity import digest, is_rounded
from newsweave.reading.items import Reading, an_object
from newsweave.reading.tables import Columns
from newsweave.reading.text import plain_line
from newsweave_models.relevance.pairs import Example, Pair

HIGHEST_GRADE = 9

OnReject = Callable[[dict[str, object], str], None]

_NAMES = Names(
    {
        "query_id": "qid topicid",
        "query": "querytext question",
        "doc_id": "docno documentid did itemid productid",
        "title": "doctitle producttitle headline",
        "doc": "document doctext documenttext passage text body",
        "label": "relevance grade rel",
    },
    time="",
)
_WORDS = {"true": 1, "yes": 1, "relevant": 1, "false": 0, "no": 0, "irrelevant": 0}
_UNLABELLED = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
_GRADE = re.compile(r"\+?0*(\d)(?:[.,]0+)?")


class Row(NamedTuple):
    query_id: str
    doc_id: str
    pair: Pair
    label: int | None


def read_pairs(path: Path, reading: Reading, on_reject: OnReject) -> list[Row]:
    """Qrels have one line for two ids, so a pair that comes again counts once."""
    rows: dict[tuple[str, str], Row] = {}
    for origin, row in _rows(path, reading, on_reject):
        if rows.setdefault((row.query_id, row.doc_id), row) != row:
            on_reject(origin, "these two ids came before, with other text or another label")
    if not rows:
        raise InputError(f"{path} has no pair with a `query` and a `doc`")
    return list(rows.values())


def read_examples(path: Path, reading: Reading, on_reject: OnReject) -> list[Example]:
    examples = []
    for origin, row in _rows(path, reading, on_reject):
        if row.label is None:
            on_reject(origin, "the example has no `label`")
        else:
            examples.append(Example(row.pair, row.label))
    if len({example.label for example in examples}) < 2:
        raise InputError(f"{path} needs examples of at least two labels, such as 0 and 1")
    return examples


def _rate(names: list[str]) -> tuple[int, bool]:
    found = _NAMES.fields(names)
    return len(found), "query" in found and not found.isdisjoint(("doc", "title"))


def _rows(
    path: Path, reading: Reading, on_reject: OnReject
) -> Iterator[tuple[dict[str, object], Row]]:
    check_encoding(reading.encoding)
    for raw in read_rows(path, reading, Columns(_rate, "`query` and `doc` columns")):
        origin: dict[str, object] = {"file": path, **raw.place}
        try:
            yield origin, _row(raw.value)
        except RecordError as error:
            on_reject(origin, str(error))


def _row(value: object) -> Row:
    record = _NAMES.standard(an_object(value))
    query, title, text = (
        plain_line(_text(record.get(field), field)) for field in ("query", "title", "doc")
    )
    doc = f"{title} {text}".strip()
    if not query or not doc:
        raise RecordError(f"the pair has no `{'doc' if query else 'query'}`")
    query_id, doc_id = (_id(record.get(field), field) for field in ("query_id", "doc_id"))
    label = _label(_text(record.get("label"), "label"))
    return Row(query_id or digest(query), doc_id or digest(doc), Pair(query, doc), label)


def _text(value: object, field: str) -> str:
    if isinstance(value, list | dict):
        raise RecordError(f"`{field}` must be a string or a number")
    return "" if value is None else str(value).strip()


def _id(value: object, field: str) -> str:
    """It is not tidied as an item's is, since it must match the user's own run files."""
    if (id_ := _text(value, field)) and "+" in id_ and is_rounded(id_):
        raise RecordError(f"`{field}` has {id_}, which was rounded; write ids as text")
    return id_


def _label(text: str) -> int | None:
    if (word := text.lower()) in _UNLABELLED:
        return None
    if number := _GRADE.fullmatch(word):
        return int(number[1])
    if word not in _WORDS:
        raise RecordError(
            f"`label` is {text[:40]!r}, and must be a whole number from 0 to {HIGHEST_GRADE}"
        )
    return _WORDS[word]
