"""`newsweave feed` and `newsweave replay`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.configuring import READING, STORE, configured
from newsweave.cli.progress import bar
from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.settings import Settings

SCORED_SHARE = 0.2
"""The last of a log is also scored by itself, since the ranker starts with nothing learned."""


@configured(*STORE)
def feed(
    settings: "Settings",
    reader: Annotated[str, Argument(metavar="READER", help="Their id, as in clicks.")],
    limit: Annotated[int, Option(min=1, max=1000, help="How many to show.")] = 20,
    as_json: Annotated[bool, Option("--json", help="Write the entries as JSON Lines.")] = False,
) -> None:
    """Show a reader's feed, and why each item is in it."""
    import orjson

    from newsweave.cli.terminal import Page, moment
    from newsweave.readers.feeds import Feeds
    from newsweave.reading.clicks import reader_named
    from newsweave.store.database import Store
    from newsweave.training.serving import patiently

    with Store.open(settings) as store, patiently():
        entries = Feeds(settings, store).page(settings.desk, reader_named(reader), limit)["results"]
    if not entries:
        print(f"The desk {settings.desk!r} has nothing new for this reader.", file=sys.stderr)
    page = Page()
    for rank, entry in enumerate(entries, 1):
        if as_json:
            sys.stdout.buffer.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
            continue
        facts = (entry["id"], entry["source"], moment(entry["published"]))
        page.line((f"{rank:>2}. {entry['title'] or entry['text']}", "bold"))
        page.line((" · ".join(filter(None, facts)), "dim"), indent=4)
        page.line((entry["reason"], "cyan"), indent=4)
        page.line()


@configured(*STORE, *READING, "device", "models")
def replay(
    settings: "Settings",
    news: Annotated[Path, Argument(metavar="NEWS.tsv")],
    behaviours: Annotated[list[Path], Argument(metavar="BEHAVIORS.tsv...")],
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each impression's ranks here.")
    ] = None,
    model: options.Ranker = None,
) -> None:
    """Take MIND click logs through the live ranker in time order, and score it."""
    from statistics import fmean

    from newsweave.readers import replaying
    from newsweave.reading.mind import read_impressions, read_news
    from newsweave.training.replaying import adviser_for
    from newsweave_models.ranking.measures import NAMES, measure

    if predictions and predictions.exists() and any(map(predictions.samefile, [news, *behaviours])):
        raise InputError(f"--predictions would write over {predictions}, which is to be read")
    articles = read_news(news, settings.reading)
    impressions = read_impressions(behaviours, settings.reading)
    if unknown := {id_ for one in impressions for id_ in one.shown} - articles.keys():
        print(f"{len(unknown):,} of the items shown are not in {news}.", file=sys.stderr)
    adviser = adviser_for(settings, model, articles, impressions)
    ranked = replaying.replay(articles, impressions, adviser)
    scores = []
    with (
        predictions.open("w", encoding="utf-8") if predictions else nullcontext() as file,
        bar("Replaying", len(impressions)) as advance,
    ):
        for one, ranks in zip(impressions, ranked, strict=True):
            if file:
                file.write(f"{one.id} [{','.join(map(str, ranks.tolist()))}]\n")
            scores.append(one.labels and measure(ranks, one.labels))
            advance(1)

    if not any(scores):
        print("No impression has items both clicked and not, so none is scored.", file=sys.stderr)
        return
    print(f"{'':9}{'impressions':>12}", *(f"{name:>8}" for name in NAMES))
    last = scores[int(len(scores) * (1 - SCORED_SHARE)) :]
    for name, some in ("all", scores), (f"last {SCORED_SHARE:.0%}", last):
        if scored := [each for each in some if each]:
            means = (f"{fmean(column):8.4f}" for column in zip(*scored, strict=True))
            print(f"{name:9}{len(scored):12}", *means)
