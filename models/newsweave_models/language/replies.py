"""Reads what a language model wrote. Whatever is unclear is None, which is never a "no"."""

import json
import re
from collections.abc import Collection
from typing import Any

import orjson

_TAG = "(?:think|thinking|reasoning)"
_OPENS = re.compile(rf"<{_TAG}>|\[THINK\]", re.IGNORECASE)
_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK\]", re.IGNORECASE)
_FENCED = re.compile(r"```\w*+\s*+(.*?)```", re.DOTALL)
_EMPHASIS = re.compile(r"[*`\"“”#()\[\]]|(?<!\w)['_]|['_](?!\w)")
_STARTS = r"(?:^|[.!?:,;]\s|\banswer is\s) *+"
_ENDS = r"(?= *+(?:$|[!;:]|,(?!\d)|\.(?! ?\d)|[-–—]\s|[–—])| (?:they|these|both|it|because)\b)"
_ANSWER_FIELDS = ("answer", "label", "verdict")
_MOST_BRACKETS = 50


def without_reasoning(text: str) -> str:
    """Some chat templates write the opening tag themselves, and a reply may end mid-thought."""
    return _OPENS.split(_CLOSES.split(text)[-1])[0].strip()


def json_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The one object or list in a reply, bare, fenced or among words.

    A part of one that is broken or cut short does not count, nor does `[1]` beside an object.
    """
    text = without_reasoning(text)
    text = "\n".join(_FENCED.findall(text)) or text
    found, after, tries = [], 0, 0
    for bracket in re.finditer(r"[{\[]", text):
        if bracket.start() < after:
            continue
        if (tries := tries + 1) > _MOST_BRACKETS:
            return None
        try:
            after = json.JSONDecoder().raw_decode(text, bracket.start())[1]
            # The stricter parser refuses NaN and lone surrogates, which no store takes.
            found.append(orjson.loads(text[bracket.start() : after]))
        except (ValueError, RecursionError):
            if re.match(r'\{|\[\s*+["\d{\[]', text[bracket.start() :]):
                return None
    found = [each for each in found if isinstance(each, dict)] or found
    return found[0] if found and all(each == found[0] for each in found) else None


def choice(text: str, labels: Collection[str]) -> str | None:
    """The one label that is given as the answer. One that a sentence only mentions is not."""
    text = without_reasoning(text)
    if isinstance(record := json_in(text), dict):
        stated = [value for name, value in record.items() if name.lower() in _ANSWER_FIELDS]
        if len(values := stated or list(record.values())) != 1:
            return None
        text = ("no", "yes")[values[0]] if isinstance(values[0], bool) else str(values[0])
    elif '{"' in "".join(text.split()):
        # A weak model repeats the material, whose words are not its answer.
        return None
    text = _EMPHASIS.sub(" ", text)
    given = [
        label
        for label in labels
        if re.search(_STARTS + re.escape(label) + _ENDS, text, re.IGNORECASE | re.MULTILINE)
    ]
    return given[0] if len(given) == 1 else None


def yes_or_no(text: str) -> bool | None:
    return {"yes": True, "no": False, None: None}[choice(text, ("yes", "no"))]
