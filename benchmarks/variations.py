"""Makes other kinds of stream out of a labelled one, so that the scorer cannot learn the set.

Left alone, it would learn that full articles come a few a day and headlines by the thousand.
"""

import random
import re
import string
from collections.abc import Callable, Sequence
from dataclasses import replace

from public import Dataset

from newsweave.records import Item
from newsweave_models.arrays import Floats
from newsweave_models.encoders.remembering import Remembering
from newsweave_models.text.vocabulary import vocabulary

DAY = 86_400

# Made-up languages: English, letter for letter, in other alphabets.
_ALPHABETS = [
    "абцдефгхижклмнопщрстувшчыз",
    "աբգդեզէըթժիլխծկհձղճմյնշոչպ",
    "აბგდევზთიკლმნოპჟრსტუფქღყშჩ",
]
_TO = [str.maketrans(string.ascii_letters, letters * 2) for letters in _ALPHABETS]
_FROM = str.maketrans("".join(_ALPHABETS), string.ascii_lowercase * len(_ALPHABETS))


def _with(dataset: Dataset, change: Callable[[Item], Item | None]) -> Dataset:
    return replace(dataset, items=[item for item in map(change, dataset.items) if item])


def thinned(dataset: Dataset, share: float) -> Dataset:
    chance = random.Random(f"{dataset.name}{share}").random
    return _with(dataset, lambda item: item if chance() < share else None)


def overlaid(dataset: Dataset, days: float) -> Dataset:
    """Folds the stream onto its first days, so that unrelated items come close together.

    Each event moves as a whole. Events that fold to different layers keep their story label.
    """
    starts: dict[str | None, int] = {}
    for item in dataset.items:
        label = dataset.labels[item.id]
        starts.setdefault(label.story or label.event, item.published)
    origin, period = dataset.items[0].published, int(days * DAY)

    def fold(item: Item) -> Item:
        label = dataset.labels[item.id]
        layer = (starts[label.story or label.event] - origin) // period
        return replace(item, published=item.published - layer * period)

    return _with(dataset, fold)


def staggered(dataset: Dataset) -> Dataset:
    """Starts each story at another time within a few days."""

    def shift(item: Item) -> Item:
        delay = random.Random(dataset.labels[item.id].story).randrange(4 * DAY)
        return replace(item, published=item.published + delay)

    return _with(dataset, shift)


def relocated(dataset: Dataset) -> Dataset:
    """Moves every story to one of two countries, so that sharing a place is not proof."""
    places = vocabulary().places

    def move(item: Item) -> Item:
        country = random.Random(dataset.labels[item.id].story).choice(["Chile", "Nepal"])
        text = re.sub(r"\w+", lambda m: country if m[0].lower() in places else m[0], item.text)
        return replace(item, text=text)

    return _with(dataset, move)


def trimmed(dataset: Dataset) -> Dataset:
    """As feeds give them: some only a title, some a first line, and none a telling address."""
    chance = random.Random(0).random

    def trim(item: Item) -> Item:
        text = (
            ""
            if (draw := chance()) < 0.4
            else item.text.partition("\n")[0]
            if draw < 0.8
            else item.text
        )
        return replace(item, text=text, url=None, page=None)

    return _with(dataset, trim)


def as_posts(dataset: Dataset) -> Dataset:
    return _with(dataset, lambda item: replace(item, kind="post", title="", text=item.title))


def translated(dataset: Dataset, languages: int) -> Dataset:
    """A simulation of other languages. With more than one, some items stay in English."""
    choose = random.Random(languages).choice
    tables = _TO[:1] if languages == 1 else [*_TO[: languages - 1], {}]

    def translate(item: Item) -> Item:
        table = choose(tables)
        title, text = (
            re.sub(r"https?://\S+", "", each).translate(table) for each in (item.title, item.text)
        )
        return replace(item, title=title, text=text, url=None, page=None)

    return _with(dataset, translate)


class Polyglot(Remembering):
    """An encoder that understands the made-up languages."""

    def encode(self, texts: Sequence[str]) -> Floats:
        return super().encode([text.translate(_FROM) for text in texts])
