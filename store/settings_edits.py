"""Changing a settings file key by key, so that its comments and order stay."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import JsonValue
from tomlkit.exceptions import TOMLKitError

from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model
from teamrun.domain.settings import ProjectSettings, Settings
from teamrun.store import edits
from teamrun.store.home import Home
from teamrun.store.saved_items import Place
from teamrun.store.settings import check_settings, load_settings, project_settings, read_settings
from teamrun.store.text import decode, read_bytes


class SettingsFile(Model):
    path: str
    written: dict[str, JsonValue]
    """The settings that the file itself sets."""
    problem: str | None


class SettingsView(Model):
    user: SettingsFile
    project: SettingsFile | None
    effective: Settings | None
    """The settings in force: the project's over the user's over the defaults. None while a file has a problem."""
    project_keys: list[str]
    """The keys that a project may set."""


def _file(home: Home, path: Path, model: type[ProjectSettings]) -> SettingsFile:
    try:
        return SettingsFile(path=str(path), written=read_settings(path, model, home), problem=None)
    except BadInputError as error:
        return SettingsFile(path=str(path), written={}, problem=str(error))


def view_settings(home: Home, project: Path | None) -> SettingsView:
    user, path = _file(home, home.settings, Settings), project_settings(home, project)
    own = _file(home, path, ProjectSettings) if path else None
    return SettingsView(
        user=user,
        project=own,
        effective=None if user.problem or (own and own.problem) else load_settings(home, project),
        project_keys=[field.alias or name for name, field in ProjectSettings.model_fields.items()],
    )


def _merge(table: MutableMapping[str, Any], changes: Mapping[str, JsonValue]) -> None:
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, dict):
            if not isinstance(table.get(key), MutableMapping):
                table[key] = {}
            _merge(table[key], value)
        elif key not in table or repr(table[key]) != repr(value):
            table[key] = value


def change_settings(home: Home, project: Path | None, scope: Place, changes: Mapping[str, JsonValue]) -> SettingsView:
    """`changes` is a JSON merge patch: tables merge, and null takes a key out."""
    path = home.settings if scope == "global" else project_settings(home, project)
    if not path:
        raise BadInputError("There is no project here for these settings. Name one, or change your own.")
    with edits.changing(home):
        _patch(home, path, scope, changes)
    return view_settings(home, project)


def _patch(home: Home, path: Path, scope: Place, changes: Mapping[str, JsonValue]) -> None:
    try:
        document = tomlkit.parse(decode(path, read_bytes(path)) if path.exists() else "")
        _merge(document, changes)
    except (TOMLKitError, RecursionError) as error:
        raise BadInputError(f"{path} cannot be changed: {error}. Make the edit in the file itself.") from None
    text = document.as_string()
    check_settings(text, path, Settings if scope == "global" else ProjectSettings, home)
    edits.replace(path, edits.encode("settings file", text), 0o600 if scope == "global" else 0o644)


def change_allowances(home: Home, project: Path, change: AllowanceChange) -> Allowances:
    """They go in the user's own file, where no repository can set them."""
    with edits.changing(home):
        allowances = load_settings(home, None).projects.get(str(project), Allowances()).changed(change)
        keys: dict[str, JsonValue] = {key: value or None for key, value in allowances.model_dump().items()}
        _patch(home, home.settings, "global", {"projects": {str(project): keys if any(keys.values()) else None}})
    return allowances
