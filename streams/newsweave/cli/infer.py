"""`newsweave infer`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from newsweave.cli.configuring import configured

if TYPE_CHECKING:
    from newsweave.settings import Settings


@configured("device", "models", "host", "port")
def infer(
    settings: "Settings",
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="Or a Hugging Face name or a directory. [default: minilm]"),
    ] = None,
) -> None:
    """Serve an encoder to commands that are given --embed. Run one for each GPU."""
    from newsweave.service import inferring

    inferring.run(settings)
