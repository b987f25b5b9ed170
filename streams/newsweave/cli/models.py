"""The commands that prepare models: `calibrate` and `models fetch`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from newsweave.cli import options
from newsweave.cli.configuring import LINKER, READING, configured
from newsweave.cli.progress import bar

if TYPE_CHECKING:
    from newsweave.settings import Settings

app = Typer(help="Manage downloaded models.", no_args_is_help=True)


@app.command()
@configured("models")
def fetch(
    settings: "Settings",
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="The same as --models.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="[default: the one in the settings, or all]")
    ] = None,
    torch: Annotated[
        bool, Option("--torch", help="The weights that `infer` and the device setting need.")
    ] = False,
    llm_model: Annotated[
        str | None, Option(metavar="NAME", help="Fetch this model, for `--llm local`, instead.")
    ] = None,
    judge: Annotated[
        bool, Option("--judge", help="Fetch only what `judge` and `audit` need.")
    ] = False,
) -> None:
    """Download models, so that Newsweave can run offline."""
    from newsweave_models.encoders import catalogue, hub

    settings.models = folder.expanduser() if folder else settings.models
    if llm_model:
        print(f"{llm_model}: {hub.fetch_language_model(llm_model, settings.models)}")
        return
    if judge or not settings.encoder:
        from newsweave_models.relevance.evidence import MODELS

        for name in MODELS:
            print(f"judge: {hub.fetch_for_judge(name, settings.models)}")
    if judge:
        return
    for choice in [catalogue.choose(settings.encoder)] if settings.encoder else catalogue.SUPPORTED:
        found = choice.fetch(settings.models, for_torch=torch)
        print(f"{choice.name}: {found or 'installed with Newsweave'}")


@configured(*LINKER, *READING, "data", "database")
def calibrate(
    settings: "Settings",
    files: options.Files,
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of id, event and story. Without it, the default encoder's grouping "
            "is the teacher.",
        ),
    ] = None,
    multilingual: Annotated[
        bool, Option("--multilingual", help="The encoder knows other languages than English.")
    ] = False,
) -> None:
    """Train the link scorer on your own labels, or for another encoder."""
    from newsweave.calibration.calibrating import calibrate

    with bar("Training", 1) as advance:
        scores = calibrate(settings, files, labels, multilingual, advance)
    report_scores(scores, settings.own_calibration)


def report_scores(scores: Mapping[Any, tuple[float, float]], saved: Path) -> None:
    for level, (before, after) in scores.items():
        print(f"{level} B-cubed F1 on the items it learned from: {before:.3f}, now {after:.3f}")
    print(f"Saved {saved}. Items that arrive from now on are linked with it.")
