"""The linker's tuned numbers, and the links that no probability can allow."""

import numpy as np
from numpy.typing import NDArray

from newsweave_models.linking.scorer import Level, Pairs

HOUR = 3600

LONGEST_GAP: dict[Level, int] = {"event": 20 * HOUR, "story": 14 * 24 * HOUR}
"""How long a silence ends a group. Under a day for events, so a daily column is a daily event."""
LONGEST_EVENT = 72 * HOUR

THRESHOLD: dict[Level, float] = {"event": 0.5, "story": 0.45}
"""Missing a link costs B-cubed as much as making a wrong one, so these sit near a half."""
ACROSS_LANGUAGES: dict[Level, float] = {"event": 0.6, "story": 0.55}
"""The least likeness of meaning for foreign text with no terms in common. Below it, the invented
multilingual streams have many pairs that share only a subject, such as farming."""
LOYALTY = 0.5
"""Log-odds in favour of parts that were together staying so. It keeps items from flapping."""
QUIET, BUSY = 0.12, 0.22
"""The crowding of a stream of a few dozen items a day, and that from which it has no leniency."""
SHARED_TERMS = 0.15
"""Below this, two sides have about one word in common."""
SOME_TERMS, MANY_TERMS = 0.2, 0.35
"""On the quiet invented streams, sides of different stories seldom share as much as either."""
FEW_ITEMS = 30
"""The scorer undervalues what small stories share. Larger ones need no help."""
HOPELESS = 0.03
"""A pair below this probability is not scored again as its sides grow."""
CERTAIN = 30.0
"""The log-odds of a verdict that is not to be doubted. No probability outweighs it."""

REVIEW_GROWTH: dict[Level, float] = {"event": 2.0, "story": 1.5}
"""A group is reviewed each time it grows by this factor, so the work is constant an item."""
REVIEW_FROM = 4
REVIEW_PARTS: dict[Level, int] = {"event": 200, "story": 100}
"""A review places this many of a group's latest parts afresh."""
REVIEW_REACH = 7 * 24 * HOUR
REVIEW_CROWD = 4000
"""A story that has only grown is reviewed back to the earlier of that time before its latest item,
and this many of the desk's events. A week alone cost three-sides up to 0.04 on stories."""

NEIGHBOURS = 8
NEIGHBOURS_IN_BATCH = 6
POSTS_BEFORE = 3
"""A post in a thread may share few words with the rest, so the last few are always compared."""


def leniency(pairs: Pairs) -> NDArray[np.floating]:
    """Log-odds in favour of one story where little else is near, by what the two sides share.

    On quiet streams the scorer alone leaves stories in pieces. This evens precision and recall.
    """
    columns = pairs.evidence.columns
    quietness = np.clip((BUSY - columns["crowding"]) / (BUSY - QUIET), 0, 1)
    related = (columns["terms"] > SHARED_TERMS) & (pairs.level == "story")
    many = np.clip((columns["terms"] - SOME_TERMS) / (MANY_TERMS - SOME_TERMS), 0, 1)
    many *= columns["items of large"] < np.log(FEW_ITEMS)
    return np.asarray(quietness * related * (0.5 + 2 * columns["names"] + 2 * many))


def forbidden(pairs: Pairs) -> NDArray[np.bool_]:
    evidence = pairs.evidence
    columns = evidence.columns
    foreign = np.maximum(columns["foreign of small"], columns["foreign of large"]) > 0.5
    vague = (columns["terms"] < 0.05) & (columns["meaning"] < ACROSS_LANGUAGES[pairs.level])
    apart: NDArray[np.bool_] = (evidence.gap > LONGEST_GAP[pairs.level]) | (foreign & vague)
    if pairs.level == "story":
        return apart
    return apart | (evidence.span > LONGEST_EVENT) | (columns["other place"] > 0)
