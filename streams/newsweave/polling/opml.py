"""Finds the feeds in an OPML export, or in a text with an address on each line.

Many exports are not well-formed, with a bare `&` or a quote in a title. An XML parser refuses
those, and a recovering one changes their addresses, so the attributes are read one by one.
"""

import html
import logging
import re
from collections.abc import Iterator

from newsweave.errors import InputError
from newsweave.polling.feed import Feed, feed_address
from newsweave.reading.labels import label
from newsweave.reading.parsers import shared_parsers
from newsweave.reading.tables import csv_rows
from newsweave.reading.text import without_controls

_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_OUTLINE = re.compile(r"<(?:\w+:)?outline\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""(?<![\w-])(xmlurl|htmlurl|url|type|text|title|fulltext|full[-_]text|iscomment)\s*+=\s*+"""
    # The last group is there if the value ends where it should, and not at a stray quote.
    r"""(?:"([^"]*+)"|'([^']*+)'|([^\s"'<>&](?:[^\s"'<>/]|/(?!>))*+))"""
    r"""(?=(\s*+(?:[\w:-]++\s*+=|/?>))?)""",
    re.IGNORECASE,
)
# Only with its semicolon, so that `&copy=2` in an address survives.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[\da-f]{1,6}|amp|lt|gt|quot|apos);", re.IGNORECASE)
_ADDRESS = re.compile(r"""(?:https?|feed):(?:(?![,;](?:https?|feed):)[^\s"<>“”])++""", re.I)
_NO_SCHEME = re.compile(r"(?:[\w-]++\.)++[a-z]{2,}(?:[/?]\S*)?", re.IGNORECASE)
_YES = frozenset({"true", "yes", "1"})
_NO = frozenset({"false", "no", "0", ""})

log = logging.getLogger(__name__)


def parse_list(data: bytes, name: str) -> list[Feed]:
    from feedparser.encodings import convert_to_utf8

    try:
        # It reads the byte order mark and the XML declaration, and puts a declaration in front.
        data = shared_parsers().call(convert_to_utf8, {}, data, {})
    except InputError as error:
        raise InputError(f"cannot read {name}: {error}") from None
    return feeds_in(data.decode(errors="replace").partition("?>")[2], name)


def feeds_in(text: str, name: str) -> list[Feed]:
    """What is not a feed is skipped with a warning. A list with no feed raises InputError."""
    if _OUTLINE.search(text):
        feeds = list(_outlines(text, name))
    elif re.match(r"\s*+(?:<(?!https?:)|\{)", text) or "\0" in text:
        raise InputError(
            f"{name} is not a list of feeds: it has no OPML <outline>, and is not UTF-8 text. "
            "A feed saved as a file is read without --feeds, and an archive must be unpacked."
        )
    else:
        feeds = list(_lines(text.removeprefix("\n"), name))
    if not feeds:
        raise InputError(f"{name} names no feeds. It should be OPML, or have a URL on each line.")
    return feeds


def _outlines(text: str, name: str) -> Iterator[Feed]:
    if re.search(r"<opml\b", text, re.IGNORECASE) and "</opml" not in text.lower():
        log.warning("%s is cut off before its end", name)
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    before, *outlines = _OUTLINE.split(text)
    line = 1
    for outline in outlines:
        line, before = line + before.count("\n"), outline
        stated = _attributes(outline)
        kind = stated.get("type", "").lower()
        address = stated.get("xmlurl") or (kind in ("rss", "atom") and stated.get("url"))
        if stated.get("iscomment", "").lower() in _YES:
            continue
        if not address or not (url := _address(address)):
            if address or kind in ("rss", "atom", "include"):
                log.warning("%s, line %d: skipped an outline with no feed's URL", name, line)
            continue
        full_text = stated.get("fulltext", "").lower()
        if full_text not in _YES | _NO:
            raise InputError(f'{name}, line {line}: fullText must be "true" or "false"')
        title = stated.get("text") or stated.get("title")
        # A reader that has found no title shows the address, credentials and all.
        title = None if not title or "://" in title or title in address else label(title)
        yield Feed(url, title, full_text in _YES, _address(stated.get("htmlurl", "")))


def _attributes(outline: str) -> dict[str, str]:
    stated: dict[str, str] = {}
    for found in _ATTRIBUTE.finditer(outline):
        name, value = re.sub("[-_]", "", found[1].lower()), found[2] or found[3] or found[4] or ""
        if found[5] or name not in ("text", "title"):
            value = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), value)
            stated.setdefault(name, value.strip())
    return stated


def _lines(text: str, name: str) -> Iterator[Feed]:
    numbered = enumerate((without_controls(line).strip() for line in text.splitlines()), 1)
    lines = {number: line for number, line in numbered if line and not line.startswith("#")}
    for number, cells in zip(lines, _cells(list(lines.values()), name), strict=True):
        found = [_trimmed(address) for cell in cells for address in _ADDRESS.findall(cell)]
        for url in map(_address, found or [lines[number]]):
            if url:
                yield Feed(url)
            else:
                # The line is not quoted, since it may be a mistyped URL with a password.
                log.warning("%s, line %d: skipped a line with no feed's URL", name, number)


def _cells(lines: list[str], name: str) -> list[list[str]]:
    """An address may hold commas, so lines are cut only where they are plainly a table's rows."""
    for sign in ",;|":
        rows = [next(csv_rows([line], sign, strict=False)) for line in lines]
        widths = {len(row) for row in rows if any(map(_ADDRESS.search, row))}
        alike = [row for row in rows if len(row) in widths]
        if len(widths) == 1 and widths != {1} and len(alike) > 1:
            if not all(_ADDRESS.match(row[0]) for row in alike):
                return rows
            if not any(_ADDRESS.match(row[1]) or not row[1] for row in alike):
                log.warning("%s: each URL has a %r in it. A table needs a header.", name, sign)
    return [[line] for line in lines]


def _trimmed(address: str) -> str:
    """Without the punctuation of the sentence or Markdown link that it stands in."""
    address = address.rstrip(",;'.")
    return address if "(" in address else address.rstrip(")")


def _address(text: str) -> str | None:
    text = without_controls(text).strip()
    return feed_address(f"https://{text}" if _NO_SCHEME.fullmatch(text) else text)
