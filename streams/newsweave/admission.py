"""Decides which records are news to the store: new items, edits and deletions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newsweave.records import Deletion, Item


class Version(NamedTuple):
    digest: str
    published: int
    updated: int | None


@dataclass(slots=True)
class Known:
    """What the store has under the ids of some records, and of the posts that they retweet."""

    current: dict[str, Version]
    old: set[tuple[str, str]]
    deleted: set[str]


@dataclass(slots=True)
class Admitted:
    items: dict[str, Item] = field(default_factory=dict)
    """The version to store for each new or edited id."""
    deleted: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    """The stored ids that are edited or deleted."""
    retired: list[tuple[str, str]] = field(default_factory=list)
    """Versions to be ignored if they come again."""
    new: int = 0
    edited: int = 0
    repeated: int = 0


def admit(
    records: Sequence[Item | Deletion], known: Known, retweets_of: Callable[[set[str]], set[str]]
) -> Admitted:
    """`retweets_of` gives the ids of the stored items that repeat some posts."""
    admitted, stored = Admitted(), set(known.current)
    for record in records:
        id_ = record.id
        if id_ in known.deleted:
            admitted.repeated += 1
        elif isinstance(record, Deletion):
            _delete(id_, known, admitted)
        elif (current := known.current.get(id_)) is None:
            admitted.new += 1
            _take(record, known, admitted)
        elif record.version == current.digest or (id_, record.version) in known.old:
            admitted.repeated += 1
        elif _is_older(record, current):
            admitted.repeated += 1
            _retire(id_, record.version, known, admitted)
        else:
            admitted.edited += 1
            _retire(id_, current.digest, known, admitted)
            edit = record if record.dated else replace(record, published=current.published)
            _take(edit, known, admitted)

    # A retweet has the words of its post, so it is deleted with it, whichever came first.
    arriving: defaultdict[str | None, set[str]] = defaultdict(set)
    for item in admitted.items.values():
        arriving[item.repost_of].add(item.id)
    posts = set(known.deleted)
    while posts:
        earlier = retweets_of(posts) - admitted.items.keys()
        stored |= earlier
        posts = earlier.union(*(arriving[post] for post in posts)) - known.deleted
        for id_ in posts:
            _delete(id_, known, admitted)

    admitted.replaced = stored & (admitted.items.keys() | admitted.deleted)
    admitted.retired = [old for old in admitted.retired if old[0] not in known.deleted]
    return admitted


def _delete(id_: str, known: Known, admitted: Admitted) -> None:
    known.deleted.add(id_)
    admitted.deleted.add(id_)
    admitted.items.pop(id_, None)


def _is_older(item: Item, current: Version) -> bool:
    stated = item.updated or (item.published if item.dated else None)
    return current.updated is not None and stated is not None and stated < current.updated


def _take(item: Item, known: Known, admitted: Admitted) -> None:
    known.current[item.id] = Version(item.version, item.published, item.updated)
    admitted.items[item.id] = item


def _retire(id_: str, digest: str, known: Known, admitted: Admitted) -> None:
    known.old.add((id_, digest))
    admitted.retired.append((id_, digest))
