"""Gives a command the options that only change settings, and hands it the settings."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]

KAFKA = ("kafka", "topic_prefix")
SERVING = ("feeds", "full_text", "host", "port")
STORE = ("data", "database", "desk")
LINKER = ("encoder", "models", "embed", "calibration")
LLM = ("llm", "llm_model")
READING = ("timezone", "date_order", "encoding")


class DateOrders(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def _option(kind: Any, metavar: str | None, help_: str) -> Any:
    return Annotated[kind | None, Option(metavar=metavar, help=help_)]


_OPTIONS = {
    "kafka": _option(str, "HOST:PORT", "The brokers, separated by commas."),
    "topic_prefix": _option(str, "NAME", "Of every topic and group. [default: newsweave]"),
    "feeds": _option(
        list[str], "OPML_OR_URL", "A feed, a list of feeds, or `starter`. May be repeated."
    ),
    "full_text": _option(
        list[str], "URL", "A feed whose articles to fetch whole. May be repeated."
    ),
    "host": _option(str, "ADDRESS", "Any but loopback needs a token. [default: 127.0.0.1]"),
    "port": _option(int, "N", "0 picks a free one. [default: 8000]"),
    "data": _option(Path, "DIR", "Where the store is. [default: newsweave-data]"),
    "database": _option(
        str, "URL", "Keep the store in PostgreSQL. NEWSWEAVE_DATABASE keeps a password out of `ps`."
    ),
    "desk": _option(str, "NAME", "The stream to use. [default: default]"),
    "encoder": _option(
        str,
        "NAME",
        "static, minilm, multilingual, or a model that you have calibrated. "
        "[default: the store's, or static]",
    ),
    "models": _option(Path, "DIR", "Where models are kept. [default: the Hugging Face cache]"),
    "embed": _option(
        list[str], "URL", "A server that runs the encoder, such as `infer`. May be repeated."
    ),
    "calibration": _option(
        Path, "FILE", "The link scorer's weights. [default: the store's own, if any]"
    ),
    "device": _option(str, "NAME", "cpu, cuda or cuda:N. [default: cuda if present]"),
    "llm": _option(list[str], "URL", "An OpenAI-compatible server, or `local`. May be repeated."),
    "llm_model": _option(str, "NAME", "The language model to ask."),
    "timezone": _option(str, "ZONE", "For times that name no zone. [default: UTC]"),
    "date_order": _option(DateOrders, None, "How to read a date such as 03/04/2014."),
    "encoding": _option(str, "NAME", "Of the files. [default: utf-8]"),
}


def configured(*names: str) -> Callable[[Command], Command]:
    """The command's first parameter is the settings. Those of its own that name one count too."""

    def decorate(command: Command) -> Command:
        _, *own = signature(command).parameters.values()
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=_OPTIONS[name])
            for name in names
        ]

        @wraps(command)
        def run(**given: Any) -> None:
            from newsweave.settings import Settings

            command(Settings.load(given), **{each.name: given[each.name] for each in own})

        # Typer reads both.
        run.__signature__ = Signature(own + shared)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in own + shared}
        return run

    return decorate
