"""Opens the language model and the encoder, wherever the settings say that they run."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from newsweave.errors import InputError, PoolError
from newsweave.inference.addresses import address
from newsweave.lifecycle import at_stop
from newsweave.settings import Settings
from newsweave.store.database import Store
from newsweave_models.encoders import Encoder
from newsweave_models.encoders.catalogue import Choice
from newsweave_models.language.chat import Chat

if TYPE_CHECKING:
    from newsweave.inference.thrift import Model
    from newsweave_models.encoders.accelerated import TorchEncoder

LOCAL = "local"
"""In place of a URL, it runs the language model in this process."""


@contextmanager
def open_chat(settings: Settings, store: Store | None) -> Iterator[Chat | None]:
    """None unless the user has named one. Leaving makes the calls in flight return at once."""
    if not settings.llm:
        yield None
        return
    from newsweave.inference.ledger import Ledger, StoredLedger
    from newsweave.inference.thrift import Thrifty

    ledger = StoredLedger(store) if store and store.may_write else Ledger(store)
    with (
        (_local if LOCAL in settings.llm else _served)(settings) as model,
        closing(Thrifty(model, ledger, settings.llm_budget)) as chat,
    ):
        yield chat


@contextmanager
def _served(settings: Settings) -> Iterator["Model"]:
    from newsweave.inference.completions import MOST_BYTES, Completions
    from newsweave.inference.pool import Pool

    addresses = [address(url, settings.llm_key, "llm") for url in settings.llm]
    with Pool("llm", addresses, settings.llm_concurrency, settings.llm_timeout, MOST_BYTES) as pool:
        try:
            offered = [settings.llm_model] if settings.llm_model else pool.models()
        except PoolError as error:
            raise InputError(f"{error}. Without --llm-model, it must say what it offers.") from None
        if len(offered) != 1:
            shown = ", ".join(ascii(name[:100]) for name in offered[:50]) or "none"
            raise InputError(f"name a model with --llm-model. The server offers {shown}.")
        yield Completions(pool, offered[0], settings.llm_reasoning_tokens)


@contextmanager
def _local(settings: Settings) -> Iterator["Model"]:
    if len(settings.llm) > 1 or not settings.llm_model:
        raise InputError(f"--llm {LOCAL} stands alone, and needs --llm-model NAME_OR_DIR")
    need_torch(f"--llm {LOCAL}")
    from newsweave_models.language.local import LocalChat

    limits = settings.llm_timeout, settings.llm_reasoning_tokens
    with closing(LocalChat(settings.llm_model, settings.models, settings.device, *limits)) as model:
        yield model


def open_encoder(settings: Settings, choice: Choice) -> Encoder | None:
    """None stands for the static encoder, which has no model to run elsewhere."""
    if settings.embed:
        return _pooled(settings, choice)
    if settings.device and choice.model:
        return open_torch_encoder(settings, choice.model)
    return choice.load(settings.models)


def open_torch_encoder(settings: Settings, model: str) -> "TorchEncoder":
    need_torch("an encoder on a device")
    from newsweave_models.encoders import hub
    from newsweave_models.encoders.accelerated import TorchEncoder

    return TorchEncoder(hub.fetch(model, settings.models, for_torch=True), settings.device)


def _pooled(settings: Settings, choice: Choice) -> Encoder:
    if not choice.model:
        raise InputError(
            "the static encoder runs in this process. Leave out --embed, or start a new store "
            "with the encoder that the servers have, such as --encoder minilm."
        )
    from newsweave.inference.embeddings import CONCURRENCY, MOST_BYTES, PooledEncoder
    from newsweave.inference.pool import Pool

    addresses = [address(url, settings.embed_key, "embed") for url in settings.embed]
    pool = Pool("embedding", addresses, CONCURRENCY, settings.embed_timeout, MOST_BYTES)
    try:
        encoder = PooledEncoder(pool, settings.embed_model or choice.model)
    except PoolError:
        pool.close()
        raise
    at_stop.callback(pool.close)
    return encoder


def need_torch(what: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(f"{what} needs torch and transformers. Install the extra: .[torch]")
