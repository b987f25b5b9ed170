"""Chooses a headline and a few sentences that cover an event without repeating each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from newsweave_models.linking.profiles import Profile
from newsweave_models.memos import remembered
from newsweave_models.summaries.figures import tolls
from newsweave_models.summaries.sentences import (
    LONGEST_HEADLINE,
    Sentence,
    form,
    shorten,
)
from newsweave_models.text.vocabulary import vocabulary
from newsweave_models.text.words import digest, split

SUMMARY_SENTENCES = 3
KEPT_NOTES = 8
MOST_CITATIONS = 5
# These were set by reading summaries of the development streams.
REPEATS_ABOVE = 0.45
"""A sentence with this share of its telling words already in the summary adds too little."""
SAME_ABOVE = 0.8
"""A second item is cited for a sentence if it has this share of the words and every number."""
WEAKEST = 0.4
"""A sentence worth less than this share of the best is more likely a stray than a detail."""
ASIDE = 0.35
"""The same, for a line of one event within a whole story."""
INCUMBENCY = 1.2
"""A new headline must be this much better than the standing one, or readers see it flicker."""
SIDED = 0.6
"""What a headline from the left or the right is worth. It would head the other side's too."""
PLAIN = 0.72
"""The least form of a line that stands alone. A question, a list or a cut sentence has less."""
ECHOED = 0.08
"""A word with this share of the weight of a group's heaviest is not one outlet's own angle."""
_BY_PLACE = (0.75, 1.0, 0.8, 0.7)
_TELLING = 2.6
"""The rarity below which a word says nothing about which event a sentence reports."""


class _Wording(NamedTuple):
    terms: frozenset[int]
    numbers: frozenset[str]
    form: float
    length: float
    tolls: dict[str, float]


@remembered
def _wording(text: str) -> _Wording:
    words = split(text)
    terms = frozenset(map(digest, filter(_is_telling, words)))
    numbers = frozenset(word for word in words if word[0].isdigit())
    # The square root favours a full sentence over a fragment, without rewarding sheer length.
    return _Wording(terms, numbers, form(text), math.sqrt(max(len(words), 9)), tolls(text))


@lru_cache(1 << 16)
def _is_telling(word: str) -> bool:
    return vocabulary().rarity(word) > _TELLING


class Emphasis:
    """Rates sentences by the words that a group's items use most."""

    def __init__(self, group: Profile) -> None:
        self._weight = dict(zip((group.terms >> 2).tolist(), group.weights.tolist(), strict=True))
        self._echoed = ECHOED * float(group.weights.max(initial=0))
        self._worths: dict[str, float] = {}

    def worth(self, text: str) -> float:
        if text not in self._worths:
            wording = _wording(text)
            covered = sum(self._weights(wording)) + 1e-3
            self._worths[text] = covered * wording.form / wording.length
        return self._worths[text]

    def focus(self, text: str) -> float:
        """Higher where others use its telling words too, and it has enough to say something."""
        weights = self._weights(_wording(text))
        echoed = sum(weight >= self._echoed for weight in weights)
        return math.sqrt((echoed + 1) / (len(weights) + 1) * min(len(weights) + 1, 7))

    def _weights(self, wording: _Wording) -> list[float]:
        return [self._weight.get(term, 0.0) for term in sorted(wording.terms)]


@dataclass(slots=True)
class Digest:
    headline: Sentence
    summary: list[Sentence]
    notes: list[Sentence]
    """The runners-up too, so that the next revision need not read the event's items again."""
    central: set[str]
    """The candidates' texts that are plain statements, and not strays."""


def summarise(candidates: Sequence[Sentence], event: Profile, standing: str | None) -> Digest:
    """`candidates` are the last digest's notes and the new items' sentences, and not empty."""
    emphasis = Emphasis(event)
    notes = _pool(candidates)
    outdated = _outdated(notes)

    def worth(note: Sentence) -> float:
        toll = _gravity(note["text"], outdated)
        return emphasis.worth(note["text"]) * toll * _BY_PLACE[note["place"]] * note["substance"]

    worths = {note["text"]: worth(note) for note in notes}
    notes.sort(key=lambda note: -worths[note["text"]])
    titles = [note for note in notes if note["place"] == 0]
    prose = [note for note in notes if note["place"] > 0]

    def as_headline(note: Sentence) -> float:
        stands = shorten(note["text"], LONGEST_HEADLINE) == standing
        fit = worths[note["text"]] * emphasis.focus(note["text"])
        return fit * (SIDED if note.get("sided") else 1) * (INCUMBENCY if stands else 1)

    best = max(titles or prose, key=as_headline)
    headline = cited(best) | {"text": shorten(best["text"], LONGEST_HEADLINE)}
    floor = WEAKEST * worths[notes[0]["text"]]
    current = [
        n for n in prose + titles if worths[n["text"]] >= floor and n["text"] not in outdated
    ]
    lead, *rest = distinct(current or notes, SUMMARY_SENTENCES)
    summary = [lead, *sorted(rest, key=lambda note: (note["time"], note["place"]))]
    kept = {note["text"]: note for note in (best, *summary, *titles[:2], *notes)}
    central = {note["text"] for note in current if is_plain(note)}
    return Digest(headline, list(map(cited, summary)), list(kept.values())[:KEPT_NOTES], central)


def title(
    headlines: Sequence[tuple[Sentence, int]], story: Emphasis, standing: str | None
) -> Sentence:
    """Of its events' headlines, each with its count of sources, the best for a whole story."""
    outdated = _outdated([headline for headline, _ in headlines])

    def worth(offer: tuple[Sentence, int]) -> float:
        text, sources = offer[0]["text"], offer[1]
        fit = story.worth(text) * story.focus(text) * _gravity(text, outdated)
        return fit * math.pow(sources, 0.25) * (INCUMBENCY if text == standing else 1)

    return max(headlines, key=worth)[0]


def newest(lines: Sequence[Sentence], story: Emphasis) -> Sentence:
    """The last of some lines that is a plain statement, and about the story."""
    floor = ASIDE * max(story.worth(line["text"]) for line in lines)
    central = (line for line in lines if story.worth(line["text"]) >= floor)
    return max(central, key=lambda line: (is_plain(line), line["time"]))


def is_plain(sentence: Sentence) -> bool:
    return _wording(sentence["text"]).form >= PLAIN


def _gravity(text: str, outdated: set[str]) -> float:
    return 0.3 if text in outdated else 1.3 if _wording(text).tolls else 1.0


def cited(note: Sentence) -> Sentence:
    return Sentence(text=note["text"], items=note["items"], time=note["time"])


def distinct(ranked: Sequence[Sentence], most: int) -> list[Sentence]:
    """The first few sentences that each say something the earlier ones do not."""
    chosen: list[Sentence] = []
    said: set[int] = set()
    for note in ranked:
        terms = _wording(note["text"]).terms
        if not chosen or len(terms & said) < REPEATS_ABOVE * len(terms):
            chosen.append(note)
            said |= terms
            if len(chosen) == most:
                break
    return chosen


def _pool(candidates: Sequence[Sentence]) -> list[Sentence]:
    """One note for each text, citing also the other items that say the same."""
    notes: dict[str, Sentence] = {}
    for candidate in candidates:
        notes.setdefault(candidate["text"], candidate.copy())
    said = [(candidate["items"][0], _wording(candidate["text"])) for candidate in candidates]
    for text, note in notes.items():
        terms, numbers, *_ = _wording(text)
        needed = max(SAME_ABOVE * len(terms), 3)
        also = [
            i
            for i, other in said
            if len(terms & other.terms) >= needed and numbers <= other.numbers
        ]
        note["items"] = list(dict.fromkeys(note["items"] + also))[:MOST_CITATIONS]
    return list(notes.values())


def _outdated(notes: Sequence[Sentence]) -> set[str]:
    """Texts whose toll has since risen. A lower figure that comes later is mostly a stale copy."""
    counts = [(note, *toll) for note in notes for toll in _wording(note["text"]).tolls.items()]
    return {
        note["text"]
        for note, name, count in counts
        for later, same, higher in counts
        if same == name and higher > count and later["time"] > note["time"]
    }
