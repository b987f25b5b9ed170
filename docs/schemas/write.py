"""Writes the JSON Schemas in this folder. A test fails if they are out of date."""

import json
from pathlib import Path

from newsweave.schemas.published import RECORDS, json_schema

for name in RECORDS:
    text = json.dumps(json_schema(name), indent=2, ensure_ascii=False)
    Path(__file__).with_name(f"{name}.json").write_text(f"{text}\n", "utf-8")
