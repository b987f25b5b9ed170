"""Words alerts and digests, from the store as it is when they are sent."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

import sqlalchemy as sa

from newsweave.counting import count
from newsweave.reading.text import one_line
from newsweave.store.schema import HEADLINE, events, items, tags
from newsweave.store.statements import Row, where_in
from newsweave.store.tags import INFORMATIVE, in_story, is_tagged, of_tagged, tagged_ids

MOST_STORIES = 20
HEADLINE_CHARACTERS = 200
LONGEST_ADDRESS = 500

# Chat services read mentions and links in what Apprise takes for plain text.
_INERT = str.maketrans({"<": "‹", ">": "›", "@": "＠", "[": "(", "]": ")"})
_NOUNS = {"story": ("new story", "new stories"), "spike": ("spike", "spikes")}

_MENTION = *items.c["number", "outlet", "published"], items.c.reprint_of.is_(None).label("original")
_OF_STORY = sa.select(*_MENTION).where(
    in_story(sa.bindparam("story")), INFORMATIVE, is_tagged(sa.bindparam("watchlist"))
)
_WITH_STORY = (
    sa.select(events.c.story, *_MENTION)
    .join_from(items, events, events.c.id == items.c.event)
    .where(INFORMATIVE)
)
_QUOTED = sa.select(
    *items.c["number", "source", "url"],
    sa.func.substr(
        HEADLINE,
        1,
        HEADLINE_CHARACTERS + 1,
    ).label("headline"),
)


class Message(NamedTuple):
    title: str
    entries: list[str]
    stories: Collection[str]
    """There are entries only for the first."""

    def body(self, room: int) -> str:
        """As many whole entries as fit."""
        every = len(self.stories)
        for shown in range(len(self.entries), 0, -1):
            rest = [f"And {every - shown:,} more."] if shown < every else []
            if len(body := "\n\n".join([*self.entries[:shown], *rest])) <= room:
                break
        return body


def alert(
    connection: sa.Connection, target: Row, owed: Mapping[str, Collection[str]]
) -> Message | None:
    """`owed` has the kinds of alert for each story. One that no longer matches is left out."""
    given = {"watchlist": target.watchlist}
    found = {id_: connection.execute(_OF_STORY, given | {"story": id_}).all() for id_ in owed}
    if not (found := {id_: mentions for id_, mentions in found.items() if mentions}):
        return None
    kinds = Counter(kind for id_ in found for kind in owed[id_])
    counts = (count(kinds[kind], *noun) for kind, noun in _NOUNS.items() if kinds[kind])
    labels = {id_: "Spike" if "spike" in owed[id_] else "New" for id_ in found}
    return _message(connection, f"{target.name}: {', '.join(counts)}", found, labels)


def digest(
    connection: sa.Connection, desk: str, target: Row, until: float, reach: float
) -> Message | None:
    """Of what came since the last, unless it was already `reach` seconds old at the start."""
    ids = tagged_ids(target.watchlist).where(tags.c.published >= int(target.digested - reach))
    ids = ids.where(tags.c.seen >= target.digested, tags.c.seen < until)
    found = defaultdict(list)
    for row in of_tagged(connection, desk, ids, _WITH_STORY):
        found[row.story].append(row)
    if not found:
        return None
    mentions, stories = (
        count(sum(map(len, found.values())), "mention"),
        count(len(found), "story", "stories"),
    )
    return _message(connection, f"{target.name} digest: {mentions} in {stories}", found, {})


def _message(
    connection: sa.Connection,
    title: str,
    found: Mapping[str, Sequence[Row]],
    labels: Mapping[str, str],
) -> Message:
    """A story is shown by its first matching item, since its own headline may lack the words."""
    sources = {id_: len({m.outlet for m in its if m.original}) or 1 for id_, its in found.items()}
    listed = sorted(found, key=lambda id_: (labels.get(id_) != "Spike", -sources[id_], id_))
    firsts = {
        id_: min(found[id_], key=lambda m: (not m.original, m.published, m.number)).number
        for id_ in listed[:MOST_STORIES]
    }
    quoted = {r.number: r for r in where_in(connection, _QUOTED, items.c.number, firsts.values())}
    entries = []
    for id_, number in firsts.items():
        item, label = quoted[number], f"{labels[id_]}: " if id_ in labels else "• "
        cut = "…" * (len(item.headline) > HEADLINE_CHARACTERS)
        counts = f"{count(len(found[id_]), 'mention')} from {count(sources[id_], 'source')}"
        credit = f" ({_inert(item.source)})" if item.source else ""
        headline = f"{label}{_inert(item.headline[:HEADLINE_CHARACTERS])}{cut}{credit}"
        entries.append("\n".join([headline, f"{counts}, story {id_}", *_address(item.url)]))
    return Message(_inert(title), entries, found.keys())


def _inert(text: str) -> str:
    return one_line(text).translate(_INERT)


def _address(url: str | None) -> list[str]:
    if not url or len(url) > LONGEST_ADDRESS or not url.lower().startswith(("http://", "https://")):
        return []
    return [quote(url, safe=":/?#&=%+,;~")]
