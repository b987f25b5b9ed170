"""The HTTP interface. It reads the store, and hands what is published to whatever runs it."""
