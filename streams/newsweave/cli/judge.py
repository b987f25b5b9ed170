"""`newsweave judge` and `newsweave audit`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from newsweave.cli.configuring import LLM, STORE, configured
from newsweave.cli.progress import bar
from newsweave.cli.search import By, Format
from newsweave.errors import InputError, PoolError

if TYPE_CHECKING:
    from newsweave.settings import Settings

SHOTS = 10

Estimate = Annotated[
    bool, Option("--estimate", help="Say what the language model would cost, and stop.")
]


class Part(StrEnum):
    EVENT = "event"
    STORY = "story"
    SEARCH = "search"
    FEED = "feed"


_TITLES = {
    Part.EVENT: "Links within events",
    Part.STORY: "Links within stories",
    Part.SEARCH: "Search results",
    Part.FEED: "Recommendations",
}


def _say(line: str) -> None:
    print(line, flush=True)


@configured(*STORE, *LLM, "models", "encoding")
def judge(
    settings: "Settings",
    pairs: Annotated[
        Path, Argument(metavar="PAIRS.jsonl", help="With query_id, query, doc_id and doc.")
    ],
    qrels: Annotated[Path, Option(metavar="FILE", help="Where to write the labels.")],
    examples: Annotated[
        Path | None, Option(metavar="PAIRS.jsonl", help="Pairs with a label, to learn from.")
    ] = None,
    guideline: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="If it is not there, the language model writes it from the examples. "
            "[default: the qrels' name with .guideline.txt]",
        ),
    ] = None,
    shots: Annotated[
        int, Option(min=0, max=200, help="How many examples to send with each pair.")
    ] = SHOTS,
    top_grade: Annotated[
        int | None,
        Option(min=1, max=9, help="1 is binary. [default: the highest label in the files, or 1]"),
    ] = None,
    estimate: Estimate = False,
    guideline_only: Annotated[
        bool, Option("--guideline-only", help="Stop once the guideline is written.")
    ] = False,
) -> None:
    """Label (query, document) pairs, and write TREC qrels. Run it again to resume."""
    from functools import partial

    from newsweave.cli.terminal import report
    from newsweave.counting import count
    from newsweave.judging import files, judges, labelling, reports
    from newsweave.judging.journal import Journal
    from newsweave.judging.qrels import write_qrels
    from newsweave.outputs import check_writable
    from newsweave_models.relevance.evidence import Evidence

    if not settings.llm and (guideline or guideline_only or estimate):
        raise InputError("--guideline, --guideline-only and --estimate need --llm URL")
    if guideline_only and not examples:
        raise InputError("--guideline-only needs --examples to write the guideline from")
    progress = Path(f"{qrels}.progress")
    guideline_file = guideline or Path(f"{qrels}.guideline.txt")
    for output in qrels, progress:
        check_writable(output, filter(None, (pairs, examples, guideline_file)), "--qrels")

    on_reject = partial(report, "Rejected")
    rows = files.read_pairs(pairs, settings.reading, on_reject)
    known = files.read_examples(examples, settings.reading, on_reject) if examples else []
    top = labelling.top_grade(rows, known, top_grade)
    run = labelling.Labelling(settings, rows, known, top, Journal(progress), _say)
    with judges.chat_within_budget(settings) as chat:
        if chat:
            chosen = run.llm_judge(
                chat, guideline_file, named=bool(guideline), shots=shots, only_estimate=estimate
            )
        else:
            chosen = judges.LocalJudge(Evidence(settings.models), top, known)
        if chosen is None or guideline_only:
            return
        with bar("Judging", len(run.pairs)) as advance:
            labels = run.label(chosen, advance)
    if not labels:
        raise PoolError(f"{reports.NOT_ANSWERED}. {qrels} was not written.")

    escaped = write_qrels(qrels, rows, labels)
    answered = [labels[row.pair] for row in rows if row.pair in labels]
    unparsed = answered.count(None)
    _say(
        f"Wrote {count(len(answered) - unparsed, 'label')} from 0 to {top} to {qrels}, by "
        + (f"{chat.name}. Unparsed replies: {unparsed:,}." if chat else f"{judges.LOCAL_NAME}.")
    )
    if escaped:
        _say(f"White space or control characters are percent-encoded in {count(escaped, 'id')}.")
    for line in reports.agreement_with_labels(rows, labels, top):
        _say(line)
    if seen := len({row.pair for row in rows if row.label is not None} & dict(known).keys()):
        _say(
            f"\nAgreement may be too high, since the examples hold {count(seen, 'pair')} of these."
        )
    if left := len(rows) - len(answered):
        raise PoolError(
            f"the qrels lack {count(left, 'pair')}: {reports.NOT_ANSWERED}. Run it again to go on."
        )


@configured(*STORE, *LLM, "models", "embed")
def audit(
    settings: "Settings",
    only: Annotated[
        list[Part] | None, Option(help="What to audit. May be repeated. [default: all]")
    ] = None,
    sample: Annotated[int, Option(min=1, max=10_000, help="How many cases of each.")] = 100,
    worst: Annotated[int, Option(min=0, help="How many of the worst to show.")] = 5,
    seed: Annotated[int, Option(help="Another draws another sample.")] = 0,
    by: Annotated[By, Option(help="How to search.")] = By.WORDS,
    format_: Annotated[
        Format, Option("--format", help="JSON has one line for each part.")
    ] = Format.TEXT,
    estimate: Estimate = False,
) -> None:
    """Have a sample of links, search results and recommendations judged."""
    import orjson

    from newsweave.inference.opening import open_chat
    from newsweave.judging import auditing, reports
    from newsweave.judging.judges import LOCAL_NAME
    from newsweave.judging.sampling import Sampler
    from newsweave.store.database import Store
    from newsweave_models.relevance.evidence import Evidence

    if estimate and not settings.llm:
        raise InputError("--estimate needs --llm URL")
    unanswered = 0
    with Store.open(settings) as store, open_chat(settings, store) as chat:
        sampler = Sampler(settings, store, seed, by.value)
        samples = {p: sampler.sample(p.value, sample) for p in Part if not only or p in only}
        audits = {part: auditing.Audit(part.value, cases) for part, (cases, _) in samples.items()}
        prompts = [question.prompt for each in audits.values() for question in each.questions]
        if not prompts:
            raise InputError(f"the desk {settings.desk!r} has nothing to audit")
        if chat:
            print(reports.estimate(settings, prompts), file=sys.stdout if estimate else sys.stderr)
        if estimate:
            return
        judging = auditing.by_llm(chat) if chat else auditing.locally(Evidence(settings.models))
        for part, (_, origin) in samples.items():
            view = {"part": part, "from": origin, "judge": chat.name if chat else LOCAL_NAME}
            with bar(_TITLES[part], None):
                found = audits[part].run(judging, worst)
            unanswered += found["unanswered"]
            if format_ == Format.JSON:
                _say(orjson.dumps(view | found).decode())
            else:
                _write(view | found)
    if unanswered:
        raise PoolError(f"{unanswered:,} of the questions are left out: {reports.NOT_ANSWERED}")


def _write(view: dict[str, Any]) -> None:
    from newsweave.cli.terminal import Page
    from newsweave.judging.auditing import CONFIDENCE
    from newsweave.judging.reports import worded

    page = Page()
    page.line((_TITLES[view["part"]], "bold"), f", from {view['from']}")
    if view["judged"]:
        low, high = view["interval"]
        page.line(
            f"Precision {view['precision']:.2f}, {CONFIDENCE:.0%} interval "
            f"{low:.2f} to {high:.2f}: {view['right']:,} right of {view['judged']:,}, "
            f"by {view['judge']}",
            indent=2,
        )
    else:
        page.line("No case was judged." if view["sampled"] else "Nothing to sample.", indent=2)
    if view["unparsed"]:
        page.line(f"Unparsed replies, counted apart: {view['unparsed']:,}", indent=2)
    for name, measured in view["reliability"].items():
        page.line(f"The judge on {name} pairs: {worded(measured)}", indent=2)
        if not measured["beats_chance"]:
            page.line(
                ("That is not clearly above chance, so doubt the precision.", "red"), indent=4
            )
    if view["worst"]:
        page.line("The worst:", indent=2)
    for case in view["worst"]:
        for name in case.keys() - {"items"}:
            page.line((f"{name} {case[name] or '(too rare to show)'}", "cyan"), indent=4)
        for item in case["items"]:
            page.line(item["headline"], (f"  {item['id']}", "dim"), indent=4 + 2 * (len(case) > 1))
    page.line()
