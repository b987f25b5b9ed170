"""Picks out of an item the sentences that could stand in a summary, and rates their form."""

import re
from typing import NotRequired, TypedDict

import sentencex

from newsweave_models.memos import remembered

SENTENCES_AN_ITEM = 3
LONGEST_SENTENCE = 400
LONGEST_HEADLINE = 160


class Sentence(TypedDict):
    text: str
    items: list[str]
    """The items that say it. The first is the one that it was taken from."""
    time: int
    place: NotRequired[int]
    """0 for a title, and from 1 for the sentences of a text."""
    substance: NotRequired[float]
    sided: NotRequired[bool]


_LINK = re.compile(r"https?:/\S*|\bpic\.twitter\.com/\S+|\bhttp?s?:?(?=\s*(?:…|\.\.\.|$))")
_POST_OPENING = re.compile(r"^(?:[\s\"“.]*(?:[RM]T\b:? ?)?@\w+:?|\s*RT\b)+[\s:\"“-]*")
_SIGNED = r"(?<=…)(?: [#@]\w+){1,5}|(?<=[^|]{30}) \| [^|]{2,30}"
"""Names after a cut, or a site's name after a headline."""
_POST_CLOSING = re.compile(rf"(?:(?<=[.!?)\"”])(?: ?#\w+)+|\s(?:via|v[ií]a|v) @\w+.*|{_SIGNED})$")
_RUNS_ON = re.compile(r"^(.{30,}?[^:]): [^:]*(?::[^:]*)?(?:…|\.\.\.)\W*$")
"""A post made from a feed: the headline, a colon, and as much of the article as would fit."""
_LABEL = re.compile(
    r"^(?:#?(?:breaking(?: news)?|update ?\d*|just in|watch|video|exclusive|rpt|brief)"
    r"\s*[:|-]\s*)+",
    re.IGNORECASE,
)
_DATELINE = re.compile(
    r"^(?:[A-Z][A-Z .'-]{2,30}(?:, [\w. ]{2,20})?)?(?: ?\([\w ]{2,20}\))? ?[-–—]+ "
)
_FALSE_END = re.compile(r"\b(?:[ap]\.m|[A-Z]\.[A-Z])\.\s*$")
_ENDS = re.compile(r"[.!?。！？।؟][\s\"”’')」]*$")
_CUT = re.compile(r"(?:…|\.\.\.)\W*$")
_FURNITURE = re.compile(
    r"(?i)^(?:by \w+ \w+\W*$|photo(?:graph)?:|image:)|click here|read more|sign up|subscribe|©"
    r"|all rights reserved|appeared first on|\|"
)
DANGLES = re.compile(r"^(?:He|She|It|They|This|That|These|Those|But|And|However|His|Her|Their)\b")
_LISTED = "things|ways|reasons|facts|tips|best|worst|shows|scenes|moments|photos|pictures|quotes"
# Each weakness, with what it multiplies a sentence's worth by. Set by reading summaries.
_WEAKNESSES = [
    (_CUT, 0.5),
    (re.compile(r"\?"), 0.7),
    (re.compile(r"!"), 0.8),
    (DANGLES, 0.6),
    (re.compile(r"^[\"“]"), 0.7),
    (re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|[Yy]our?)\b"), 0.75),
    (re.compile(r"[A-Z]{4,}\W+[A-Z]{2,}\W+[A-Z]{3,}"), 0.7),
    (re.compile(r"(?i)[\[(](?:video|photos?|pics?)"), 0.7),
    (re.compile(rf"(?i)(?:^|: )(?:the |top )?\d\d? (?:[\w'-]+ ){{0,2}}(?:{_LISTED})\b"), 0.5),
    (re.compile(r"(?i)\b(?:please|pls)\b|(?:^|: )(?:how|why|what|watch)\b"), 0.7),
    (re.compile(r"(?i)(?:^|[.:!] )(?:donate|text \w+ to|join us|follow us|check out|use #)"), 0.5),
    (re.compile(r"(?i)\b(?:recap|and more|live stream|need to know)\b| RT @"), 0.7),
    (re.compile(r"[#@]\w"), 0.85),
    (re.compile(r"[#@]\w.*[#@]\w.*[#@]\w"), 0.7),
]


def sentences(
    id_: str, title: str, lead: str, time: int, outlet: str, post: bool, substance: float
) -> list[Sentence]:
    """An item's title and first whole sentences, each a stretch of its own words."""
    return [
        Sentence(text=text, items=[id_], time=time, place=place, substance=substance)
        for place, text in _quotable((title, lead, outlet, post))
    ]


@remembered
def _quotable(item: tuple[str, str, str, bool]) -> list[tuple[int, str]]:
    title, lead, outlet, post = item
    found = [(0, _title(title, outlet))] if title else []
    if post and not title:
        found.append((1, _post(lead)))
    elif lead:
        pieces = split_sentences(_DATELINE.sub("", lead))
        usable = [piece for piece in pieces if is_prose(piece)] or ([] if title else pieces[:1])
        found += enumerate(usable[:SENTENCES_AN_ITEM], 1)
    return [(place, shorten(text, LONGEST_SENTENCE)) for place, text in found if text]


def _title(title: str, outlet: str) -> str:
    for separator in " - ", " | ", " – ", " — ":
        head, _, tail = title.rpartition(separator)
        if head and tail.casefold() == outlet:
            title = head
    tag, _, rest = title.partition(" - ")
    if tag and rest.startswith(f"{tag} "):
        title = rest
    return _LABEL.sub("", title) or title


def _post(text: str) -> str:
    longest = max(_LINK.split(_POST_OPENING.sub("", text)), key=len).strip(" \n-–|:(")
    said = " ".join(_LABEL.sub("", _POST_CLOSING.sub("", longest)).split()).strip(" -–|:")
    if said.endswith("”") and "“" not in said:
        # The opening quote went with the name of the account that was quoted.
        said = said[:-1].rstrip()
    return _RUNS_ON.sub(r"\1", said)


def split_sentences(text: str) -> list[str]:
    pieces: list[str] = []
    for line in text.splitlines():
        whole: list[str] = []
        for piece in sentencex.segment("en", line):
            if whole and _FALSE_END.search(whole[-1]):
                whole[-1] += piece
            else:
                whole.append(piece)
        pieces += filter(None, map(str.strip, whole))
    return pieces


def is_whole(text: str) -> bool:
    return bool(_ENDS.search(text)) and not _CUT.search(text)


def is_prose(text: str) -> bool:
    return is_whole(text) and len(text) >= 25 and not _FURNITURE.search(text)


def shorten(text: str, most: int) -> str:
    """Cut at the end of a sentence where that leaves enough, or else between words."""
    if len(text) <= most:
        return text
    first = split_sentences(text)[0]
    if most / 4 < len(first) <= most:
        return first
    return (text[:most].rpartition(" ")[0] or text[: most - 1]).rstrip(" ,;:") + "…"


def form(text: str) -> float:
    """1 for a plain statement, and less for one that would read badly out of its context."""
    worth = 1.0
    for sign, factor in _WEAKNESSES:
        if sign.search(text):
            worth *= factor
    return worth
