from collections.abc import Callable
from pathlib import Path

import pytest

from newsweave.reading.files import read_files
from newsweave.reading.items import Reading
from newsweave.records import Record


@pytest.fixture
def read(tmp_path: Path) -> Callable[..., list[Record]]:
    """Reads content from a file whose name says nothing of its format."""

    def read(content: str | bytes, **options) -> list[Record]:
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_files([path], Reading(**options), lambda _: None))

    return read
