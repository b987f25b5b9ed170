"""A cursor says where to go on from, and what has been shown.

Scores shift and groups merge between two pages, so a position alone would let a result come twice.
"""

import struct
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass

from newsweave.errors import InputError
from newsweave.keys import key
from newsweave.search.entries import LAST_KEY

REMEMBERED = 1_000
"""Four bytes for each result keep an address under the 8 kB that proxies commonly allow."""

_HEAD = struct.Struct("<Iq")
_LONGEST = 2 * (_HEAD.size + 4 * REMEMBERED)


def mark(id_: str) -> int:
    return key(id_) & 0xFFFFFFFF


@dataclass(frozen=True, slots=True)
class Cursor:
    highest: int = LAST_KEY
    """Entries with higher keys are done with."""
    shown: tuple[int, ...] = ()

    def write(self, search: str) -> str:
        marks = struct.pack(f"<{len(self.shown)}I", *self.shown)
        check = zlib.crc32(marks, mark(f"{search} {self.highest}"))
        return urlsafe_b64encode(_HEAD.pack(check, self.highest) + marks).decode().rstrip("=")


def read(text: str | None, search: str) -> Cursor:
    if not text:
        return Cursor()
    with suppress(ValueError, struct.error):
        packed = urlsafe_b64decode(text[:_LONGEST] + "==")
        shown = tuple(each for (each,) in struct.iter_unpack("<I", packed[_HEAD.size :]))
        cursor = Cursor(_HEAD.unpack_from(packed)[1], shown[:REMEMBERED])
        if cursor.write(search) == text:
            return cursor
    raise InputError(
        "the cursor is damaged or belongs to another search; "
        "repeat the query and filters of the page that gave it"
    )
