"""What a large watchlist and outlet ratings add to `ingest`."""

import random
import re
from collections import Counter

from timing.bench import Bench, Store
from timing.tables import duration, table

TERMS = 5000
COMMON = 0.002
"""A name in more than this share of the items is an ordinary word in a capitalised headline."""

_NAME = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})?")


def _terms(texts: list[str]) -> list[str]:
    """Names from the items themselves, so that every term has something to tag."""
    names = Counter(name for text in texts for name in set(_NAME.findall(text)))
    rare = sorted(name for name, times in names.items() if times <= max(1, COMMON * len(texts)))
    return random.Random(0).sample(rare, min(TERMS, len(rare)))


def overheads(bench: Bench) -> None:
    given, file = bench.input("headlines-dev"), bench.scratch / "terms.txt"
    terms = _terms([record["title"] for record in given.records])
    file.write_text("\n".join(terms), "utf-8")
    extras = {
        f"A watchlist of {len(terms):,} terms": ("watchlist", "add", "names", "--file", file),
        "Outlet ratings": ("outlets", "import", bench.options.data / "stance" / "outlets.csv"),
    }
    plain, filled = bench.ingested(given, bench.options.runs)
    with table(
        "overheads", "With", "`ingest`'s CPU time ÷ without", "Adding it afterwards"
    ) as rows:
        for at, (name, command) in enumerate(extras.items()):
            store = Store(bench.scratch / f"extra-{at}")
            store.run(*command)
            ratio = store.run("ingest", given.file).cpu / plain.cpu
            rows.append([name, f"{ratio:.2f}", duration(filled.run(*command).seconds)])
