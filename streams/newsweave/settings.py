"""Settings, from options, then `NEWSWEAVE_*` variables, then `newsweave.toml`."""

import tomllib
from collections.abc import Mapping
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from newsweave.errors import InputError

if TYPE_CHECKING:
    from newsweave.reading.items import Reading

FILE = Path("newsweave.toml")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NEWSWEAVE_", env_ignore_empty=True)

    data: Path = Path("newsweave-data")
    desk: str = Field("default", min_length=1, max_length=200)
    encoder: str | None = None
    models: Path | None = None
    calibration: Path | None = None
    timezone: ZoneInfo | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    encoding: str = "utf-8"

    @property
    def reading(self) -> "Reading":
        from newsweave.reading.items import Reading

        return Reading(self.desk, self.timezone or UTC, self.date_order, self.encoding)

    @property
    def own_calibration(self) -> Path:
        return self.calibration or self.data / "calibration.safetensors"

    @classmethod
    def load(cls, options: Mapping[str, Any]) -> Self:
        """Options that are None were not given. Those that are not settings are ignored."""
        given = {name: options[name] for name in cls.model_fields if options.get(name) is not None}
        try:
            settings = cls(**given)
        except ValidationError as error:
            problems = (f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
            where = f"options, NEWSWEAVE_* variables and {FILE}"
            raise InputError(f"bad setting {'; '.join(problems)}. Check the {where}.") from None
        for name, value in settings:
            if isinstance(value, Path):
                setattr(settings, name, value.expanduser())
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
        return init_settings, env_settings, InitSettingsSource(settings_cls, _from_file())


def _from_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        table = tomllib.loads(FILE.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {FILE}: {error}") from error
    return {name.lower().replace("-", "_"): value for name, value in table.items()}
