"""The published shapes of records and replies, from which OpenAPI and JSON Schemas are made."""
