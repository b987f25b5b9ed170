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
from newsweave.reading.text import without_controls

_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_OUTLINE = re.compile(r"<(?:\w+:)?outline\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""(?<![\w-])(xmlurl|htmlurl|url|type|text|title|fulltext|full[-_]text|iscomment)\s*+=\s*+"""
    # The last group is there if the value ends where it should, and not at a stray quote.
    r"""(?:"([^"]*+)"|'([^']*+)'|([^\s"'<>&][^\s"'<>]*?)(?=\s|/?>))(?=(\s*+(?:[\w:-]++\s*+=|/?>))?)""",
    re.IGNORECASE,
)
# Only with its semicolon, so that `&copy=2` in an address survives.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[\da-f]{1,6}|amp|lt|gt|quot|apos);", re.IGNORECASE)
_ADDRESS = re.compile(r"""(?:https?|feed):(?:(?![,;](?:https?|feed):)[^\s"<>])++""", re.IGNORECASE)
_NO_SCHEME = re.compile(r"(?:[\w-]++\.)++[a-z]{2,}(?:[/?]\S*)?", re.IGNORECASE)
_YES = frozenset({"true", "yes", "1"})
_NO = frozenset({"false", "no", "0", ""})

log = logging.getLogger(__name__)


def parse_list(data: bytes, name: str) -> list[Feed]:
    """What is not a feed is skipped with a warning. A list with no feed raises InputError."""
    from feedparser.encodings import convert_to_utf8

    # It reads the byte order mark and the XML declaration, and puts a declaration in front.
    text = convert_to_utf8({}, data, {}).decode(errors="replace").partition("?>")[2]
    if _OUTLINE.search(text):
        feeds = list(_outlines(text, name))
    elif re.match(r"\s*+(?:<(?!https?:)|\{)", text) or "\0" in text:
        raise InputError(
            f"{name} is not a list of feeds: it has no OPML <outline>. "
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
    for number, line in enumerate(text.splitlines(), 1):
        line = without_controls(line).strip()
        if line and not line.startswith("#"):
            found = [address.rstrip(",;'") for address in _ADDRESS.findall(line)] or [line]
            for url in map(_address, found):
                if url:
                    yield Feed(url)
                else:
                    # The line is not quoted, since it may be a mistyped URL with a password.
                    log.warning("%s, line %d: skipped a line with no feed's URL", name, number)


def _address(text: str) -> str | None:
    text = without_controls(text).strip()
    return feed_address(f"https://{text}" if _NO_SCHEME.fullmatch(text) else text)
