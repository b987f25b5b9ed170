"""The names that producers give to an item's fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

# Best first: of several present in one record, the first with a value is taken.
_ALIASES = {
    "id": "idstr tweetid statusid postid articleid itemid newsid docid guid uuid",
    "kind": "type",
    "title": "headline articletitle newstitle head",
    "text": """fulltext body bodytext articlebody articletext content contenttext contenthtml
        maintext selftext tweettext tweet message article description summary abstract snippet""",
    "url": "link weburl articleurl canonicalurl permalink href",
    "source": "sourcename publisher outlet publication sitename site screenname username",
    "published": """publishedat publisheddate publishedtime publishedon datepublished publishdate
        publishtime publicationdate webpublicationdate pubdate createdat createdutc created
        postedat datetime timestamp seendate date time""",
    "updated": "updatedat dateupdated modified modifiedat datemodified lastmodified lastupdated",
    "language": "lang",
    "category": "section sectionname topic",
    "subcategory": "subsection",
    "stance": "bias leaning",
    "desk": "",
    "repost_of": "",
}
_LONGEST_NAME = 500
_DECORATION = re.compile(r"\([^()]*\)|[\W_]")
_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d")


def bare_name(name: object) -> str:
    """A key or column heading without its case, punctuation and remarks in brackets."""
    start = str(name)[:_LONGEST_NAME]
    return _DECORATION.sub("", unicodedata.normalize("NFKC", start).lower())


class Names:
    """Those of one kind of record."""

    def __init__(self, aliases: Mapping[str, str], time: str) -> None:
        """`time` is the field that may come as a date and a time of day."""
        self._standard = frozenset(aliases)
        self._time = time
        self._ranked = {
            alias: (rank, field)
            for field, others in aliases.items()
            for rank, alias in enumerate([field.replace("_", ""), *others.split()])
        }
        self._plan = lru_cache(maxsize=64)(self._planned)

    def fields(self, names: Iterable[object]) -> set[str]:
        """The fields that these keys or column headings stand for."""
        return {field for _, field in self._plan(tuple(names))}

    def standard(self, raw: Mapping[str, object]) -> Mapping[str, object]:
        """The record under the standard names, without the fields that mean nothing here."""
        if raw.keys() <= self._standard:
            return raw
        fields: dict[str, object] = {}
        for name, field in self._plan(tuple(raw)):
            value = raw[name]
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if field not in fields:
                fields[field] = value
            elif field == self._time and _completes(fields[field], value):
                fields[field] = f"{fields[field]} {value}"
            elif field == self._time and _completes(value, fields[field]):
                fields[field] = f"{value} {fields[field]}"
        return fields

    def _planned(self, names: tuple[str, ...]) -> list[tuple[str, str]]:
        known = []
        for name in names:
            if (bare := bare_name(name)) in self._ranked:
                known.append((*self._ranked[bare], name))
        return [(name, field) for _, field, name in sorted(known)]


_ITEM_NAMES = Names(_ALIASES, time="published")
field_names, standard_fields = _ITEM_NAMES.fields, _ITEM_NAMES.standard


def has_content(names: Iterable[object]) -> bool:
    return not field_names(names).isdisjoint(("title", "text"))


def _completes(date: object, time: object) -> bool:
    """Spreadsheets often keep the date in one column and the time of day in the next."""
    return ":" not in str(date) and _TIME_OF_DAY.match(str(time)) is not None
