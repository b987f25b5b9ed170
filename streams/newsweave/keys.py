"""Numbers and ids derived from the input, so that the same input always gives the same ones."""

from hashlib import blake2b


def key(*parts: object) -> int:
    """A 60-bit hash, which fits a database integer and a Qdrant point id."""
    data = "\x1f".join(map(str, parts)).encode()
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 4


def group_id(level: str, *parts: object) -> str:
    """An event's id is `e` and 15 hexadecimal digits. A story's begins with `s`."""
    return f"{level[0]}{key(level, *parts):015x}"
