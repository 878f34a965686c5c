"""The settings: `lastfold.toml` in the home, overridden by `LASTFOLD_` variables."""

import difflib
import os
import tomllib
from fnmatch import fnmatch
from pathlib import Path

from pydantic import PositiveFloat, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from monitor.errors import UsageError
from monitor.settings.alerts import Alerts
from monitor.settings.files import FileOptions
from monitor.settings.gate import Gate
from monitor.settings.http import Http
from monitor.settings.scoring import Closes, Money
from monitor.settings.section import Section, Zone, paths_from
from monitor.settings.sources import Sources
from monitor.settings.variables import Variables


class ModelOptions(Section):
    expect_closes: bool | None = None
    bankroll: PositiveFloat | None = None


_WRITTEN_AS_DOLLARS = (None, "USD", "AUD", "CAD", "NZD", "HKD", "SGD", "MXN", "ARS", "CLP", "COP")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LASTFOLD_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    timezone: Zone = "UTC"
    cycle_seconds: PositiveFloat = 5
    bankroll: PositiveFloat | None = None
    money: Money = Money()
    closes: Closes = Closes()
    files: tuple[FileOptions, ...] = ()
    models: dict[str, ModelOptions] = {}
    sources: Sources = Sources()
    alerts: Alerts = Alerts()
    http: Http = Http()
    gate: Gate = Gate()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return Variables(settings_cls, init_settings()), init_settings

    def states_handicaps(self, name: str) -> bool:
        """Whether the user has said whose handicaps this file or source holds."""
        return any(each.handicaps for each in self.files) and bool(self.options_for(name).handicaps)

    def options_for(self, name: str) -> FileOptions:
        """How to read a file: by the first `[[files]]` table that its path or name matches."""
        names = name.lower(), Path(name).name.lower()
        matching = (o for o in self.files if any(fnmatch(n, o.match.lower()) for n in names))
        options = next(matching, FileOptions())
        # Money that names no currency is the home's, which "$10" in a home of pounds is not.
        dollar = options.dollar or (None if self.money.currency in _WRITTEN_AS_DOLLARS else "USD")
        zone = options.timezone or self.timezone
        return options.model_copy(update={"timezone": zone, "dollar": dollar})


def load(path: Path) -> Settings:
    """Read a settings file, which need not exist."""
    _check_environment()
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        values = tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))  # Pasted from a web page.
        with paths_from(path.parent):
            return Settings(**values)
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(each)}" for each in error.errors())
        raise UsageError(f"Fix the settings in {path} or the environment:{problems}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, SettingsError, OSError) as error:
        twice = ". Move its lines under the first such heading" * (" twice" in str(error))
        raise UsageError(f"Cannot read the settings in {path}: {error}{twice}") from None


def _check_environment() -> None:
    """pydantic ignores a variable that it does not know, which would hide a misspelling."""
    for variable in os.environ:
        heading, nested, _ = variable.removeprefix("LASTFOLD_").lower().partition("__")
        if variable.startswith("LASTFOLD_") and heading not in Settings.model_fields:
            nearest = difflib.get_close_matches(heading, Settings.model_fields, n=1, cutoff=0.8)
            if nearest or nested:
                hint = f"; did you mean LASTFOLD_{nearest[0].upper()}?" if nearest else "."
                raise UsageError(f"{variable} is not a setting{hint}")


def _describe(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if key == "files" and error["type"] == "tuple_type":
        return "files: write the heading with two brackets, as [[files]]"
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}"
    schema = Settings.model_json_schema()
    tables = [schema, *schema["$defs"].values()]
    known = {name for table in tables for name in table.get("properties", ())}
    typed = str(error["loc"][-1])
    if typed in known:
        return f"{key} is not a setting: {typed} belongs under another heading"
    nearest = difflib.get_close_matches(typed, known, n=1)
    return f"{key} is not a setting" + (f"; did you mean {nearest[0]}?" if nearest else "")
