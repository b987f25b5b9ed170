"""Cuts a stream of JSON into values without decoding them.

Streaming parsers such as ijson stop at the first bad value, hold a string of any size, and give
no line numbers. Finding the end of each value first lets one bad record be rejected alone.
"""

import re
from collections.abc import Iterator

from newsweave.reading.limits import MAX_RECORD_CHARS

_GAP = re.compile(r"[\s,:]*+")
_SCALAR = re.compile(r'[^\s,:"\[\]{}]*+')
# A string ends with its line at the latest, so a stray quote spoils one record only.
_STRING_BODY = r'(?:[^"\\\n]++|\\[\s\S])*+'
_IN_STRING = re.compile(_STRING_BODY)
_TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{_STRING_BODY}")*+')
_BRACKETS = re.compile(r"[\[{]++|[\]}]++")


class Cursor:
    """A position in a stream of text. It holds one chunk and at most one record."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.line = 1
        self._chunks = chunks
        self._buffer = ""
        self._at = 0
        self._taken: list[str] = []
        self._size = 0

    def peek(self) -> str:
        """Move to the next value or bracket and give its first character, or "" at the end."""
        self._begin()
        return self._run(_GAP)

    def step(self) -> None:
        """Move past the bracket that `peek` gave."""
        self._at += 1

    def take(self) -> str:
        """The text of the next value. One past the size limit is cut short, still past it."""
        first = self.peek()
        self._begin()
        if first == '"':
            self._string()
        elif first in ("[", "{"):
            self._container()
        elif first:
            self._advance(self._at + 1)
            self._run(_SCALAR)
        return "".join(self._taken)

    def _container(self) -> None:
        depth = 0
        while stop := self._run(_TO_BRACKET):
            if stop == '"':
                self._string()
                continue
            count = self._end(_BRACKETS) - self._at
            change = count if stop in "[{" else -min(count, depth)
            self._advance(self._at + abs(change))
            depth += change
            if depth == 0:
                return

    def _string(self) -> None:
        self._advance(self._at + 1)
        while (stop := self._run(_IN_STRING)) == "\\" and self._refill():
            pass  # The chunk ended in the middle of an escape.
        if stop:
            self._advance(self._at + 1)

    def _run(self, pattern: re.Pattern[str]) -> str:
        """Move past all that the pattern matches, across chunks, and give the next character."""
        while True:
            self._advance(self._end(pattern))
            if self._at < len(self._buffer):
                return self._buffer[self._at]
            if not self._refill():
                return ""

    def _end(self, pattern: re.Pattern[str]) -> int:
        match = pattern.match(self._buffer, self._at)
        return match.end() if match else self._at

    def _advance(self, end: int) -> None:
        passed = self._buffer[self._at : end]
        self._at = end
        self.line += passed.count("\n")
        if self._size <= MAX_RECORD_CHARS:
            self._taken.append(passed)
            self._size += len(passed)

    def _begin(self) -> None:
        self._taken, self._size = [], 0

    def _refill(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        return chunk is not None
