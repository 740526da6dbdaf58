"""The user's `settings.toml`, with a project's laid over it."""

import re
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model
from teamrun.domain.settings import ProjectSettings, Settings
from teamrun.domain.validation.findings import Code, Location
from teamrun.domain.validation.schema import Fault, explain
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.text import decode, read_bytes

_MOST_LEVELS = 50
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){50}""")
"""tomllib's time and memory grow with the square of the number of a key's parts."""


class SettingFault(Model):
    location: Location
    complaint: str
    """A sentence without its subject, such as "must be a whole number"."""

    @classmethod
    def at(cls, location: Location, complaint: str) -> Self:
        """Pydantic marks a fault in a table's key with a further part."""
        return cls(location=tuple(part for part in location if part != "[key]"), complaint=complaint)


class SettingsError(BadInputError):
    def __init__(self, path: Path, faults: list[SettingFault]) -> None:
        lines = (Fault(fault.location, Code.BAD_VALUE, fault.complaint).describe() for fault in faults)
        super().__init__("\n".join(f"{path}: {line}" for line in lines))
        self.faults = faults


def load_settings(home: Home, project: Path | None) -> Settings:
    values = read_settings(home.settings, Settings, home)
    if path := project_settings(home, project):
        values |= read_settings(path, ProjectSettings, home)
    return Settings.model_validate(values)


def project_settings(home: Home, project: Path | None) -> Path | None:
    """The project's settings file. With TEAMRUN_HOME set to the project's own folder, that file is the user's."""
    path = project / PROJECT_FOLDER / "settings.toml" if project else None
    return None if path == home.settings else path


def read_settings(path: Path, model: type[ProjectSettings], home: Home) -> dict[str, Any]:
    if not path.exists() and not path.is_symlink():
        return {}
    values = parse_settings(decode(path, read_bytes(path)), path)
    check_settings(values, path, model, home)
    return values


def parse_settings(text: str, path: Path) -> dict[str, Any]:
    too_deep = BadInputError(f"{path} is nested too deeply. Flatten it.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadInputError(f'{path} is not valid TOML: {error}. Write each setting as key = "value".') from None
    if _nests_deeper(values, _MOST_LEVELS):
        raise too_deep
    return values


def _nests_deeper(value: object, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(not levels or _nests_deeper(part, levels - 1) for part in parts)


def check_settings(values: dict[str, Any], path: Path, model: type[ProjectSettings], home: Home) -> None:
    try:
        model.model_validate(values, by_alias=True, by_name=False)
    except ValidationError as error:
        faults = [SettingFault.at(fault.location, _complaint(fault, model, home)) for fault in explain(error, model)]
        raise SettingsError(path, faults) from None


def _complaint(fault: Fault, model: type[ProjectSettings], home: Home) -> str:
    users_keys = {field.alias for field in Settings.model_fields.values()}
    if model is ProjectSettings and fault.code is Code.UNKNOWN_KEY and fault.location[0] in users_keys:
        return f"is each user's own choice, so a project cannot set it. Move it to {home.settings}."
    return fault.complaint
