"""Writes months of news, by repeating the public streams with other times, ids and names.

python benchmarks/months.py DATA COUNT > items.jsonl
"""

import argparse
import json
import lzma
import random
import re
import string
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import count, islice
from pathlib import Path

from newsweave.records import timestamp
from newsweave_models.text.vocabulary import Channel, vocabulary

DAY = 86_400
START = 1_704_067_200
"""The first of January 2024."""
ROUND_ITEMS = 50_000
"""About nine days of the mix."""

_FIRST_DAYS = {
    "headlines-dev": 0,
    "headlines-train": 4,
    "crisis-tweets-dev": 0,
    "live-tweets-dev": 0,
    "three-sides-dev": 0,
}
_DAYS = 14
"""The headlines fill this many. The longer sets are folded onto them."""
_WORDS = re.compile(r"https?://\S+|&\w+;|[A-Za-z]{4,}")
_VOWELS = "aeiou"
_CONSONANTS = "".join(sorted(set(string.ascii_lowercase) - set(_VOWELS)))


def mix(data: Path) -> list[dict]:
    """Headlines, posts and articles in one fortnight, in order. Times are seconds into it."""
    items = []
    for name, first_day in _FIRST_DAYS.items():
        with lzma.open(data / "stories" / name / "items.jsonl.xz") as file:
            its = list(map(json.loads, file))
        times = [int(datetime.fromisoformat(item["published"]).timestamp()) for item in its]
        origin = (min(times) // DAY - first_day) * DAY
        for item, time in zip(its, times, strict=True):
            items.append(item | {"published": (time - origin) % (_DAYS * DAY)})
    return sorted(items, key=lambda item: (item["published"], item["id"]))


def renamer(seed: int) -> Callable[[str], str]:
    """Respells names. Places and ordinary words stay, so subjects come round again."""
    chance, known = random.Random(seed), vocabulary()
    old = _VOWELS + _CONSONANTS
    new = "".join(chance.sample(_VOWELS, 5) + chance.sample(_CONSONANTS, 21))
    letters = str.maketrans(old + old.upper(), new + new.upper())

    @cache
    def respell(word: str) -> str:
        plain = word.lower()
        named = word.isalpha() and known.channel(plain) == Channel.NAME
        return (
            word[0] + word[1:].translate(letters) if named and plain not in known.places else word
        )

    return lambda text: _WORDS.sub(lambda match: respell(match[0]), text)


def rounds(data: Path, size: int = ROUND_ITEMS) -> Iterator[Iterator[dict]]:
    """Each is the first `size` items of the mix, and starts where the last one ended."""
    items = mix(data)[:size]
    if len(items) < size:
        raise SystemExit(f"a round can have at most {len(items)} items")
    period = items[-1]["published"] + 1

    def again(number: int) -> Iterator[dict]:
        rename = renamer(number)
        for item in items:
            new = item | {name: rename(item[name]) for name in ("title", "text") if name in item}
            if "url" in item:
                scheme, _, address = item["url"].partition("//")
                host, _, path = address.partition("/")
                new["url"] = f"{scheme}//{host}/{number}/{rename(path)}"
            published = timestamp(START + number * period + item["published"])
            yield new | {"id": f"{number}-{item['id']}", "published": published}

    return map(again, count())


def stream(data: Path, items: int, size: int = ROUND_ITEMS) -> Iterator[dict]:
    """A shorter stream is the start of a longer one."""
    return islice((item for each in rounds(data, size) for item in each), items)


def write(items: Iterable[dict], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(item) + "\n" for item in items)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has stories/")
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    sys.stdout.writelines(json.dumps(item) + "\n" for item in stream(options.data, options.count))


if __name__ == "__main__":
    main()
