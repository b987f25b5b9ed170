"""Files that a command writes."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from newsweave.errors import InputError


def check_writable(path: Path, inputs: Iterable[Path], option: str = "--model") -> None:
    """Better known before hours of training than after them."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Name a file.")
    for each in inputs:
        both = path.exists() and each.exists()
        if path.samefile(each) if both else path.resolve() == each.resolve():
            raise InputError(f"{option} would write over {path}, which is to be read")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


def replace(path: Path, content: bytes) -> None:
    """A server that reads the file meanwhile sees all of the old one, or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)
