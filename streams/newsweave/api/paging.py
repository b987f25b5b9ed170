"""Lists come a page at a time. A cursor is the place in the list's order where a page ended."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import orjson
from fastapi import Query
from pydantic import Field, TypeAdapter

from newsweave.api.context import PRINTABLE
from newsweave.errors import InputError
from newsweave.store.lists import Place

T = TypeVar("T")
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str | None, Query(max_length=4096, description="The last page's `next`.")]

_PLACE: TypeAdapter[Any] = TypeAdapter(
    tuple[Annotated[float, Field(gt=-1e15, lt=1e15)], Annotated[str, Field(pattern=PRINTABLE)]]
)


def page(
    read: Callable[[int, Place | None], Sequence[tuple[Place, T]]],
    limit: int,
    cursor: str | None,
) -> tuple[list[T], str | None]:
    try:
        after = _PLACE.validate_json(urlsafe_b64decode(f"{cursor}==")) if cursor else None
    except ValueError:
        raise InputError("the cursor is not one that this server gave") from None
    rows = read(limit + 1, after)
    end = urlsafe_b64encode(orjson.dumps(rows[limit - 1][0])) if len(rows) > limit else None
    return [view for _, view in rows[:limit]], end.decode().rstrip("=") if end else None
