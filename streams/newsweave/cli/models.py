"""The commands that prepare models: `calibrate` and `models fetch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from newsweave.cli import options
from newsweave.cli.progress import bar

app = Typer(help="Manage downloaded models.", no_args_is_help=True)


@app.command()
def fetch(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="The same as --models.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="[default: the one in the settings, or all]")
    ] = None,
    models: options.Models = None,
) -> None:
    """Download encoders, so that Newsweave can run offline."""
    from newsweave.settings import Settings
    from newsweave_models.encoders import catalogue

    settings = Settings.load({"encoder": encoder, "models": models or folder})
    for choice in [catalogue.choose(settings.encoder)] if settings.encoder else catalogue.SUPPORTED:
        print(f"{choice.name}: {choice.fetch(settings.models) or 'installed with Newsweave'}")


def calibrate(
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
    data: options.Data = None,
    database: options.Database = None,
    encoder: options.Encoder = None,
    models: options.Models = None,
    calibration: options.Calibration = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
) -> None:
    """Train the link scorer on your own labels, or for another encoder."""
    given = dict(locals())
    from newsweave.calibration.calibrating import calibrate
    from newsweave.settings import Settings

    settings = Settings.load(given)
    with bar("Training", 1) as advance:
        scores = calibrate(settings, files, labels, multilingual, advance)
    for level, (before, after) in scores.items():
        print(f"{level} B-cubed F1 on the items it learned from: {before:.3f}, now {after:.3f}")
    print(f"Saved {settings.own_calibration}. Items that arrive from now on are linked with it.")
