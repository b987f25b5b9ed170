"""The messages between enrich and link. Each holds many of one desk's records, with profiles.

A parcel is the length of a JSON header, the header, the encoder's signature, and the profiles.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic import NonNegativeInt, TypeAdapter

from newsweave.batching import characters
from newsweave.cluster.messages import written
from newsweave.errors import BrokerError, RecordError
from newsweave.linking.nodes import Arrival
from newsweave.reading.forms import Origin
from newsweave.records import Deletion, Item, Reject
from newsweave_models.arrays import Floats

FORMAT = 1
USUAL_BYTES = 900_000
"""Under Kafka's default limit, for a topic that was made by hand."""

_START = struct.Struct("<4sHI")
_MAGIC = b"nwvp"
_VALUES = {kind: attrgetter(*(field.name for field in fields(kind))) for kind in (Item, Deletion)}
_SHAPES: Any = [tuple[*(field.type for field in fields(kind))] for kind in _VALUES]  # type: ignore[misc]
_ROW: Any = tuple[_SHAPES[0] | _SHAPES[1], Origin, float, float, NonNegativeInt]
# A value of another type would fail the linker again as it wrote the record's dead letter.
_HEADER = TypeAdapter(tuple[NonNegativeInt, list[_ROW]])


class Enriched(NamedTuple):
    record: Item | Deletion
    origin: Origin
    sent: float
    """When its producer sent it."""
    substance: float = 0
    profile: bytes = b""
    """Empty for a deletion, and for an item that the linker must enrich itself."""

    def rejected(self, reason: object) -> Reject:
        return Reject(self.origin, str(reason), written(self.record).decode(), self.record.desk)


def packed(arrival: Arrival) -> tuple[float, bytes]:
    """The last two fields of `Enriched`."""
    return arrival.substance, arrival.profile.pack()


def cut(every: Sequence[Enriched]) -> Iterator[Sequence[Enriched]]:
    start = size = 0
    for at, each in enumerate(every):
        its = 2 * characters(each.record) + len(each.profile) + 400
        if size + its > USUAL_BYTES and at > start:
            yield every[start:at]
            start, size = at, 0
        size += its
    yield every[start:]


def pack(every: Sequence[Enriched], signature: Floats) -> bytes:
    rows = [
        (_VALUES[type(record)](record), origin, sent, substance, len(profile))
        for record, origin, sent, substance, profile in every
    ]
    header = orjson.dumps([len(signature), rows])
    start = _START.pack(_MAGIC, FORMAT, len(header))
    return b"".join((start, header, signature.tobytes(), *(each.profile for each in every)))


def unpack(parcel: bytes, is_ours: Callable[[Floats], bool]) -> tuple[list[Enriched], bool]:
    """Also says whether its encoder's signature `is_ours`. If not, its profiles are left out."""
    try:
        magic, format_, size = _START.unpack_from(parcel)
        if magic != _MAGIC:
            raise ValueError
        if format_ > FORMAT:
            raise BrokerError("the enrich workers are newer than this linker. Upgrade it.")
        at = _START.size + size
        dimensions, rows = _HEADER.validate_json(parcel[_START.size : at], strict=True)
        theirs = np.frombuffer(parcel, np.float32, dimensions, at)
        same = is_ours(theirs)
        at, every = at + theirs.nbytes, []
        for values, origin, sent, substance, length in rows:
            record = Deletion(*values) if len(values) == 2 else Item(*values)
            profile = parcel[at : (at := at + length)]
            every.append(Enriched(record, origin, sent, substance, profile if same else b""))
        if at != len(parcel):
            raise ValueError
    except (ValueError, OverflowError, struct.error):
        raise RecordError("only enrich workers may write to this topic") from None
    return every, same
