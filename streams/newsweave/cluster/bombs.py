"""Keeps a producer's compressed batches from filling a worker's memory.

aiokafka unpacks each batch whole, and has no limit to set. So a fetch is measured before it does.
"""

import mmap
import struct
from collections.abc import Iterator
from typing import NamedTuple

import cramjam
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from newsweave.cluster.messages import BOMB_HEADER
from newsweave.reading.limits import HARMLESS_BYTES

# The start of a batch in Kafka's message format 2, the only one that brokers still write.
_HEAD = struct.Struct(">qi4xb4xhi8xqqh8x")
_UNCOUNTED_BYTES = 12
_CODEC, _TRANSACTIONAL = 0x07, 0x10
_UNPACK = {
    1: cramjam.gzip.decompress_into,
    3: cramjam.lz4.decompress_into,
    4: cramjam.zstd.decompress_into,
}
_SNAPPY, _SNAPPY_EXPANSION = 2, 22
"""Its format allows no more."""


class _Head(NamedTuple):
    offset: int
    length: int
    magic: int
    attributes: int
    last: int
    timestamp: int
    producer: int
    epoch: int


def defused(fetched: bytes) -> bytes:
    """One partition's batches, with a marked message in the place of any that is too large.

    They stop once they hold enough, and the rest are fetched again.
    """
    return b"".join(_batches(memoryview(fetched)))


def _batches(rest: memoryview) -> Iterator[bytes | memoryview]:
    total = 0
    while len(rest) >= _HEAD.size and total < HARMLESS_BYTES // 4:
        head = _Head(*_HEAD.unpack_from(rest))
        end = _UNCOUNTED_BYTES + head.length
        if head.magic != 2 or not _HEAD.size <= end <= len(rest):
            break
        size = _unpacked_size(head.attributes & _CODEC, rest[_HEAD.size : end])
        yield _stand_in(head) if size is None else rest[:end]
        total, rest = total + (size or HARMLESS_BYTES), rest[end:]
    if not total:
        yield rest


def _unpacked_size(codec: int, packed: memoryview) -> int | None:
    if codec not in _UNPACK:
        # Never 0, which a batch that compaction has emptied would have.
        return 1 + len(packed) * (_SNAPPY_EXPANSION if codec == _SNAPPY else 1)
    # Pages that are never written take no memory.
    with mmap.mmap(-1, HARMLESS_BYTES) as room:
        try:
            return 1 + _UNPACK[codec](packed, room) if packed else 1
        except cramjam.DecompressionError:
            return None


def _stand_in(head: _Head) -> bytes:
    """It has the batch's last offset, and is dropped with it if its transaction was aborted."""
    transactional = bool(head.attributes & _TRANSACTIONAL)
    batch = DefaultRecordBatchBuilder(2, 0, transactional, head.producer, head.epoch, 0, 1000)
    batch.append(head.last, head.timestamp, None, None, [(BOMB_HEADER, b"")])
    return struct.pack(">q", head.offset) + bytes(batch.build()[8:])
