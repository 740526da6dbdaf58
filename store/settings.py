"""The user's `settings.toml`, with a project's laid over it."""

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


def load_settings(home: Home, project: Path | None) -> Settings:
    values = _read(home.settings, Settings, home)
    # With TEAMRUN_HOME set to the project's own folder, the one file is the user's.
    if project and (path := project / PROJECT_FOLDER / "settings.toml") != home.settings:
        values |= _read(path, ProjectSettings, home)
    return Settings.model_validate(values)


def _read(path: Path, model: type[ProjectSettings], home: Home) -> dict[str, Any]:
    if not path.exists() and not path.is_symlink():
        return {}
    try:
        values = tomllib.loads(decode(path, read_bytes(path)))
        model.model_validate(values, by_alias=True, by_name=False)
    except RecursionError:
        raise BadInputError(f"{path} is nested too deeply. Flatten it.") from None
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
