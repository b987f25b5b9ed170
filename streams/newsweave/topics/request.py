"""What a caller asks of a timeline."""

import re
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from newsweave.errors import InputError, faults_of
from newsweave.reading.text import one_line
from newsweave.search import query
from newsweave.search.words import words

MOST_KEYWORDS = 50
MOST_DATES = 1_000
MOST_SENTENCES = 50
_KEYWORD = re.compile(r'"[^"]*"|[^\s",]+')


def keywords_in(text: str) -> list[str]:
    """Quotes make a phrase of several words."""
    return [each.strip('"') for each in _KEYWORD.findall(text)]


def _day(value: object) -> object:
    """Left to itself, pydantic would take a year for a number of seconds."""
    if isinstance(value, date):
        return value
    with suppress(TypeError, ValueError):
        return date.fromisoformat(value)  # type: ignore[arg-type]
    raise ValueError("give a day such as 2010-01-12")


Day = Annotated[date, BeforeValidator(_day)]


class Subject(NamedTuple):
    name: str
    query: query.Query
    keywords: list[str]
    """In lower case: the words and phrases that count in a sentence's favour."""
    exact: bool
    """Whether only the items that match belong, and none by meaning."""


class TimelineRequest(BaseModel):
    """Either keywords or a query."""

    model_config = ConfigDict(populate_by_name=True, extra="forbid")

    keywords: list[str] = Field([], max_length=MOST_KEYWORDS, description="Any of them may match.")
    query: str | None = Field(None, description="As in a search, with OR, NOT and parentheses.")
    first: Day | None = Field(None, alias="from", description="The first day to list.")
    last: Day | None = Field(None, alias="to", description="The last day to list.")
    dates: int | None = Field(None, ge=1, le=MOST_DATES, description="How many days at most.")
    sentences: int | None = Field(None, ge=1, le=MOST_SENTENCES, description="A day, at most.")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """What is None was not given."""
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            raise InputError(faults_of(error)) from None

    def saved(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def subject(self) -> Subject:
        if self.first and self.last and self.first > self.last:
            raise InputError(f"from ({self.first}) is later than to ({self.last})")
        if bool(self.keywords) == (self.query is not None):
            raise InputError("give either some keywords or a query")
        if self.query is not None:
            tree = query.parse(self.query)
            wanted = dict.fromkeys(map(spelled, query.wanted(tree)))
            return Subject(one_line(self.query), tree, list(wanted)[:MOST_KEYWORDS], exact=True)
        query.check_length(" ".join(self.keywords))
        phrases = {tuple(words(each)): one_line(each) for each in self.keywords}
        phrases.pop((), None)
        if not phrases:
            raise InputError("the keywords have no words to search for")
        tree = query.Or(tuple(map(query.Phrase, phrases)))
        lower = [each.lower() for each in phrases.values()]
        return Subject(", ".join(phrases.values()), tree, lower, exact=False)


def spelled(phrase: query.Phrase) -> str:
    """In a script without spaces, each character was a word."""
    unspaced = not any(word.isascii() or len(word) > 1 for word in phrase.words)
    return ("" if unspaced else " ").join(phrase.words)
