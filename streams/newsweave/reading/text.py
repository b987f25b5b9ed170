"""Makes plain text of what producers send: no markup, no entities, nothing a terminal obeys."""

import html
import re
import unicodedata
from html.entities import html5

_BLOCKS = frozenset(
    """address article aside blockquote body br caption center dd details div dl dt figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre section summary
    table tbody tfoot thead title tr ul""".split()  # noqa: SIM905
)
_CELLS = frozenset({"td", "th", "img"})
_ELEMENTS = (
    _BLOCKS
    | _CELLS
    | frozenset(
        """a abbr audio b bdi big button cite code del em embed font i iframe input ins kbd label
        link mark meta nobr noscript o:p object picture q s small source span strike strong sub
        sup svg time tt u video wbr""".split()  # noqa: SIM905
    )
)

# An HTML parser would swallow "x<y and y>z" or the ticker <AAPL.O>, so tags are recognised one by
# one. No pattern scans past the next opener, which keeps hostile text from taking quadratic time.
_TAG = re.compile(r"""<(/?)([a-zA-Z][\w:-]*+)(\s(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?/?>""")
_INVISIBLE = re.compile(
    r"<(script|style)\b(?:[^<]++|<(?!/?\1\b))*+</\1\s*>|<!--(?:(?!<!--|-->).)*+-->"
    r"|<!doctype[^<>]*+>|<\?xml[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[|\]\]>).)*+)\]\]>", re.DOTALL)
# The semicolon is required so that "?a=1&copy=2" survives. Feeds often escape twice.
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")
# Joiners and direction marks stay, since Persian and emoji need them. Direction overrides go.
_CONTROL = re.compile(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)
# Unicode's stream-safe format allows 30 marks on a letter.
_MOST_MARKS = 30
_MAYBE_MARKS = re.compile(rf"[^\w\x00-\u02ff]{{{_MOST_MARKS + 1},}}")


def plain_text(text: str) -> str:
    """Plain text with one newline between paragraphs."""
    if "<" in text:
        text = _without_markup(text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "  " in text or not text.isprintable():
        lines = map(one_line, text.splitlines())
        text = "\n".join(filter(None, lines))
    return composed(text.strip())


def composed(text: str) -> str:
    """In NFC. Putting a pile of accents in order takes quadratic time, so a tall one is cut."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MAYBE_MARKS.sub(_first_marks, text))


def plain_line(text: str) -> str:
    """Plain text on one line."""
    return plain_text(text).replace("\n", " ")


def quoted(text: str) -> str:
    """What `plain_text` turns into this plain text, which may itself look like markup."""
    if ("<" in text or "&" in text) and plain_text(text) != text:
        return text.replace("&", "&#38;").replace("<", "&#60;")
    return text


def one_line(text: str) -> str:
    return " ".join(without_controls(text).split())


def without_controls(text: str) -> str:
    """Drop escape sequences, control characters other than white space, and lone surrogates."""
    return text if text.isprintable() else _CONTROL.sub("", text)


def _first_marks(run: re.Match[str]) -> str:
    rest = (each for each in run[0][_MOST_MARKS:] if unicodedata.category(each)[0] != "M")
    return run[0][:_MOST_MARKS] + "".join(rest)


def _without_markup(text: str) -> str:
    text = _INVISIBLE.sub("", _CDATA.sub(r"\1", text))
    if "</p>" in text:
        # Where tags mark the paragraphs, newlines only wrap the source.
        text = text.replace("\r", " ").replace("\n", " ")
    return _TAG.sub(_tag_replacement, text)


def _tag_replacement(tag: re.Match[str]) -> str:
    closing, name, attributes = tag[1], tag[2].lower(), (tag[3] or "").strip(" \t\r\n/")
    if name in _ELEMENTS:
        is_markup = not attributes or "=" in attributes
    else:
        is_markup = bool(closing) or '="' in attributes
    if not is_markup:
        return tag[0]
    return "\n" if name in _BLOCKS else " " if name in _CELLS else ""


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, "&" + name)
