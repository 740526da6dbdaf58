"""The user's `settings.toml`, with a project's laid over it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import ProjectSettings, Settings
from teamrun.domain.validation.findings import Code
from teamrun.domain.validation.schema import Fault, explain
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.text import decode, read_bytes

_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){50}""")
"""tomllib's time and memory grow with the square of the number of a key's parts."""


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
    return check_settings(decode(path, read_bytes(path)), path, model, home)


def check_settings(text: str, path: Path, model: type[ProjectSettings], home: Home) -> dict[str, Any]:
    too_deep = BadInputError(f"{path} is nested too deeply. Flatten it.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        values = tomllib.loads(text)
        model.model_validate(values, by_alias=True, by_name=False)
    except RecursionError:
        raise too_deep from None
    except ValidationError as error:
        faults = [f"{path}: {_describe(fault, model, home)}" for fault in explain(error, model)]
        raise BadInputError("\n".join(faults)) from None
    except ValueError as error:
        raise BadInputError(f'{path} is not valid TOML: {error}. Write each setting as key = "value".') from None
    return values


def _describe(fault: Fault, model: type[ProjectSettings], home: Home) -> str:
    users_keys = {field.alias for field in Settings.model_fields.values()}
    if model is ProjectSettings and fault.code is Code.UNKNOWN_KEY and fault.location[0] in users_keys:
        return (
            f"`{fault.location[0]}` is each user's own choice, so a project cannot set it. Move it to {home.settings}."
        )
    return fault.describe()
