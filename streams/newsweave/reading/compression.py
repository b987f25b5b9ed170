"""Unpacks a file by its first bytes, and stops a compression bomb."""

import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, cast

from newsweave.errors import InputError
from newsweave.reading.limits import HARMLESS_BYTES, MAX_EXPANSION

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CHUNK_BYTES = 1 << 16
# Small reads keep the count of packed bytes close to what the decompressor has really used.
_PACKED_READ_BYTES = 1 << 13
_MAGIC_BYTES = 10
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
_BOMB = (
    f"the file expands more than {MAX_EXPANSION} times, as a compression bomb does; "
    "if it is real, unpack it first"
)
_WORKBOOK = "this is a workbook or document; save it as CSV UTF-8"
_WORKBOOK_MEMBERS = frozenset({"[Content_Types].xml", "mimetype", "Index/Document.iwa"})
# Read as text, each of these would give records of nonsense, or blame the encoding.
_NOT_TEXT = {
    re.compile(rb"\xd0\xcf\x11\xe0|%PDF-\d"): _WORKBOOK,
    re.compile(rb"\{\\rtf"): "this is rich text; save it as plain text",
    re.compile(rb"PAR1\x15"): "this is Parquet; save it as CSV or JSON Lines",
    re.compile(rb".{257}ustar(?:\0|  \0)", re.DOTALL): "this is a tar archive; unpack it first",
}


class Metered(io.RawIOBase):
    """A file or pipe that reports the bytes read from it."""

    def __init__(self, file: io.BufferedIOBase, on_bytes: Callable[[int], None]) -> None:
        self.file = file
        self.count = 0
        self._on_bytes = on_bytes
        self.magic = self._unread = file.read(_MAGIC_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        size = min(len(view), _PACKED_READ_BYTES)
        data, self._unread = self._unread[:size], self._unread[size:]
        if not data or (len(data) < size and self.file.seekable()):
            data += self.file.read1(size - len(data))
        view[: len(data)] = data
        self.add(len(data))
        return len(data)

    def add(self, size: int) -> None:
        self.count += size
        self._on_bytes(size)


def unpack(source: Metered) -> Iterator[tuple[str | None, Iterator[bytes]]]:
    """The file's content in chunks, or each member's with its name. Damage raises InputError."""
    if source.magic.startswith(b"PK\x03\x04"):
        yield from _zip_members(source)
    else:
        yield None, _guarded(_stream_chunks(source), source)


def _stream_chunks(source: Metered) -> Iterator[bytes]:
    packed = io.BufferedReader(source, _PACKED_READ_BYTES)
    stream: io.BufferedIOBase = packed
    damage: tuple[type[Exception], ...] = ()
    if source.magic.startswith(b"\x1f\x8b"):
        import gzip

        stream = gzip.GzipFile(fileobj=packed)
    elif _BZIP2.match(source.magic):
        import bz2

        stream = bz2.BZ2File(packed)
    elif source.magic.startswith(b"\xfd7zXZ\0"):
        stream = lzma.LZMAFile(packed)  # noqa: SIM115
    elif source.magic.startswith(b"\x28\xb5\x2f\xfd"):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        stream = zstd.ZstdFile(packed)
        damage = (zstd.ZstdError,)
    yield from _chunks(stream, damage)


def _zip_members(source: Metered) -> Iterator[tuple[str | None, Iterator[bytes]]]:
    import zipfile

    def member_chunks(member: zipfile.ZipInfo) -> Iterator[bytes]:
        source.add(member.compress_size)
        # zipfile unpacks the other methods with no bound on the output of one read.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("the zip member is not packed with deflate; unpack it first")
        try:
            stream = cast(io.BufferedIOBase, archive.open(member))
        except (zipfile.BadZipFile, RuntimeError, OSError, ValueError) as error:
            raise InputError(f"the zip member cannot be opened: {error}") from error
        yield from _chunks(stream, (zipfile.BadZipFile,))

    if not source.file.seekable():
        raise InputError("a zip archive cannot be read from a pipe; name the file instead")
    size = source.file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(cast(IO[bytes], source.file))
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InputError(f"the zip archive is damaged or cut off: {error}") from error
    with archive:
        if not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            raise InputError(_WORKBOOK)
        # zipfile never gives more of a member than its stated size.
        if _is_bomb(sum(member.file_size for member in archive.infolist()), size):
            raise InputError(_BOMB)
        for member in archive.infolist():
            base = member.filename.rpartition("/")[2]
            if base and not base.startswith("."):
                yield member.filename, member_chunks(member)
    source.add(max(0, size - source.count))


def _chunks(stream: io.BufferedIOBase, damage: tuple[type[Exception], ...]) -> Iterator[bytes]:
    failures: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error, lzma.LZMAError, *damage)
    try:
        with stream:
            # Unlike `read`, this hands over all that precedes the damage.
            chunk = stream.read1(CHUNK_BYTES)
            _check_kind(chunk)
            while chunk:
                yield chunk
                chunk = stream.read1(CHUNK_BYTES)
    except failures as error:
        raise InputError(f"the file is damaged or cut off: {error}") from error


def _check_kind(start: bytes) -> None:
    for magic, advice in _NOT_TEXT.items():
        if magic.match(start):
            raise InputError(advice)


def _guarded(chunks: Iterator[bytes], source: Metered) -> Iterator[bytes]:
    """Holds output back while it looks like a bomb, so that no time goes into parsing one."""
    held: list[bytes] = []
    total = 0
    try:
        for chunk in chunks:
            held.append(chunk)
            total += len(chunk)
            if _is_bomb(total, source.count):
                held.clear()
                raise InputError(_BOMB)
            # The latest read may be barely touched, so it does not count towards the allowance.
            if total <= max(CHUNK_BYTES, (source.count - _PACKED_READ_BYTES) * MAX_EXPANSION):
                yield from held
                held.clear()
    except InputError:
        yield from held
        raise
    yield from held


def _is_bomb(unpacked: int, packed: int) -> bool:
    return unpacked > max(HARMLESS_BYTES, packed * MAX_EXPANSION)
