"""What has changed in a run's state, so that recording it costs the same however large it has grown."""

import json
from collections.abc import Iterator

from pydantic import BaseModel

from teamrun.domain.model import Model
from teamrun.domain.run.state import State
from teamrun.domain.team import Node, Team

_TABLES = ("agents", "results", "left", "pending")
"""The fields whose entries are followed one by one."""
_REQUIRED = [name for name, field in State.model_fields.items() if field.is_required()]

_Container = dict[str, object] | list[object] | set[object]


class Changes(Model):
    """From one state of a run to the next."""

    parts: str
    """The state's JSON with only the fields that differ, and of a table only such entries."""
    keys: dict[str, list[str]] = {}
    """Of each table that has lost an entry, or changed its order."""
    path_kept: int = 0
    """How many steps come before those in `parts`."""

    def applied_to(self, last: State) -> State:
        """The two states share whatever is the same."""
        parts = State.model_validate({name: getattr(last, name) for name in _REQUIRED} | json.loads(self.parts))
        update = {name: getattr(parts, name) for name in parts.model_fields_set}
        for name in update.keys() & _TABLES:
            table = getattr(last, name) | update[name]
            update[name] = {key: table[key] for key in self.keys[name]} if name in self.keys else table
        if "path" in update:
            update["path"] = last.path[: self.path_kept] + parts.path
        return last.model_copy(update=update)


def _containers(value: object) -> Iterator[_Container]:
    """All that can change in place. Teams and steps never do."""
    if isinstance(value, BaseModel) and not isinstance(value, Team | Node):
        value = vars(value)
    if isinstance(value, dict | list | set):
        yield value
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            if not isinstance(inner, str | int | float | None):
                yield from _containers(inner)


class _Shadow:
    """A shallow copy of each container in a value. Comparing those is far quicker than comparing or writing models."""

    __slots__ = ("_copies", "_live", "_value")

    def __init__(self, value: object) -> None:
        self._value = value
        self._live = list(_containers(value))
        self._copies = [each.copy() for each in self._live]

    def fits(self, value: object) -> bool:
        return value is self._value and self._live == self._copies


def _changed(shadows: dict[str, _Shadow], values: dict[str, object]) -> dict[str, object]:
    """Those that no longer fit their shadows, which are then renewed."""
    changed = {key: value for key, value in values.items() if not (key in shadows and shadows[key].fits(value))}
    shadows |= {key: _Shadow(value) for key, value in changed.items()}
    return changed


class Tracker:
    """Follows a state that is changed in place."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._fields: dict[str, _Shadow] = {}
        self._tables: dict[str, dict[str, _Shadow]] = {name: {} for name in _TABLES}
        self._path: list[str] = []

    def changes(self) -> Changes:
        """Since the last call. At the first, the parts are a whole state."""
        state, keys = self._state, {}
        fields = {name: value for name, value in vars(state).items() if name not in {*_TABLES, "path"}}
        parts = _changed(self._fields, fields)
        for name, shadows in self._tables.items():
            table = getattr(state, name)
            entries = _changed(shadows, table)
            if list(shadows) != list(table):
                keys[name], self._tables[name] = list(table), {key: shadows[key] for key in table}
            if entries or name in keys:
                parts[name] = entries
        kept = len(self._path) if state.path[: len(self._path)] == self._path else 0
        if state.path != self._path:
            parts["path"], self._path = state.path[kept:], list(state.path)
        text = state.model_copy(update=parts).model_dump_json(include=set(parts))
        return Changes(parts=text, keys=keys, path_kept=kept)
