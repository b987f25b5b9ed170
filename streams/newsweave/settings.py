"""Settings, from options, then `NEWSWEAVE_*` variables, then `newsweave.toml`."""

import json
import logging
import os
import re
import tomllib
from collections.abc import Mapping
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from newsweave.errors import InputError, faults_of

if TYPE_CHECKING:
    from newsweave.reading.items import Reading

FILE = Path("newsweave.toml")
_QUOTED = re.compile(r"""\A(["'])([^"']*)\1\Z""")

log = logging.getLogger(__name__)


def _listed(value: object) -> object:
    """A variable separates its values with commas. An address may have commas, but no spaces."""
    if not isinstance(value, str):
        return value
    if value.startswith('["'):
        return json.loads(value)
    parts = re.split(r"\n|,(?:\s|(?=https?:))" if "://" in value else r"[,\n]", value)
    return [part.strip() for part in parts if part.strip()]


T = TypeVar("T")
Several = Annotated[list[T], NoDecode, BeforeValidator(_listed)]
Token = Annotated[SecretStr, Field(min_length=16)]
Origin = Annotated[
    str,
    BeforeValidator(lambda text: str(text).lower().rstrip("/")),
    Field(pattern="^https?://[^/]+$"),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NEWSWEAVE_", env_ignore_empty=True)

    data: Path = Path("newsweave-data")
    database: SecretStr | None = None
    qdrant: str | None = None
    qdrant_key: SecretStr | None = None
    retention_days: int | None = Field(None, ge=3, le=100_000)
    desk: str = Field("default", min_length=1, max_length=200)
    encoder: str | None = None
    models: Path | None = None
    calibration: Path | None = None
    timeline_weights: Path | None = None
    rankers: Path | None = None
    timezone: ZoneInfo | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    encoding: str = "utf-8"

    device: str | None = Field(None, pattern=r"^(cpu|cuda(:(0|[1-9]\d?))?)$")
    embed: Several[str] = []
    embed_key: SecretStr | None = None
    embed_model: str | None = None
    embed_timeout: float = Field(30, gt=0, le=3600)

    llm: Several[str] = []
    llm_model: str | None = None
    oracle: Literal["doubts", "every-candidate", "off"] = "doubts"
    oracle_calls: float = Field(0.098, ge=0, le=100)
    summary_calls: float = Field(0.055, ge=0, le=10)
    timeline_calls: int = Field(200, ge=0, le=10_000)
    llm_key: SecretStr | None = None
    llm_concurrency: int = Field(8, ge=1, le=1024)
    llm_timeout: float = Field(60, gt=0, le=3600)
    llm_reasoning_tokens: int | None = Field(None, ge=0, le=100_000)
    llm_calls_per_hour: int = Field(5000, ge=0)
    llm_tokens_per_hour: int = Field(5_000_000, ge=0)
    llm_prompt_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    llm_reply_price: float | None = Field(None, ge=0, allow_inf_nan=False)

    balance: float = Field(0.5, ge=0, le=1)

    alert_hours: float = Field(24, gt=0, le=1_000_000)
    mail_servers: Several[str] = []
    keep_searches: bool = True

    feeds: Several[str] = []
    full_text: Several[str] = []
    poll_seconds: float = Field(300, ge=1, le=7 * 24 * 3600)

    kafka: Several[str] = []
    topic_prefix: str = Field("newsweave", pattern=r"^[a-zA-Z0-9._-]{1,200}$")
    kafka_partitions: int = Field(6, ge=1, le=10_000)
    kafka_replicas: int | None = Field(None, ge=1)
    kafka_tls: bool | None = None
    kafka_ca_file: Path | None = None
    kafka_certificate: Path | None = None
    kafka_key_file: Path | None = None
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_user: str | None = None
    kafka_password: SecretStr | None = None

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    read_token: Several[Token] = []
    publish_token: Several[Token] = []
    feed_token: Several[Token] = []
    edit_token: Several[Token] = []
    allowed_hosts: Several[str] = []
    allowed_origins: Several[Origin] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None

    @property
    def tokens(self) -> list[tuple[str, str]]:
        """Each with the right that it gives."""
        lists = {"read": self.read_token, "publish": self.publish_token, "edit": self.edit_token}
        lists["feed"] = self.feed_token
        return [(token.get_secret_value(), right) for right in lists for token in lists[right]]

    @property
    def reading(self) -> "Reading":
        from newsweave.reading.items import Reading

        return Reading(self.desk, self.timezone or UTC, self.date_order, self.encoding)

    @property
    def own_calibration(self) -> Path:
        return self.calibration or self.data / "calibration.safetensors"

    @property
    def llm_budget(self) -> tuple[int, int]:
        return self.llm_calls_per_hour, self.llm_tokens_per_hour

    def llm_cost(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        """None if no price is set. Prices are for a million tokens."""
        if self.llm_prompt_price is None and self.llm_reply_price is None:
            return None
        read, written = self.llm_prompt_price or 0, self.llm_reply_price or 0
        return (prompt_tokens * read + reply_tokens * written) / 1e6

    @classmethod
    def load(cls, options: Mapping[str, Any]) -> Self:
        """Options that are None were not given. Those that are not settings are ignored."""
        given = {name: options[name] for name in cls.model_fields if options.get(name) is not None}
        if "data" in given:
            # An option names the store, whatever the environment or the file says.
            given.setdefault("database", None)
        try:
            settings = cls(**given)
        except ValidationError as error:
            where = f"options, NEWSWEAVE_* variables and {FILE}"
            raise InputError(f"bad setting {faults_of(error)}. Check the {where}.") from None
        for name, value in settings:
            if isinstance(value, Path):
                setattr(settings, name, _path(name, value))
        return settings

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        others = _from_variables(env_settings()), _from_file()
        return init_settings, *(InitSettingsSource(settings_cls, each) for each in others)


def _path(name: str, path: Path) -> Path:
    if re.search(r"[\x00-\x1f]", str(path)):
        raise InputError(
            f"bad setting {name}: {str(path)!r} has a control character. "
            f"In {FILE}, a path with backslashes goes in single quotes."
        )
    try:
        return path.expanduser()
    except RuntimeError:
        raise InputError(f"bad setting {name}: {path.parts[0]} is no user's home") from None


def _from_variables(values: Mapping[str, Any]) -> dict[str, Any]:
    """Docker's --env-file and cmd.exe keep a value's quotes, and a Windows file leaves a return."""
    from difflib import get_close_matches

    for variable in os.environ:
        prefix, _, name = variable.lower().partition("_")
        # Kubernetes adds variables of its own for a service of this name, so none is an error.
        if prefix == "newsweave" and name not in Settings.model_fields:
            for meant in get_close_matches(name, Settings.model_fields, 1, 0.85):
                log.warning("%s is not a setting. Is it NEWSWEAVE_%s?", variable, meant.upper())
    bare = {name: _QUOTED.sub(r"\2", str(value).strip()) for name, value in values.items()}
    return {name: value for name, value in bare.items() if value}


def _from_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        table = tomllib.loads(FILE.read_text("utf-8-sig"))
    except UnicodeError:
        raise InputError(f"cannot read {FILE}: save it as UTF-8") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {FILE}: {error}") from error
    return {name.lower().replace("-", "_"): value for name, value in table.items()}
