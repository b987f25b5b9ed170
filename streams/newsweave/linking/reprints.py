"""Finds items that copy an earlier one: the same page, a retweet, or a wire story reprinted."""

import re
import zlib
from collections.abc import Mapping, Sequence

from newsweave.keys import key
from newsweave.linking.nodes import Arrival, Member
from newsweave.linking.rules import HOUR, LONGEST_GAP
from newsweave.records import Item
from newsweave_models.linking.profiler import LEAD_CHARACTERS
from newsweave_models.text.vocabulary import vocabulary

REACH = 72 * HOUR
"""How long after the original another outlet's copy of a whole text is still a reprint."""
FEWEST_WORDS = 4
"""Shorter texts are the same by chance."""
BODY_WORDS = 25
"""A text this long identifies a wire story, whatever headline an outlet puts on it."""
COMPARED_WORDS = 80
SHINGLE = 4
TRIED = 8
"""Boilerplate can give one mark to any number of different items, so only the last are tried."""
CROWD = 200
"""When a mark has more items than this within reach, all but those that are tried lose it."""
OVERLAP = 0.8
"""The share of shingles that a copy keeps through a new dateline or a trimmed sentence."""

_NOISE = re.compile(r"https?://\S+|^(?:rt @\w+:? )+")
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\w{1,2}")


def page_mark(item: Item) -> int | None:
    # Some feeds give every entry the site's front page for a link.
    names_a_page = item.page and ("/" in item.page or "?" in item.page)
    return key(item.desk, "page", item.page) if names_a_page else None


def marks(item: Item) -> list[int]:
    """Hashes, of which a copy is all but sure to share one."""
    found = [page_mark(item)]
    outlet = (item.source or "").casefold()
    body = _words(item.text, outlet)
    if len(body) >= BODY_WORDS:
        hashes = [zlib.crc32(" ".join(shingle).encode()) for shingle in _shingles(body)]
        found += [key(item.desk, "text", pick(hashes)) for pick in (min, max)]
    elif len(words := _words(item.title, outlet) + body) >= FEWEST_WORDS:
        found.append(key(item.desk, "text", " ".join(words)))
    return [mark for mark in dict.fromkeys(found) if mark is not None]


def _words(text: str, outlet: str) -> list[str]:
    text = _NOISE.sub(" ", text[:LEAD_CHARACTERS].casefold())
    # An outlet signs a copy with its name, in the dateline or after the headline.
    return _WORD.findall(text.replace(outlet, " ") if len(outlet) > 3 else text)[:COMPARED_WORDS]


def _shingles(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(SHINGLE)), strict=False))


def mark_reprints(
    arrivals: Sequence[Arrival], stored: Mapping[int, list[Member]], posts: Mapping[str, Member]
) -> None:
    """Point each copy at its original.

    `stored` has the items that bear the arrivals' marks, and `posts` those that they retweet.
    A copy is left with only the marks that found nothing, so a mark's list stays short however
    often its text is copied.
    """
    bearers = {mark: list(members) for mark, members in stored.items()}
    named = dict(posts)
    for arrival in arrivals:
        post = named.get(arrival.repost_of or "")
        original, how = (post, "post") if post else _original(arrival, bearers)
        if original:
            arrival.reprint_of = original.reprint_of or original.id
            arrival.home = original.home
            arrival.reason = {"how": "reprint", "same": how}
            arrival.marks = [mark for mark in arrival.marks if mark not in bearers]
        for mark in arrival.marks:
            bearers.setdefault(mark, []).append(arrival)
        named[arrival.id] = arrival
        if arrival.repost_of:
            named.setdefault(arrival.repost_of, arrival)


def _original(
    arrival: Arrival, bearers: Mapping[int, list[Member]]
) -> tuple[Member, str] | tuple[None, None]:
    for mark in arrival.marks:
        for other in reversed(bearers.get(mark, [])[-TRIED:]):
            apart = abs(other.time - arrival.time)
            same_day = apart < LONGEST_GAP["event"]
            if mark == page_mark(arrival.item):
                # A standing address, such as a daily briefing's, has new text each day.
                unchanged = other.lead == arrival.lead and other.title == arrival.title
                # A "wow" that gives an article's address must not silence the article.
                speaks = other.substance or not arrival.substance
                if speaks and (same_day or (unchanged and apart < REACH)):
                    return other, "page"
            elif apart < REACH and _same_text(arrival, other, same_day):
                return other, "text"
    return None, None


def _same_text(one: Member, other: Member, same_day: bool) -> bool:
    body, other_body = _words(one.lead, one.outlet), _words(other.lead, other.outlet)
    another_day_counts = one.outlet != other.outlet and (one.post or len(body) >= BODY_WORDS)
    if not same_day and not another_day_counts:
        return False
    if len(body) < BODY_WORDS:
        return True

    title, other_title = (set(_words(each.title, each.outlet)) for each in (one, other))
    if title != other_title:
        # A site's standard teaser makes different articles look alike. Their titles do not fit it.
        fits = title & (other_title | set(body))
        if one.outlet == other.outlet or len(fits) < len(title) / 4:
            return False
    ours, theirs = _shingles(body), _shingles(other_body)
    if len(ours & theirs) < OVERLAP * min(len(ours), len(theirs)):
        return False
    # A template filled in with other names or figures is another report. The last word may be cut.
    common = vocabulary().common
    only_ours = set(body[:-1]) - set(other_body) - common
    only_theirs = set(other_body[:-1]) - set(body) - common
    return not (only_ours and only_theirs)
