"""Marks each item as a new development, a repeat, or uninformative."""

from collections.abc import Iterable

from newsweave.linking.nodes import Member
from newsweave_models.linking.profiles import Profile
from newsweave_models.text.vocabulary import Channel

# Set by reading the development streams. There are no labels for this.
MOSTLY_NEW = 0.55
"""The share of an item's term weight, unseen in its event, that rewording seldom reaches."""
RESTATES = 0.72
"""Above this likeness of meaning, new words are taken for a paraphrase."""
TELLING_NUMBER = 0.12
"""The least weight of a figure that can be news by itself."""
_NUMBER = int(Channel.NUMBER)


def assign_roles(members: Iterable[Member], known: Profile | None) -> None:
    """`members` join, in time order, an event that has so far said `known`."""
    seen = set(known.terms.tolist()) if known else set()
    meaning = known.meaning if known else None
    for member in members:
        if not member.counts:
            member.role = "repeat" if member.substance else "uninformative"
            continue
        profile = member.profile
        terms = profile.terms.tolist()
        novelty, has_figure = 0.0, False
        for term, weight in zip(terms, profile.weights.tolist(), strict=True):
            if term not in seen:
                novelty += weight * weight
                has_figure |= term & 3 == _NUMBER and weight > TELLING_NUMBER
        is_news = (
            meaning is None
            or has_figure
            or (
                novelty > MOSTLY_NEW
                and profile.meaning @ meaning <= RESTATES * (meaning @ meaning) ** 0.5
            )
        )
        member.role = "development" if is_news else "repeat"
        seen.update(terms)
        meaning = profile.meaning if meaning is None else meaning + profile.meaning
