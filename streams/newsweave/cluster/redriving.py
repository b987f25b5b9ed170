"""Sends dead letters through the workers again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from newsweave.cluster import producing, subscribing
from newsweave.cluster.messages import Message, read_dead_letter
from newsweave.cluster.topics import Topics, create_missing
from newsweave.errors import InputError, RecordError
from newsweave.reading.files import open_file
from newsweave.records import Reject
from newsweave.settings import Settings


def redrive(settings: Settings, file: Path | None) -> tuple[int, list[Reject]]:
    """The letters in a file, or else those on the topic that have not been sent again before.

    Returns how many were sent, and those that could not be.
    """
    topics, left, sent = create_missing(settings), list[Reject](), Counter[str]()

    def messages(letters: Iterable[tuple[Reject, bytes | None]]) -> Iterator[Message]:
        for reject, value in letters:
            if (topic := _topic(reject, value, topics)) and value:
                sent[topic] += 1
                yield Message(topic, None, value)
            else:
                left.append(reject)

    def send(letters: list[tuple[Reject, bytes | None]]) -> None:
        if producing.send(settings, messages(letters), topics.dead_letters):
            raise InputError("a record is larger than its topic's max.message.bytes")

    if file:
        send(list(_in_file(file)))
    else:
        group = topics.group("redrive")
        for page in subscribing.pages(
            settings, topics.dead_letters, group=group, from_now=False, to_end=True
        ):
            send([_or_unreadable(message.value, message.offset) for message in page])
    return sent.total(), left


def _topic(reject: Reject, value: bytes | None, topics: Topics) -> str | None:
    """A row of a table or a feed's entry means nothing outside its file."""
    if (topic := reject.origin.get("topic")) in topics.read_by["enrich"]:
        return str(topic)
    return topics.articles if not topic and (value or b"").lstrip().startswith(b"{") else None


def _or_unreadable(value: bytes | None, offset: int) -> tuple[Reject, bytes | None]:
    try:
        return read_dead_letter(value)
    except RecordError as error:
        return Reject({"offset": offset}, str(error), ""), None


def _in_file(path: Path) -> Iterator[tuple[Reject, bytes | None]]:
    with open_file(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield read_dead_letter(text.encode())
            except (RecordError, UnicodeError) as error:
                raise InputError(f"{path}, line {number}: {error}") from None
