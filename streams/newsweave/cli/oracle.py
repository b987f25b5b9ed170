"""`newsweave oracle`: check a model, correct a link, and learn from verdicts."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from newsweave.cli.configuring import LLM, STORE, configured
from newsweave.cli.models import report_scores
from newsweave.cli.progress import bar
from newsweave.errors import InputError, PoolError

if TYPE_CHECKING:
    from newsweave.oracle.checking import Record
    from newsweave.settings import Settings

app = Typer(help="Check the LLM that doubtful links are put to.", no_args_is_help=True)


class Relation(StrEnum):
    EVENT = "same-event"
    STORY = "same-story"
    NONE = "unrelated"


@app.command()
@configured(*STORE, *LLM, "models", "calibration")
def check(settings: "Settings") -> None:
    """Print a model's accuracy, kappa, speed and cost on hard pairs, beside the scorer's."""
    from newsweave.cli.terminal import plain
    from newsweave.inference.opening import open_chat
    from newsweave.oracle import checking
    from newsweave_models.linking.scorer import LEVELS
    from newsweave_models.oracle.reliability import trust

    # Without the store, answers do not come from its cache, so the speed is the model's own.
    with open_chat(settings, None) as chat:
        if not chat:
            raise InputError("name a model with --llm URL and --llm-model NAME")
        probes, scorer = checking.probes_and_scorer(settings)
        model = checking.check_model(probes, chat)
    if model.missed == len(probes):
        raise PoolError("no server answered")
    for name, ours, theirs in zip(
        ["", *_rows(scorer, settings)],
        ["scorer", *_rows(scorer, settings).values()],
        [plain(chat.name), *_rows(model, settings).values()],
        strict=True,
    ):
        print(f"{name:32}{ours:>10}   {theirs}")
    for level in LEVELS:
        weights = trust(model.outcomes, level)
        counts = weights and f"a yes counts {weights.yes:+.1f} and a no {weights.no:+.1f}"
        print(f"On {level} links {counts or 'it is not reliable enough to be asked'}.")


def _rows(record: "Record", settings: "Settings") -> dict[str, str]:
    from newsweave.cli.terminal import measure
    from newsweave_models.oracle.agreement import Agreement

    pairs, rows = len(record.outcomes), {}
    whole = Agreement.of((each.same, each.answer) for each in record.outcomes)
    rows[f"accuracy on {pairs} hard pairs"] = measure(whole.accuracy)
    for source in dict.fromkeys(each.source for each in record.outcomes):
        its = [(each.same, each.answer) for each in record.outcomes if each.source == source]
        rows[f"  on {len(its)} {source}"] = measure(Agreement.of(its).accuracy)
    tokens = 1000 * record.prompt_tokens // pairs, 1000 * record.reply_tokens // pairs
    cost = settings.llm_cost(*tokens)
    return rows | {
        "kappa": measure(whole.kappa),
        "with no clear answer": str(whole.unanswered),
        "pairs a second": f"{(pairs - record.missed) / record.seconds:,.1f}",
        "tokens for 1,000 pairs": f"{sum(tokens):,}",
        "cost of 1,000 pairs": "no prices" if cost is None else f"{cost:.4f}",
    }


@app.command()
@configured(*STORE, "models", "calibration")
def correct(
    settings: "Settings",
    ids: Annotated[tuple[str, str], Argument(metavar="ITEM ITEM")],
    relation: Annotated[Relation, Argument()],
) -> None:
    """Say how two items are related. The linker follows, and models are probed with it."""
    from newsweave.cli.terminal import plain
    from newsweave.editing.relating import relate
    from newsweave.store.database import Store
    from newsweave_models.linking.scorer import LEVELS

    share = dict(zip(Relation, (*LEVELS, None), strict=True))[relation]
    with Store.open_to_edit(settings) as store:
        for item in relate(store, settings.desk, ids, share):
            print(plain("{id} is in event {event}, story {story}.".format_map(item)))


@app.command()
@configured(*STORE, "models", "calibration")
def retrain(settings: "Settings") -> None:
    """Train the link scorer on corrections, and on the groups that verdicts have weighed."""
    from newsweave.calibration.calibrating import refit
    from newsweave.calibration.judged import judged_items
    from newsweave.store.database import Store

    with Store.open(settings) as store, store.reading() as connection:
        items, labels = judged_items(connection, settings.desk)
    with bar("Training", 1) as advance:
        scores = refit(settings, items, labels, False, advance)
    report_scores(scores, settings.own_calibration)
