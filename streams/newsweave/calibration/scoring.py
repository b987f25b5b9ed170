"""Scores a grouping against labels."""

from collections import Counter
from collections.abc import Mapping

from newsweave.calibration.labels import Label
from newsweave_models.linking.scorer import Level


def b_cubed(found: Mapping[str, Label], labels: Mapping[str, Label], level: Level) -> float | None:
    """The harmonic mean of mean per-item precision and recall, or None with no such labels."""
    pairs = [
        ((getattr(found[id_], level), label.period), (getattr(label, level), label.period))
        for id_, label in labels.items()
        if id_ in found and getattr(label, level) is not None
    ]
    if not pairs:
        return None
    ours, theirs = Counter(group for group, _ in pairs), Counter(group for _, group in pairs)
    both = Counter(pairs).items()
    precision = sum(count**2 / ours[group] for (group, _), count in both) / len(pairs)
    recall = sum(count**2 / theirs[group] for (_, group), count in both) / len(pairs)
    return 2 * precision * recall / (precision + recall)
