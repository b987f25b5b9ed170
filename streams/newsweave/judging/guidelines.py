"""Reads a guideline, or has a language model write one. A file that is there is never changed."""

from collections.abc import Sequence
from pathlib import Path

from newsweave.errors import InputError, PoolError, RecordError
from newsweave.outputs import check_writable
from newsweave.reading.files import read_lines
from newsweave.reading.items import Reading
from newsweave.reading.raw import check_text
from newsweave.reading.text import without_controls
from newsweave_models.language.chat import Chat
from newsweave_models.relevance.asking import GUIDELINE_EXAMPLES, guideline_request
from newsweave_models.relevance.pairs import Example

MOST_CHARACTERS = 50_000
_LEAST_WRITTEN = 20
"""A reply of fewer characters is a label, or a refusal."""
_FEWEST_EXAMPLES = 10


def read_guideline(path: Path, reading: Reading) -> str:
    text = ""
    for _, line in read_lines(path, reading):
        if len(text := f"{text}\n{line}") > MOST_CHARACTERS:
            raise InputError(f"the guideline {path} has over {MOST_CHARACTERS:,} characters")
    try:
        check_text(text)
    except RecordError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not text.strip():
        raise InputError(f"the guideline {path} is empty. Write it, or delete the file.")
    return text.strip()


def write_guideline(path: Path, chat: Chat, examples: Sequence[Example], top: int) -> int:
    """Says how many examples it is from, or 0 if the model wrote nothing that could be one."""
    check_writable(path, ())
    shown = examples[:GUIDELINE_EXAMPLES]
    while True:
        [reply] = chat.ask([guideline_request(shown, top)])
        if reply is None:
            raise PoolError("no server wrote the guideline, or the budget is spent")
        if reply.text or len(shown) < 2 * _FEWEST_EXAMPLES:
            break
        # A server refuses a prompt that is longer than its model's context.
        shown = shown[: len(shown) // 2]
    if len(text := without_controls(reply.text).strip()) < _LEAST_WRITTEN:
        return 0
    with path.open("x", encoding="utf-8") as file:
        file.write(f"{text}\n")
    return len(shown)
