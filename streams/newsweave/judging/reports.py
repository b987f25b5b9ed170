"""Puts costs and agreement into words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from newsweave.counting import count
from newsweave.judging.files import Row
from newsweave.settings import Settings
from newsweave_models.language.chat import Prompt
from newsweave_models.oracle.agreement import Agreement
from newsweave_models.relevance.pairs import Example, Pair, hard

NOT_ANSWERED = "no server answered, or the budget is spent"


def estimate(settings: Settings, prompts: Iterable[Prompt]) -> str:
    calls = read = written = 0
    for prompt in prompts:
        calls, read = calls + 1, read + prompt.tokens
        written += prompt.most_tokens + (settings.llm_reasoning_tokens or 0)
    words = f"Estimate: {count(calls, 'call')}, "
    words += f"about {read:,} prompt tokens and {written:,} reply tokens"
    if (cost := settings.llm_cost(read, written)) is None:
        words += ". Set llm_prompt_price and llm_reply_price to see the cost."
    else:
        words += f", at a cost of about {cost:,.{4 if cost < 1 else 2}f}."
    if calls > settings.llm_calls_per_hour or read + written > settings.llm_tokens_per_hour:
        words += " That is over an hour's budget: see llm_calls_per_hour and llm_tokens_per_hour."
    return words


def measures(agreement: Agreement[int]) -> dict[str, Any]:
    counts = {"pairs": agreement.confusion.total(), "unparsed": agreement.unanswered}
    return counts | {"accuracy": agreement.accuracy, "kappa": agreement.kappa}


def worded(measured: Mapping[str, Any]) -> str:
    accuracy, kappa = (
        "undefined" if measured[name] is None else f"{measured[name]:.3f}"
        for name in ("accuracy", "kappa")
    )
    apart = f", and {measured['unparsed']:,} unparsed" if measured["unparsed"] else ""
    return f"accuracy {accuracy}, kappa {kappa} on {count(measured['pairs'], 'pair')}{apart}"


def agreement_with_labels(
    rows: Sequence[Row], given: Mapping[Pair, int | None], top: int
) -> Iterator[str]:
    labelled = [Example(row.pair, row.label) for row in rows if row.label is not None]
    judged = [
        (label, given[pair], is_hard)
        for (pair, label), is_hard in zip(labelled, hard(labelled, top), strict=True)
        if pair in given
    ]
    if not judged:
        return
    for name, outcomes in ("Overall", judged), ("Hard pairs", [one for one in judged if one[2]]):
        agreement = Agreement[int].of((label, answer) for label, answer, _ in outcomes)
        yield f"\n{name}: {worded(measures(agreement))}"
        if agreement.confusion:
            grades = range(top + 1)
            yield " " * 9 + "".join(f"  judged {answer}" for answer in grades)
            for label in grades:
                counts = (agreement.confusion[label, answer] for answer in grades)
                yield f"  label {label}" + "".join(f"{each:>10,}" for each in counts)
