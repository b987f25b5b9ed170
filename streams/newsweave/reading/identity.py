"""Ids and digests, which depend only on what the producer said."""

import re
from hashlib import blake2b

from newsweave.errors import RecordError
from newsweave.reading.limits import MAX_ID_BYTES, MAX_ID_CHARS
from newsweave.reading.text import one_line

# 96 bits: a collision among a trillion items has odds of one in 100,000.
_DIGEST_BYTES = 12
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d\.\d+[eE]\d+")
_WHOLE = re.compile(r"\d+\.0")
NO_VALUE = frozenset({"NA", "<NA>", "NULL", "\\N", "NaN", "nan", "#N/A"})
"""What R, pandas, databases and spreadsheets write in an empty cell."""
# A spreadsheet takes an id that starts with a minus for a formula, and saves the error.
_ABSENT = NO_VALUE | {"", "null", "None", "N/A", "n/a", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!"}


def digest(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts))
    return blake2b(joined.encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


def stated_id(value: object, field: str = "id") -> str | None:
    """The name as the producer wrote it, or None when there is none."""
    if value is None:
        return None
    if isinstance(value, str):
        text = value if value.isprintable() else one_line(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        text = str(value)
    else:
        raise RecordError(f"`{field}` must be a string or a number")
    text = text.strip()
    if not is_short_enough(text):
        raise RecordError(
            f"`{field}` is longer than the limit of {MAX_ID_CHARS} characters "
            f"or {MAX_ID_BYTES:,} bytes"
        )
    if text.endswith(".0") and _WHOLE.fullmatch(text):
        return text[:-2]
    return None if text in _ABSENT else text


def is_short_enough(id_: str) -> bool:
    return len(id_) <= MAX_ID_CHARS and len(id_.encode(errors="replace")) <= MAX_ID_BYTES


def is_rounded(id_: str) -> bool:
    """Whether a spreadsheet or a float made it into 4.43E+17, which many ids share."""
    return id_[0].isdigit() and _ROUNDED.fullmatch(id_) is not None
