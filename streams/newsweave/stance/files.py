"""Reads a table of outlet ratings."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from newsweave.errors import InputError, RecordError
from newsweave.reading.fields import bare_name
from newsweave.reading.items import an_object
from newsweave.reading.labels import label, stated_stance
from newsweave.reading.raw import Raw
from newsweave.reading.tables import Columns
from newsweave.stance.ratings import Rating, domain_of

MOST_RATINGS = 200_000

# Best first: of several columns in one table, the first with a value is taken.
_HEADINGS = {
    "name": """newssource sourcename outletname name outlet source newsoutlet publisher publication
        sitename media mediaoutlet organization organisation""",
    "domain": """domain domains domainname host hostname website site homepage sourceurl siteurl
        outleturl url link address""",
    "stance": """stance bias biasrating mediabias politicalbias allsidesbias allsidesrating leaning
        politicalleaning lean side rating label ratingnum biasscore score""",
}
_UNKNOWN = re.compile(r"mixed|all ?sides|unknown|(?:un|not (?:yet )?)rated|no rating|na|\?")
_DECORATION = re.compile(r"\s+bias$|^(?:extreme|hyper.partisan|strong)\s+|\s*\([^()]*\)$")
_LEANING = re.compile(r"^(?:skews|leaning|slightly) (\w+)$|^(\w+)[ _-]lean(?:ing)?$")
_SYNONYMS = {"least biased": 0, "middle": 0, "centrist": 0, "liberal": -2, "conservative": 2}
_NUMBER = re.compile(r"[-−+]?\d*[.,]?\d+")
_SEVERAL = re.compile(r"[\s,;|]+")


def _rate(headings: list[str]) -> tuple[int, bool]:
    bare = set(map(bare_name, headings))
    known = {field for field, aliases in _HEADINGS.items() if bare.intersection(aliases.split())}
    return len(known), "stance" in known and len(known) > 1


COLUMNS = Columns(_rate, "a `rating` column, and `name` or `domain`")


class Table(NamedTuple):
    ratings: list[Rating]
    rejects: list[tuple[dict[str, str | int], str]]
    """Each row's place, and why it could not be used."""


def read_ratings(rows: Iterable[Raw]) -> Table:
    """Raises InputError if no row can be used, or if the numbers are on another scale."""
    table = Table([], [])
    for raw in rows:
        try:
            table.ratings.extend(_ratings(an_object(raw.value)))
        except RecordError as error:
            table.rejects.append((raw.place, str(error)))
        if len(table.ratings) + len(table.rejects) > MOST_RATINGS:
            raise InputError(f"a table may have at most {MOST_RATINGS:,} ratings")
    if not table.ratings:
        why = table.rejects[0][1] if table.rejects else "the table has no rows"
        raise InputError(f"no rating could be read: {why}")
    return table


def _ratings(row: Mapping[str, object]) -> list[Rating]:
    cells = {bare_name(heading): cell for heading, cell in row.items()}
    if not _rate(list(row))[1]:
        raise RecordError(f"a rating needs {COLUMNS.needed}")
    name, address, rating = (_first(cells, aliases) for aliases in _HEADINGS.values())
    domains = [domain_of(each) for each in _SEVERAL.split(address or "") if each]
    if not all(domains):
        # A column such as `site` may hold names, or names and domains mixed.
        name, domains = name or address, []
    if name and not domains and (domain := domain_of(name)):
        domains = [domain]
    if not name and not domains:
        raise RecordError("the row has neither a name nor a domain")
    stance = _stance(rating) if rating else None
    return [Rating(name, domain, stance) for domain in domains or [None]]


def _first(cells: Mapping[str, object], aliases: str) -> str | None:
    return next(filter(None, (label(cells.get(alias)) for alias in aliases.split())), None)


def _stance(rating: str) -> int | None:
    words = _LEANING.sub(r"lean \1\2", _DECORATION.sub("", rating.casefold()))
    for stance in stated_stance(rating), stated_stance(words), _SYNONYMS.get(words):
        if stance is not None:
            return stance
    if _UNKNOWN.fullmatch(words):
        return None
    if _NUMBER.fullmatch(rating):
        # On a scale from 1 to 5, the rows that did fit would put the left on the right.
        raise InputError(
            f"the rating {rating} is on another scale: give words, or whole numbers "
            "from -2 (left) to 2 (right)"
        )
    raise RecordError(
        f"the rating {rating!r} is not left, lean left, center, lean right, right or mixed"
    )
