"""Reads files of any supported format into items, deletions and rejects."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import cast

from newsweave.errors import InputError, RecordError
from newsweave.reading.compression import Metered, unpack
from newsweave.reading.formats import decoded, read_content
from newsweave.reading.forms import ITEMS, Form, R
from newsweave.reading.items import Reading
from newsweave.reading.raw import Raw, numbered_lines, storable
from newsweave.reading.tables import Columns
from newsweave.records import Record, Reject

STANDARD_INPUT = Path("-")


def read_files(
    paths: Sequence[Path], reading: Reading, on_bytes: Callable[[int], None]
) -> Iterator[Record]:
    return read_files_as(ITEMS, paths, reading, on_bytes)


def read_files_as(
    form: Form[R], paths: Sequence[Path], reading: Reading, on_bytes: Callable[[int], None]
) -> Iterator[R | Reject]:
    """Every record of the files. `on_bytes` is told of each further stretch read from disk.

    A file that is missing or unreadable raises InputError at once. Later trouble is a Reject.
    """
    check_encoding(reading.encoding)
    for path in paths:
        # Opening a named pipe only to close it would end its writer.
        with suppress(OSError):
            if path.is_fifo():
                continue
        with open_file(path):
            pass
    return (record for path in paths for record in _read_file(form, path, reading, on_bytes))


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {name} is not a known text encoding") from None


def read_rows(path: Path, reading: Reading, columns: Columns) -> Iterator[Raw]:
    """The records of a file that holds something other than items, in any of the same formats."""
    with open_file(path) as file:
        yield from stream_rows(file, str(path), reading, columns)


def stream_rows(
    file: io.BufferedIOBase, name: str, reading: Reading, columns: Columns
) -> Iterator[Raw]:
    for member, chunks in unpack(Metered(file, lambda _: None)):
        yield from _until_damage(chunks, reading, member or name, columns)


def read_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """The numbered lines of a file, which may be compressed. Damage raises InputError."""
    check_encoding(reading.encoding)
    with open_file(path) as file:
        try:
            for _, chunks in unpack(Metered(file, lambda _: None)):
                yield from numbered_lines(decoded(chunks, reading.encoding))
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from error


def open_file(path: Path) -> AbstractContextManager[io.BufferedIOBase]:
    if path == STANDARD_INPUT:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _read_file(
    form: Form[R], path: Path, reading: Reading, on_bytes: Callable[[int], None]
) -> Iterator[R | Reject]:
    with open_file(path) as file:
        yield from read_stream(form, file, "file", storable(str(path)), reading, on_bytes)


def read_stream(
    form: Form[R],
    file: io.BufferedIOBase,
    kind: str,
    name: str,
    reading: Reading,
    on_bytes: Callable[[int], None] = lambda _: None,
) -> Iterator[R | Reject]:
    """The records of one file or body. The origin of its rejects starts with `{kind: name}`."""
    try:
        for member, chunks in unpack(Metered(file, on_bytes)):
            origin: dict[str, str | int] = {kind: name}
            if member:
                origin["member"] = storable(member)
            raws = _until_damage(chunks, reading, member or name, form.columns)
            yield from form.together(form.read(raws, reading, origin))
    except InputError as error:
        yield form.rejected(Raw({}, None, ""), {kind: name}, error)


def _until_damage(
    chunks: Iterator[bytes], reading: Reading, name: str, columns: Columns
) -> Iterator[Raw]:
    """The raw records, then one that says why the file broke off, placed just past the last."""
    place: dict[str, str | int] = {"line": 0}
    try:
        for raw in read_content(chunks, reading, name, columns):
            place = raw.place
            yield raw
    except InputError as error:
        unit, number = list(place.items())[-1]
        yield Raw({unit: int(number) + 1}, RecordError(str(error)), "")
