"""Where a desk's neural ranker and its category descriptions are kept."""

import hashlib
import re
from pathlib import Path

from newsweave.settings import Settings


def model_file(settings: Settings, desk: str) -> Path:
    return rankers_folder(settings) / f"{_stem(desk)}.safetensors"


def descriptions_file(settings: Settings, desk: str) -> Path:
    return rankers_folder(settings) / f"{_stem(desk)}.descriptions.json"


def rankers_folder(settings: Settings) -> Path:
    return settings.rankers or settings.data / "rankers"


def _stem(desk: str) -> str:
    """A desk may have any name, and some file systems ignore case."""
    if re.fullmatch(r"[a-z0-9_-]{1,64}", desk):
        return desk
    return f"desk.{hashlib.sha256(desk.encode()).hexdigest()[:16]}"
