"""Words an event anew from its notes and the items that joined it."""

from typing import Any

from newsweave.linking.nodes import Member
from newsweave.store.items import in_time_order
from newsweave.store.statements import Row
from newsweave_models.linking.profiles import Profile
from newsweave_models.summaries.extractive import cited, summarise

CENTRAL_ITEMS = 4
LATEST_DEVELOPMENTS = 3
"""Of the items that join in one batch, these few offer their sentences."""
SURELY_A_REPORT = 0.75
"""The least substance of a "latest" line. One post says it alone, so it must not be a remark."""


def offering(
    voices: list[Member], profile: Profile, sources_before: int | None, sources: int
) -> list[Member]:
    """Those of the joining items that could change what an event says. Both are in time order."""
    developments = [one for one in voices if one.role == "development"][-LATEST_DEVELOPMENTS:]
    # Repeats bring no news, but once they have doubled an event they may bring better words.
    doubled = sources_before is not None and sources.bit_length() > sources_before.bit_length()
    if not developments and not doubled:
        return []
    if len(voices) > CENTRAL_ITEMS:
        voices = sorted(voices, key=lambda v: -v.substance * (v.profile.meaning @ profile.meaning))
    return in_time_order({*voices[:CENTRAL_ITEMS], *developments})


def reworded(row: Row | None, profile: Profile, members: list[Member]) -> dict[str, Any]:
    """The columns that change when `members` offer their sentences."""
    offered = [(one, sentences) for one in members if (sentences := one.sentences())]
    if not offered:
        return {}
    candidates = [*(row.notes if row else ()), *(s for _, each in offered for s in each)]
    digest = summarise(candidates, profile, row.headline["text"] if row and row.headline else None)
    latest = row.latest if row else None
    for one, sentences in offered:
        # A stray is new in every word, and so passes for a development.
        fit = [sentence for sentence in sentences if sentence["text"] in digest.central]
        is_news = one.role == "development" and one.substance >= SURELY_A_REPORT
        if fit and is_news and (latest is None or one.time >= latest["time"]):
            latest = cited(fit[0])
    return {
        "headline": digest.headline,
        "summary": digest.summary,
        "notes": digest.notes,
        "latest": latest or digest.headline,
    }
