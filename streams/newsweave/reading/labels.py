"""An item's short optional fields. A value that makes no sense is dropped, never the item."""

import re
import unicodedata
from functools import lru_cache

from newsweave.reading.text import plain_line
from newsweave.records import Kind

# A source or category is a name; anything longer is a misplaced body.
MAX_LABEL_CHARS = 200

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("article", "news", "story"), "article"),
    **dict.fromkeys(("post", "tweet", "status", "toot"), "post"),
}
_STANCES = {
    **dict.fromkeys(("left", "far left"), -2),
    **dict.fromkeys(("lean left", "leans left", "left center", "center left"), -1),
    **dict.fromkeys(("center", "neutral"), 0),
    **dict.fromkeys(("lean right", "leans right", "right center", "center right"), 1),
    **dict.fromkeys(("right", "far right"), 2),
}
_NO_LABEL = frozenset({"", "n/a", "#n/a", "nan", "null", "none", "-", "[]"})
# Twitter's codes for posts with no words, or none that it could place.
_NO_LANGUAGE = frozenset({"und", "zxx", "qam", "qct", "qht", "qme", "qst"})
_WORD = re.compile(r"[a-z]+")
# A list or an object that Python printed into a table's cell.
_PRINTED = re.compile(r"""(?:\[|\{.*?['"]name['"]: ?)(['"])(.+?)\1(?:[, ].*)?[\]}]""")
_ACCOUNTING_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$")


def label(value: object) -> str | None:
    """A name, given as itself, as the first of a list, or as an object's `name`."""
    if value is None:
        return None
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name") or value.get("title")
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        text = str(value)
        return _clean(text) if len(text) <= MAX_LABEL_CHARS else None
    return None


def stated_kind(value: object) -> Kind | None:
    name = label(value)
    return None if name is None else _kind(name)


def language_tag(value: object) -> str | None:
    tag = (label(value) or "und").lower().replace("_", "-")
    return None if tag in _NO_LANGUAGE else tag


def stated_stance(value: object) -> int | None:
    name = label(value)
    return None if name is None else _stance(name)


@lru_cache(maxsize=4096)
def _clean(text: str) -> str | None:
    name = plain_line(text)
    while printed := _PRINTED.fullmatch(name):
        name = printed[2].strip()
    # Normalising can make a name longer.
    return None if name.lower() in _NO_LABEL or len(name) > MAX_LABEL_CHARS else name


@lru_cache(maxsize=64)
def _kind(name: str) -> Kind | None:
    return _KINDS.get(_words(name))


@lru_cache(maxsize=64)
def _stance(name: str) -> int | None:
    spelled = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", name).replace("−", "-").replace(",", ".")
    try:
        number = float(unicodedata.normalize("NFKC", spelled))
    except ValueError:
        return _STANCES.get(_words(name).replace("centre", "center"))
    return int(number) if number in _STANCES.values() else None


def _words(name: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", name).lower()))
