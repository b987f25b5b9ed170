"""The tools that Newsweave is compared with. They may run in an environment of their own."""

from pathlib import Path

CHOSEN = Path(__file__).with_name("chosen.json")
"""Each peer's parameters for each kind of text, as `tuning` wrote them."""
