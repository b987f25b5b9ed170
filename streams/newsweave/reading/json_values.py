"""Decodes one JSON value within the limits, and finds the records in it."""

import json
from collections.abc import Iterator

from newsweave.errors import RecordError
from newsweave.reading.fields import field_names, has_content
from newsweave.reading.limits import MAX_DEPTH, TOO_DEEP
from newsweave.reading.raw import check_text
from newsweave.reading.tweets import page_posts

# The keys under which news and social APIs put their list of records.
WRAPPERS = frozenset(
    {"articles", "items", "statuses", "data", "results", "posts", "tweets", "entries", "records"}
    | {"news", "docs", "documents", "stories", "rows", "response"}
)

# orjson would turn an id above 2^64 into a float, and refuse a tweet cut off in the middle of an
# emoji. Fractions stay as written, so that an id such as 1.10 keeps its digits.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_constant=lambda _: None)


def decode_json(text: str) -> object:
    """Decode one value with its numbers intact, or raise RecordError."""
    check_text(text)
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise RecordError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        raise RecordError(f"not valid JSON: {problem} at character {error.pos + 1}") from None
    except ValueError:
        raise RecordError("not valid JSON: a number has thousands of digits") from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    if text.endswith(("}}", "\n}")) and _is_data_frame(value):
        raise RecordError('this is a whole data frame; write it with to_json(orient="records")')
    return value


def unwrap(value: object) -> Iterator[object] | None:
    """The records in a list or an API's page, or None when the value stands for itself."""
    if isinstance(value, list):
        return iter(value) if any(isinstance(each, dict) for each in value) else None
    if not isinstance(value, dict) or WRAPPERS.isdisjoint(map(str.lower, value)):
        return None
    if "clicked" in value:
        return None
    names = field_names(value)
    titled = has_content(value)
    if titled and not names.isdisjoint(("id", "published")):
        return None
    for key, inner in value.items():
        if key.lower() not in WRAPPERS:
            continue
        if isinstance(inner, dict) and not titled and (found := unwrap(inner)) is not None:
            return found
        if isinstance(inner, list):
            if "includes" in value:
                return page_posts(inner, value["includes"])
            if not titled or any(isinstance(each, dict) and has_content(each) for each in inner):
                return iter(inner)
    return None


def _is_data_frame(value: object) -> bool:
    """As pandas writes one by columns, which is its default, or by index."""
    if not isinstance(value, dict) or set(map(type, value.values())) != {dict}:
        return False
    return "0" in value or all("0" in each for each in value.values())


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return
        level = [
            child
            for each in containers
            for child in (each.values() if isinstance(each, dict) else each)
        ]
    raise RecordError(TOO_DEEP)
