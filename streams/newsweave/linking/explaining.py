"""Puts the stored reason for a link into words."""

from collections.abc import Mapping
from typing import Any

from newsweave_models.text.words import digest, split

DOUBTFUL_BELOW = 0.7
"""Links less likely than this are those where a second opinion could change the outcome."""

_COPIED = {
    "page": "it has the same address",
    "post": "it is a retweet",
    "text": "it has the same text",
}
_CORRECTED = {
    "moved": "an editor moved it here from another {}",
    "split": "an editor split it off from another {}",
    "merged": "started another {}, which an editor merged into this one",
}
_LEVELS = {"e": "event", "s": "story"}
_KEPT = "an editor's correction keeps it here"
SHOWN_VERDICTS = 4


def why_in_event(item: Mapping[str, Any]) -> str:
    text = f"{item['title']} {item['text'][:1000]} {(item['url'] or '').replace('/', ' ')}"
    return explain(item["reason"], text, "event")


def why_in_story(event: Mapping[str, Any]) -> str:
    text = " ".join([event["headline"], *(sentence["text"] for sentence in event["summary"])])
    return explain(event["reason"], text, "story")


def explain(reason: Mapping[str, Any], text: str, group: str) -> str:
    """`text` is that of whatever was linked. A reason keeps only hashes of the shared words."""
    clauses = [_link(reason, text, group)]
    if reason["how"] not in ("held", "corrected") and group in reason.get("pinned", ()):
        clauses.append(_KEPT)
    if "left" in reason:
        clauses.append(f"verdicts took it out of another {group}")
    if weight := reason.get("verdicts"):
        clauses.append(f"verdicts counted {abs(weight):.1f} {'for' if weight > 0 else 'against'}")
    said = [each for each in reason.get("asked", ()) if each["same"] is not None]
    clauses += [
        f"{each['model'] or 'an editor'} said {' and '.join(each['items'])} are "
        f"{'' if each['same'] else 'not '}one {each['level']}"
        for each in said[:SHOWN_VERDICTS]
    ]
    if len(said) > SHOWN_VERDICTS:
        clauses.append(f"{len(said)} verdicts in all")
    return "; ".join(clauses)


def _link(reason: Mapping[str, Any], text: str, group: str) -> str:
    if reason["how"] == "reprint":
        return f"a reprint: {_COPIED[reason['same']]}"
    if reason["how"] == "held":
        return _KEPT
    if reason["how"] == "corrected":
        return _CORRECTED[reason["action"]].format(_LEVELS[reason["from"][0]])
    if reason["how"] == "merged" and "probability" not in reason:
        return f"started another {group}, which joined"
    if reason["how"] == "started":
        nearest = reason.get("nearest")
        rest = (
            f"the nearest other had probability {nearest:.2f}" if nearest else "no other was near"
        )
        return f"started the {group}; {rest}"
    spelt = {digest(word): word for word in reversed(split(text))}
    shared = [spelt[term >> 2] for term in reason["terms"] if term >> 2 in spelt]
    likeness = ", ".join(
        f"{name} {reason[name]:.2f}"
        for name in ("meaning", "words", "names", "numbers")
        if reason[name] > 0
    )
    how = f"started another {group}, which joined" if reason["how"] == "merged" else "joined"
    clauses = [
        f"{how} with probability {reason['probability']:.2f}"
        + (" (doubtful)" if reason["probability"] < DOUBTFUL_BELOW else ""),
        likeness and f"alike in {likeness}",
        shared and f"shares {', '.join(shared)}",
        f"{reason['hours']:.1f} hours apart",
    ]
    return "; ".join(str(clause) for clause in clauses if clause)
