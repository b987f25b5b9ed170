"""The backup file: a ZIP archive, whose manifest lists its members and whose CRCs show damage."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

import orjson
from pydantic import BaseModel, Field

from newsweave.errors import InputError
from newsweave.store.schema import REVISION

FORMAT = 1
BLOCK_BYTES = 1 << 20
_MANIFEST = "manifest.json"
_MOST_MANIFEST_BYTES = 10_000_000
# What zipfile raises for a changed byte depends on the field that it was in.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError, OSError)


class Manifest(BaseModel):
    format: int = FORMAT
    database: Literal["SQLite", "PostgreSQL"]
    revision: str = Field(pattern=r"^\d{4}$")
    taken: str
    members: list[str] = []
    columns: dict[str, list[str]] = {}
    """Of each PostgreSQL table, in the order of its member's fields."""
    sequences: dict[str, int] = {}


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def member(self, name: str) -> IO[bytes]:
        return self._archive.open(name, "w", force_zip64=True)

    def add(self, name: str, path: Path) -> None:
        with path.open("rb") as source, self.member(name) as member:
            shutil.copyfileobj(source, member, BLOCK_BYTES)

    def finish(self, manifest: Manifest) -> None:
        manifest.members = self._archive.namelist()
        self._archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    # Most of a store is vectors, which higher levels only spend time on.
    with (
        private_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        yield Writer(archive)


def may_replace(path: Path) -> bool:
    """An earlier backup, or an empty file such as `mktemp` makes."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "revision" in _described(archive)
    except _DAMAGE:
        return not path.stat().st_size


@contextmanager
def verified(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Every byte has been checked by the time it is handed over."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _manifest(archive, path)
            if sorted(archive.namelist()) != sorted([*manifest.members, _MANIFEST]):
                raise ValueError
            if archive.testzip():
                raise ValueError
        except _DAMAGE:
            raise damaged(path) from None
        yield archive, manifest


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, cut short, or not a Newsweave backup")


def _described(archive: zipfile.ZipFile) -> dict[str, object]:
    with archive.open(_MANIFEST) as member:
        described = orjson.loads(member.read(_MOST_MANIFEST_BYTES))
    return described if isinstance(described, dict) else {}


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    described = _described(archive)
    # A later format may have any other fields.
    if described["format"] == FORMAT:
        manifest = Manifest.model_validate(described)
        if manifest.revision <= REVISION:
            return manifest
    raise InputError(f"{path} is the backup of a newer Newsweave. Upgrade.")


def extract(archive: zipfile.ZipFile, name: str, path: Path) -> None:
    with archive.open(name) as member, private_file(path) as file:
        shutil.copyfileobj(member, file, BLOCK_BYTES)


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file that only its owner can read, and that is on the disk afterwards."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def move(draft: Path, path: Path) -> None:
    """After a power cut, `path` is as it was, or is the whole draft."""
    draft.replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
