"""Works out all that can be known of an item without looking at any other."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from newsweave.keys import key
from newsweave.linking.nodes import Arrival
from newsweave.linking.reprints import marks
from newsweave.records import Item
from newsweave_models.informativeness import Informativeness
from newsweave_models.linking.profiler import LEAD_CHARACTERS, Profiler, Text
from newsweave_models.linking.profiles import Profile

Enrich = Callable[[Sequence[Item]], list[Arrival]]


class Ready(NamedTuple):
    """What another process has worked out for an item."""

    substance: float
    profile: bytes
    marks: list[int] | None = None
    searched: tuple[str, str] | None = None


class Enricher:
    def __init__(self, profiler: Profiler, informativeness: Informativeness) -> None:
        self._profiler = profiler
        self._informativeness = informativeness
        # The profiler remembers words, and a worker's stages share it.
        self._turn = threading.Lock()
        self.is_static = profiler.is_static
        self.signature = profiler.signature
        self.has_signature = profiler.has_signature
        self.dimensions = len(profiler.signature)

    def __call__(self, items: Sequence[Item]) -> list[Arrival]:
        if not items:
            return []
        texts = [text_of(item) for item in items]
        with self._turn:
            profiled = self._profiler.read(texts)
        substance = self._informativeness(texts, profiled)
        for profile, amount in zip(profiled.profiles, substance, strict=True):
            if not amount:
                profile.tally = profile.tally._replace(chatter=1)
        return list(map(arrival, items, profiled.profiles, substance))

    def reusing(self, done: Iterable[tuple[Item, Ready]]) -> Enrich:
        # By identity: an item that the pipeline has changed, as by dating an edit, is not found.
        ready = {id(item): its for item, its in done}

        def enrich(items: Sequence[Item]) -> list[Arrival]:
            others = iter(self([item for item in items if id(item) not in ready]))
            return [
                arrival(item, Profile.unpack(its.profile), its.substance, its.marks, its.searched)
                if (its := ready.get(id(item)))
                else next(others)
                for item in items
            ]

        return enrich


def text_of(item: Item) -> Text:
    post = item.kind == "post"
    # A post's address names its author, not its subject.
    url = None if post else item.url
    lead = item.text[:LEAD_CHARACTERS]
    return Text(key(item.id), item.title[:LEAD_CHARACTERS], lead, url, item.published, post)


def arrival(
    item: Item,
    profile: Profile,
    substance: float,
    its_marks: list[int] | None = None,
    searched: tuple[str, str] | None = None,
) -> Arrival:
    return Arrival(
        item.id,
        profile,
        item=item,
        title=item.title[:LEAD_CHARACTERS],
        lead=item.text[:LEAD_CHARACTERS],
        time=item.published,
        post=item.kind == "post",
        outlet=_outlet(item),
        substance=substance,
        repost_of=item.repost_of,
        marks=marks(item) if its_marks is None else its_marks,
        searched=searched,
    )


def _outlet(item: Item) -> str:
    """Who is speaking. An item that does not say counts as a voice of its own."""
    if item.source:
        return item.source.casefold()
    if item.page and item.kind == "article":
        return item.page.partition("/")[0].partition("?")[0]
    return f"item {item.id}"
