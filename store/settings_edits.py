"""A settings file as a form shows it, and changing it key by key."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue, ValidationError
from pydantic_core import to_jsonable_python
from tomlkit.exceptions import TOMLKitError

from teamrun.domain.allowances import AllowanceChange, Allowances
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model
from teamrun.domain.settings import ProjectSettings, Settings
from teamrun.store import edits
from teamrun.store.home import Home
from teamrun.store.saved_items import Place
from teamrun.store.settings import (
    SettingFault,
    SettingsError,
    check_settings,
    load_settings,
    parse_settings,
    project_settings,
)
from teamrun.store.text import decode, read_bytes
from teamrun.store.toml_edits import rewritten

_MODELS: dict[Place, type[ProjectSettings]] = {"global": Settings, "project": ProjectSettings}


class SettingsFile(Model):
    path: str
    revision: str
    written: dict[str, JsonValue]
    """The settings that the file itself sets, also where some are faulty."""
    problem: str | None
    """Why the file cannot be used."""
    faults: list[SettingFault]
    """What is wrong with single values. Empty beside a problem: the file cannot be read at all."""


class SettingsView(Model):
    user: SettingsFile
    project: SettingsFile | None
    effective: Settings | None
    """The settings in force: the project's over the user's over the defaults. None while a file has a problem."""
    defaults: Settings
    project_keys: list[str]
    """The keys that a project may set."""


class SettingsChange(Model):
    scope: Place
    changes: dict[str, JsonValue]
    """A JSON merge patch of the settings: tables merge, and null takes a key out."""
    base_revision: str | None = None
    """The revision that was edited. With it, a file that has changed since is left alone."""


@dataclass(frozen=True)
class Rewrite:
    """A change that has been worked out, and not yet written."""

    path: Path
    text: str
    values: dict[str, Any]


def _content(path: Path) -> bytes:
    return read_bytes(path) if path.exists() or path.is_symlink() else b""


def _as_understood(values: dict[str, Any], model: type[ProjectSettings]) -> dict[str, Any]:
    """`enabled = "no"` is read as false, so it must not be shown as a text that is there."""
    try:
        return model.model_validate(values, by_alias=True, by_name=False).model_dump(mode="json", exclude_unset=True)
    except ValidationError:
        return dict(to_jsonable_python(values, inf_nan_mode="strings"))


def _file(home: Home, path: Path, scope: Place) -> SettingsFile:
    content, written, problem, faults = b"", {}, None, []
    try:
        content = _content(path)
        values = parse_settings(decode(path, content), path)
        written = _as_understood(values, _MODELS[scope])
        check_settings(values, path, _MODELS[scope], home)
    except BadInputError as error:
        problem, faults = str(error), error.faults if isinstance(error, SettingsError) else []
    revision = edits.revision_of(content)
    return SettingsFile(path=str(path), revision=revision, written=written, problem=problem, faults=faults)


def view_settings(home: Home, project: Path | None) -> SettingsView:
    user, path = _file(home, home.settings, "global"), project_settings(home, project)
    own = _file(home, path, "project") if path else None
    return SettingsView(
        user=user,
        project=own,
        effective=None if user.problem or (own and own.problem) else load_settings(home, project),
        defaults=Settings(),
        project_keys=[field.alias or name for name, field in ProjectSettings.model_fields.items()],
    )


def _patched(table: object, changes: Mapping[str, JsonValue]) -> dict[str, Any]:
    patched = dict(table) if isinstance(table, dict) else {}
    for key, value in changes.items():
        if value is None:
            patched.pop(key, None)
        else:
            patched[key] = _patched(patched.get(key), value) if isinstance(value, dict) else value
    return patched


def work_out(home: Home, project: Path | None, change: SettingsChange) -> Rewrite:
    path = home.settings if change.scope == "global" else project_settings(home, project)
    if not path:
        raise BadInputError("There is no project here for these settings. Name one, or change your own.")
    content = _content(path)
    text, revision = decode(path, content), edits.revision_of(content)
    edits.check_base("settings file", path, revision, change.base_revision or revision)
    before = parse_settings(text, path)
    try:
        values = _patched(before, change.changes)
        check_settings(values, path, _MODELS[change.scope], home)
        return Rewrite(path, rewritten(text, values), values)
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise BadInputError(f"{path} cannot be changed: {error}. Make the edit in the file itself.") from None


def _write(home: Home, project: Path | None, change: SettingsChange) -> None:
    rewrite = work_out(home, project, change)
    mode = 0o600 if change.scope == "global" else 0o644
    edits.replace(rewrite.path, edits.encode("settings file", rewrite.text), mode)


def change_settings(
    home: Home, project: Path | None, scope: Place, changes: Mapping[str, JsonValue], base_revision: str | None = None
) -> None:
    """`changes` is a JSON merge patch: tables merge, and null takes a key out."""
    with edits.changing(home):
        _write(home, project, SettingsChange(scope=scope, changes=dict(changes), base_revision=base_revision))


def change_allowances(home: Home, project: Path, change: AllowanceChange) -> Allowances:
    """They go in the user's own file, where no repository can set them."""
    with edits.changing(home):
        allowances = load_settings(home, None).projects.get(str(project), Allowances()).changed(change)
        keys: dict[str, JsonValue] = {key: value or None for key, value in allowances.model_dump().items()}
        changes: JsonValue = {str(project): keys if any(keys.values()) else None}
        _write(home, None, SettingsChange(scope="global", changes={"projects": changes}))
    return allowances
