"""Finds the figures in English text that reports tend to differ on, and what each one counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from newsweave_models.memos import remembered
from newsweave_models.summaries.numbers import Number, numbers
from newsweave_models.text.vocabulary import vocabulary

Thing = Literal["dead", "injured", "magnitude", "price", "crowd"]
TOLLS = ("dead", "injured")


@dataclass(frozen=True)
class Figure:
    thing: Thing
    of: str
    """Who is counted, if it is not everyone, or what is paid and in which currency."""
    value: float
    low: float
    high: float
    """The values that it could be a rounding of."""
    text: str
    revises: bool
    """Whether it is given as replacing an earlier figure."""
    attributed: bool
    """Whether its sentence says who gave it."""
    places: str
    """The names that follow "in" or the like, with spaces between."""


# Most text has none of these, and looking for them costs a tenth of what a pattern does.
_CUES = (
    *("kill", "dead", "death", "die", "toll", "fatalit", "injur", "wound", "hurt"),
    *("quake", "magnitude", "$", "€", "£", "dollar", "euros", "pounds"),
    *("crowd", "march", "rall", "protest", "demonstr", "attend", "gather", "turnout", "took part"),
)
_SURER_CUE = re.compile(
    r"quake|\b(?:kill|dea[dtl]|die[ds]?\b|toll|fatal|injur|wound|hurt|magn|crowd|march|rall|protest"
    r"|demon|attend|gather|turnout|took|buy|bought|acqui|purch|sell|sold|take|fine|penal|cost|priced)"
)
_BREAK = re.compile(r"[.!?] (?<!\b[a-z]\. )|\n|https?:\S+")
_ELSEWHEN = re.compile(
    r"\b(?:(?:in|an?|the|of) (?:\w+ )?(?:19|20)\d\d|last (?:week|month|year)|ago|since|annually"
    r"|(?:a|each|every|per|this) year|previous|could|would|if|predict\w*|aftershocks?"
    r"|including (?:\w+ )?(?:gunman|shooter|attacker|bomber|suspect))\b"
)
_HEDGE = re.compile(
    r"(?:\b(?:(at least|more than|over|above|past|tops|passes|exceeds|surpasses)"
    r"|(nearly|almost|up to|as many as|close to|nears|approaches)"
    r"|(about|around|some|roughly|an estimated|approximately)) )?(?:us|[ac])?[$€£]?$"
)
_PARTIAL = re.compile(
    r"(?:\b(?:another|including|further|additional|of|among|between|top|age[ds]?|no)"
    r"|\d (?:to|or|and)) $|[\w/#@:.-]$"
)
_WHOLE_AFTER = ("magnitude-", "magnitude of ", "crowd of ", "turnout of ", "toll of ")
_REVISES = re.compile(
    r"\b(?:ris(?:es?|en|ing)|rose|climb|jump|reach|soar|mount|rais|revis|lower|(?:up|down)grad"
    r"|sweeten|updates|reduc|toll (?:hits|tops|passes|now|up)|now (?:at|stands))"
)

_ATTRIBUTES = re.compile(
    r"\b(?:says?|said|according|confirms?|estimate[sd]?|claim(?:s|ed)?|puts?)\b"
)
_PLACE = re.compile(r"\b(?:in|on|at|near|across) (?:the )?#?([a-z]{3,})")

_EVERYONE = "people|persons?|others?|victims|lives|ppl"
_VERBS = r"(?:(?:are|were|was|is|have|has|been|now|confirmed|reported(?:ly)?) )*"
_WHO = rf"\+? (?:(?:{_EVERYONE}) |(?P<of>(?!more |new )[a-z]+(?:s|men|ren)|police) )??{_VERBS}"
_WHOM = (
    rf"\+?(?: (?:{_EVERYONE})\b|(?= ?(?:$|[,;:(|–—#]|- |\.(?!\d)))"
    r"|(?= (?:in|at|and|as|on|near|after|across|when|with|before|during)\b)"
    r"| (?P<of>(?!more |new )[a-z]+(?:s|men|ren)|police)\b)"
)
_GOES_TO = r"(?:[\w' -]{0,45} (?:to|at|reache[sd]|hits?|is|now)| of)?:?"
_CROWD = "protesters|demonstrators|marchers"
_GATHER = r"(?:march(?:ed)?|rall(?:y|ied)|gather(?:ed)?|protest(?:ed)?|attend(?:ed)?|took part)"
_DEAL = r"\b(?:buy|bought|acqui|purchas|sell|sold|takeover|take over)"

# For each thing, what may stand before and after its number. The first match wins.
_FORMS: list[tuple[Thing, str, str, str]] = [
    ("dead", "", r"\b(?:kills?|killing|killed) $", _WHOM),
    ("injured", "", r"\b(?:injur(?:es|ing|ed)|wound(?:s|ing|ed)) $", _WHOM),
    ("dead", "", "", rf"{_WHO}(?:dead|killed|died?|dies|deaths|fatalities)\b"),
    ("injured", "", "", rf"{_WHO}(?:injured|wounded|hurt|injuries)\b"),
    ("dead", "", rf"\b(?:death toll|toll(?= r)){_GOES_TO} $", _WHOM),
    ("magnitude", "", r"\bmagnitude(?:[ -]| of | (?:\w+ )?(?:to|at) )$", ""),
    ("magnitude", "", "", r"[ -](?:magnitude|(?:earth)?quake)\b"),
    ("price", "", rf"{_DEAL}.* (?:for|worth) $", r"(?! (?:a|per) share| in\b)"),
    ("price", "", "", r" (?:deal|takeover|acquisition|purchase|buyout)\b"),
    ("price", "fine ", r"\bfine[sd] (?:\w+ )?$", ""),
    ("price", "fine ", "", r" (?:fine|penalty)\b"),
    ("price", "cost ", r"\b(?:will cost|costs|priced at) $", r"(?! (?:a|per|more|less)\b)"),
    ("crowd", "", r"\b(?:crowd|turnout|attendance) (?:of|at|was) $", ""),
    ("crowd", "", "", rf" (?:{_CROWD})\b(?! (?:\w+ )?(?:arrested|detained))"),
    ("crowd", "", "", rf" (?:\w+ )??{_VERBS}{_GATHER}\b"),
]
_PATTERNS = [
    (thing, of, re.compile(before), re.compile(after)) for thing, of, before, after in _FORMS
]
_MONEY = ("dollar", "euro", "pound")


@remembered
def figures(text: str) -> tuple[Figure, ...]:
    """The first for each thing: a later one in the same report is mostly a part, or the past."""
    found: dict[tuple[str, str], Figure] = {}
    text = text.lower()
    if any(map(text.__contains__, _CUES)):
        for sentence in filter(_SURER_CUE.search, _BREAK.split(text)):
            for figure in _in_sentence(sentence):
                found.setdefault((figure.thing, figure.of), figure)
    return tuple(found.values())


def tolls(text: str) -> dict[str, float]:
    """The counts of all the dead and injured. Later reports replace these."""
    return {each.thing: each.value for each in figures(text) if each.thing in TOLLS and not each.of}


def _in_sentence(sentence: str) -> Iterator[Figure]:
    for number in numbers(sentence):
        hedge = _HEDGE.search(sentence, max(0, number.start - 20), number.start)
        assert hedge
        before = sentence[max(0, number.start - 100) : hedge.start()]
        subject = _subject(number, before, sentence[number.end :])
        if subject and not _ELSEWHEN.search(sentence):
            yield Figure(
                *subject,
                float(number.value),
                *_span(subject[0], number.value, hedge),
                sentence[hedge.start() : number.end],
                bool(_REVISES.search(sentence)),
                bool(_ATTRIBUTES.search(sentence)),
                " ".join(w for w in _PLACE.findall(sentence) if w not in vocabulary().common),
            )


def _subject(number: Number, before: str, after: str) -> tuple[Thing, str] | None:
    partial = _PARTIAL.search(before[-16:]) and not before.endswith(_WHOLE_AFTER)
    if partial or after.lstrip().startswith(("...", "…")):
        return None
    for thing, of, leads, follows in _PATTERNS:
        if _could_be(thing, number) and (match := follows.match(after)) and leads.search(before):
            return thing, of + (number.unit or match.groupdict().get("of") or "")
    return None


def _could_be(thing: Thing, number: Number) -> bool:
    if thing == "price":
        return number.unit in _MONEY and 0 < number.value < 10**15
    if number.unit:
        return False
    if thing == "magnitude":
        return 2 <= number.value < 10
    least = 100 if thing == "crowd" else 1
    return least <= number.value < 10**8 and number.value % 1 == 0


def _span(thing: Thing, value: Decimal, hedge: re.Match[str]) -> tuple[float, float]:
    over, under, about = hedge.groups()
    amount = float(value)
    digits = value if thing == "magnitude" else value.normalize()
    step = 10.0 ** int(digits.as_tuple().exponent)
    if thing in ("price", "magnitude"):
        # These are cut short as often as they are rounded.
        low, high = amount - step / 2, amount + min(0.99 * step, amount / 2)
    elif about or amount >= 1000 or thing == "crowd":
        low, high = amount - min(step / 2, amount / 5), amount + min(step / 2, amount / 5)
    else:
        low = high = amount
    if about or under:
        low = min(low, 0.85 * amount)
    if about or (over and (step > 1 or over != "at least")):
        high = max(high, 1.15 * amount, amount + min(step, amount / 2))
    return low, high
