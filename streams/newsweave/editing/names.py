"""Checks a headline that an editor gives."""

import unicodedata

from newsweave.errors import InputError

LONGEST_NAME = 300
_BLANKS = " \u115f\u1160\u2800\u3164\uffa0"
"""Hangul's fillers count as letters, and the empty Braille cell as a symbol."""


def checked(name: str) -> str:
    """On one line. It is plain text: markup in it is shown as it was typed."""
    name = " ".join(name.split())
    kinds = set(map(unicodedata.category, name))
    if kinds & {"Cc", "Cs"} or {"\ufffe", "\uffff"} & set(name):
        raise InputError("a headline cannot have control characters")
    if all(one in _BLANKS or unicodedata.category(one) in ("Cf", "Mn") for one in name):
        raise InputError("a headline cannot be empty")
    if len(name) > LONGEST_NAME:
        raise InputError(f"a headline has at most {LONGEST_NAME} characters, not {len(name):,}")
    return name
