"""The `newsweave` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import io
import os
import sys

import typer

from newsweave.cli import (
    browse,
    edit,
    grow,
    infer,
    ingest,
    judge,
    kafka,
    keeping,
    models,
    oracle,
    outlets,
    readers,
    run,
    search,
    timeline,
    train,
    watchlist,
)
from newsweave.errors import NewsweaveError
from newsweave_models.errors import ModelError

app = typer.Typer(
    help="Turns a stream of articles and posts into events, stories and cited timelines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ingest.ingest)
app.command()(run.run)
app.command()(infer.infer)
for command in kafka.worker, kafka.publish, kafka.subscribe, kafka.redrive:
    app.command()(command)
app.command()(browse.stories)
app.command()(browse.show)
app.command()(search.search)
app.command()(readers.feed)
app.command()(readers.replay)
app.command()(timeline.timeline)
app.command()(browse.export)
for upkeep in keeping.backup, keeping.restore, keeping.expire:
    app.command()(upkeep)
app.command()(models.calibrate)
app.command()(train.train)
app.command()(judge.judge)
app.command()(judge.audit)
app.add_typer(edit.app, name="edit")
app.add_typer(models.app, name="models")
app.add_typer(oracle.app, name="oracle")
app.add_typer(outlets.app, name="outlets")
app.add_typer(timeline.app, name="topics")
for step in grow.grow, grow.accept, grow.reject:
    watchlist.app.command()(step)
app.add_typer(watchlist.app, name="watchlist")


def _flush() -> None:
    """Left to the interpreter, a full disk would end in the report of an ignored exception."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise NewsweaveError(f"cannot write the output: {error.strerror}") from error


def main() -> None:
    # The matrices are small, so BLAS threads would only spin on cores that other stages need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many small objects and few cycles. Looking for cycles took a tenth of a run.
    gc.set_threshold(200_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal may lack an item's alphabet. Exports are bytes, and stay exact.
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            app(prog_name="newsweave")
        finally:
            _flush()
    except (NewsweaveError, ModelError, OSError) as error:
        sys.exit(f"newsweave: {error}")
    finally:
        # The interpreter would otherwise search all that was imported for cycles as it ends.
        gc.freeze()
