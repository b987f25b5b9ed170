"""Writes a timeline out. In each format, text from items stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import orjson

from newsweave.reading.text import one_line

View = dict[str, Any]

WRITTEN = "written by a language model"

# The second half is what would start a list, or be made a link, without any bracket.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>#|~&$@!]|^[-+=]|(?<=\d)[.)](?= )|:(?=\S\D)|(?<=[Ww]{3})\.")
_FORMULA = tuple("=+-@＝＋－＠")


class Format(NamedTuple):
    media_type: str
    write: Callable[[View], str]


def remark(timeline: View) -> str | None:
    """What a reader should know of how the items were found, if anything."""
    topic = timeline["topic"]
    if timeline["entries"]:
        near = f"No item has the words {topic}. This is from items that are close in meaning."
        return None if timeline["matches"] else near
    if timeline["matches"]:
        return f"Items match {topic}, but none has anything to list for these days."
    return f"No item matches {topic}."


def _date(entry: View) -> str:
    return str(entry["date"] if entry["precision"] == "day" else entry["date"][:7])


def _credits(timeline: View, sentence: View) -> dict[str, str | None]:
    """The name of each source that is cited, with the address of its first item."""
    credits: dict[str, str | None] = {}
    for id_ in sentence["items"]:
        item = timeline["cited"].get(id_, {})
        credits.setdefault(one_line(item.get("source") or id_), item.get("url"))
    return credits


def _text(timeline: View) -> Iterator[str]:
    if said := remark(timeline):
        yield said
    for entry in timeline["entries"]:
        yield _date(entry)
        for sentence in entry["sentences"]:
            credits = ", ".join(_credits(timeline, sentence)) + f"; {WRITTEN}" * sentence["written"]
            yield f"  {one_line(sentence['text'])} ({credits})"


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _link(name: str, url: str | None) -> str:
    if not url or not url.lower().startswith(("http://", "https://")):
        return _escaped(name)
    return f"[{_escaped(name)}]({quote(url, safe=':/?#&=%+,;@~')})"


def _markdown(timeline: View) -> Iterator[str]:
    yield f"# Timeline: {_escaped(timeline['topic'])}"
    if said := remark(timeline):
        yield f"\n{_escaped(said)}"
    for entry in timeline["entries"]:
        yield f"\n## {_date(entry)}\n"
        for sentence in entry["sentences"]:
            links = ", ".join(_link(*each) for each in _credits(timeline, sentence).items())
            yield f"- {_escaped(sentence['text'])} ({links}{f'; {WRITTEN}' * sentence['written']})"


def csv_cell(text: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe, and does not run it."""
    text = one_line(text)
    return f"'{text}" if text.startswith(_FORMULA) else text


def _csv(timeline: View) -> str:
    file = io.StringIO()
    table = csv.writer(file, quoting=csv.QUOTE_ALL)
    table.writerow(["date", "text", "items", "sources", "url", "written"])
    for entry in timeline["entries"]:
        for sentence in entry["sentences"]:
            credits = _credits(timeline, sentence)
            url = next(filter(None, credits.values()), "")
            cells = sentence["text"], " ".join(sentence["items"]), ", ".join(credits), url
            table.writerow([_date(entry), *map(csv_cell, cells), str(sentence["written"]).lower()])
    return file.getvalue()


def _joined(lines: Callable[[View], Iterator[str]]) -> Callable[[View], str]:
    return lambda timeline: "".join(f"{line}\n" for line in lines(timeline))


FORMATS = {
    "text": Format("text/plain", _joined(_text)),
    "json": Format("application/json", lambda timeline: f"{orjson.dumps(timeline).decode()}\n"),
    "markdown": Format("text/markdown", _joined(_markdown)),
    "csv": Format("text/csv", _csv),
}
