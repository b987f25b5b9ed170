"""The records that have a JSON Schema of their own."""

from typing import Any

from pydantic import BaseModel

from newsweave.schemas.inputs import Click, Deletion, Item, SearchQuery
from newsweave.schemas.readers import Recommendation
from newsweave.schemas.receipts import DeadLetter
from newsweave.schemas.updates import Update

RECORDS: dict[str, type[BaseModel]] = {
    "item": Item,
    "deletion": Deletion,
    "click": Click,
    "query": SearchQuery,
    "update": Update,
    "recommendation": Recommendation,
    "dead-letter": DeadLetter,
}


def json_schema(record: str) -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | RECORDS[record].model_json_schema()
