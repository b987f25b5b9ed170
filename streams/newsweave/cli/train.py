"""`newsweave train`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from newsweave.cli import options
from newsweave.cli.configuring import LLM, READING, STORE, configured
from newsweave.cli.progress import bar
from newsweave.errors import InputError
from newsweave_models.neural.recipe import ENCODER, Article, Input, Recipe

if TYPE_CHECKING:
    from newsweave.settings import Settings
    from newsweave.store.database import Store

MOST_SHARE = 0.99


@configured(*STORE, *LLM, *READING, "device", "models")
def train(
    settings: "Settings",
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="NEWS BEHAVIORS", help="Logs in MIND format. [default: the stored clicks]"
        ),
    ] = None,
    transformer: Annotated[
        str,
        Option("--encoder", metavar="NAME", help="A Hugging Face name or a directory."),
    ] = ENCODER,
    fine_tune: Annotated[
        bool, Option("--fine-tune/--frozen", help="Train the encoder too, which wants a GPU.")
    ] = False,
    reads: Annotated[
        Input | None,
        Option(
            "--input",
            help="What follows the title. [default: description if there are any, or title]",
        ),
    ] = None,
    descriptions: Annotated[
        Path | None, Option(metavar="FILE", help="A table or JSON of category and description.")
    ] = None,
    epochs: Annotated[int, Option(metavar="N", min=1, help="The best is kept.")] = Recipe.epochs,
    polarization: Annotated[
        float, Option(metavar="SHARE", help="Of the loss, for a penalty on partisan words.")
    ] = 0,
    headline: Annotated[
        float, Option(metavar="SHARE", help="Of the loss, for guessing a masked headline word.")
    ] = 0,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32)] = 0,
    model: options.Ranker = None,
) -> None:
    """Train the neural ranker, whose score then feeds the desk's live ranker."""
    from newsweave import outputs
    from newsweave.inference.opening import need_torch
    from newsweave.store.database import Store
    from newsweave.training import logs, places

    need_torch("training")
    if files and len(files) < 2:
        raise InputError("give the file of news and then one or more of behaviours, or no files")
    if not (0 <= polarization <= MOST_SHARE and 0 <= headline <= MOST_SHARE):
        raise InputError(f"--polarization and --headline are shares, from 0 to {MOST_SHARE}")
    if descriptions and reads not in (None, Input.DESCRIPTION):
        raise InputError(f"--input {reads} reads no descriptions, so leave out --descriptions")
    encoder = _encoder(transformer)

    with ExitStack() as stack:
        if files:
            store, log = None, logs.from_mind(files[0], files[1:], settings.reading)
        else:
            store = stack.enter_context(Store.open(settings))
            log = logs.from_store(store, settings.desk)
        articles, examples = logs.examples(log)
        if polarization and not any(article.stance for article in articles):
            raise InputError(
                "--polarization needs articles with a stance. Train on the stored clicks, with "
                "items that state one or after `newsweave outlets import`."
            )
        path = model or places.model_file(settings, settings.desk)
        outputs.check_writable(path, filter(None, [*(files or ()), descriptions]))
        described = {}
        if reads in (None, Input.DESCRIPTION):
            described = _descriptions(settings, store, descriptions, log.articles.values())
    if reads is Input.DESCRIPTION and not described:
        raise InputError("--input description needs --descriptions FILE, or --llm to write them")
    reads = reads or (Input.DESCRIPTION if described else Input.TITLE)
    until = log.impressions[-1].time
    recipe = Recipe(
        encoder, fine_tune, reads, described, epochs, polarization, headline, seed, until
    )

    from newsweave.training.learning import Figures, learn
    from newsweave_models.neural.backbone import Backbone, Frozen, Tokenized

    def freeze(backbone: Backbone, texts: Tokenized) -> Frozen:
        return Frozen.of(backbone, texts, advance)

    def shown(figures: Figures) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())

    backbone = Backbone(encoder, settings.models, settings.device)
    _say(
        f"Training on {len(examples):,} impressions and {len(articles):,} articles, "
        f"with input {reads}, on {backbone.device}."
    )
    with bar("Training", 1 if fine_tune else 2) as advance:
        best = learn(
            recipe,
            backbone,
            articles,
            examples,
            freeze,
            advance,
            lambda epoch, figures: _say(f"epoch {epoch}: {shown(figures)}"),
        )
    outputs.replace(path, best.model.pack())
    print(f"Epoch {best.epoch} did best on the latest tenth of the log: {shown(best.figures)}")
    print(f"Saved {path}." + ("" if model else " The desk's feeds use it from now on."))


def _encoder(name: str) -> str:
    from newsweave_models.encoders import catalogue

    if (encoder := catalogue.choose(name).model) is None:
        raise InputError(f"training needs a transformer, such as minilm, and {name} is none")
    # A server may start in another folder.
    directory = Path(encoder).expanduser()
    return str(directory.resolve()) if directory.is_dir() else encoder


def _descriptions(
    settings: "Settings", store: "Store | None", file: Path | None, articles: Iterable[Article]
) -> dict[str, str]:
    """Those in `file` come before those saved, and the language model writes what is missing."""
    from newsweave.inference.opening import open_chat
    from newsweave.reading.items import Reading
    from newsweave.training import descriptions, places

    own = places.descriptions_file(settings, settings.desk)
    saved = descriptions.read(own, Reading()) if own.exists() else {}
    given = descriptions.read(file, settings.reading) if file else {}
    if file and not any(given.values()):
        raise InputError(f"{file} has no descriptions")
    missing = descriptions.missing(articles, saved | given)
    if missing and settings.llm:
        with open_chat(settings, store) as chat:
            assert chat
            if written := descriptions.write(chat, missing):
                descriptions.save(own, saved := saved | written)
                _say(f"Wrote {len(written)} descriptions to {own}. To change one, edit it there.")
        missing = {name: within for name, within in missing.items() if name not in written}
    if missing and (saved or file or settings.llm):
        _say(f"{len(missing)} categories have no description, such as {next(iter(missing))!r}.")
    return {name: text for name, text in (saved | given).items() if text}


def _say(message: str) -> None:
    print(message, file=sys.stderr)
