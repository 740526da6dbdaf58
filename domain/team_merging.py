"""Merging two versions of a team that were edited from one base: a draft ("mine") and its file ("theirs").

Steps and connections are merged one by one, and key by key. Where both versions changed one value in different ways, or
one removed a step that the other changed or connected, they *clash*, and a person must choose.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeGuard

from pydantic import JsonValue

from teamrun.domain.model import Model
from teamrun.domain.team_origins import Data, canonical, find_origins, same
from teamrun.domain.validation.naming import key_in_words, title_of

_WIRE_PLACE = re.compile(r"(\S+) to (\S+)( \d+)?")
"""The key under which `layout` keeps a connection that was moved."""
_NEW = "\0+"
"""Begins the key of a step that the base lacks."""
_KEPT, _REMOVED = "Kept, with edits", "Removed"
_ABSENT: Any = "\0absent"
"""Stands for a key that a version lacks. No text of a team holds a NUL."""


class Clash(Model):
    what: str
    mine: JsonValue
    theirs: JsonValue
    """As with `mine`, null where that version has none."""


class Merged(Model):
    clashes: list[Clash]
    with_mine: dict[str, JsonValue]
    """Every edit of both versions, and the draft's where they clash."""
    with_theirs: dict[str, JsonValue]


def merge_teams(base: Data, mine: Data, theirs: Data) -> Merged:
    keeping, yielding = _Merger(mine_wins=True), _Merger(mine_wins=False)
    with_mine, with_theirs = (merger.value(base, mine, theirs, ()) for merger in (keeping, yielding))
    return Merged(clashes=keeping.clashes, with_mine=with_mine, with_theirs=with_theirs)


def _order(base: Data, mine: Data, theirs: Data) -> list[str]:
    """The draft's, unless the file was reordered. A key that only the other has keeps its neighbour."""
    reordered = [key for key in theirs if key in base] != [key for key in base if key in theirs]
    leading, other = (theirs, mine) if reordered else (mine, theirs)
    order = list(leading)
    for previous, key in pairwise([None, *other]):
        if key is not None and key not in leading:
            order.insert(0 if previous is None else order.index(previous) + 1, key)
    return order


def _is_graph(team: object) -> TypeGuard[Data]:
    def all_have(parts: object, *keys: str) -> bool:
        return isinstance(parts, list) and all(
            isinstance(part, dict) and all(isinstance(part.get(key), str) for key in keys) for part in parts
        )

    return (
        isinstance(team, dict)
        and all_have(team.get("nodes"), "id")
        and all_have(team.get("edges"), "from", "to")
        and isinstance(team.get("layout", {}), dict)
        and len({step["id"] for step in team["nodes"]}) == len(team["nodes"])
    )


def _referring(team: Data, names: Mapping[str, str]) -> Data:
    """The team with other names wherever it refers to a step."""

    def name(old: str) -> str:
        return names.get(old, old)

    def place(key: str) -> str:
        wire = key not in names and _WIRE_PLACE.fullmatch(key)
        return f"{name(wire[1])} to {name(wire[2])}{wire[3] or ''}" if wire else name(key)

    def listed(step: Data) -> Data:
        return step | {"each": name(step["each"])} if isinstance(step.get("each"), str) else step

    return team | {
        "nodes": list(map(listed, team["nodes"])),
        "edges": [wire | {end: name(wire[end]) for end in ("from", "to")} for wire in team["edges"]],
        "layout": {place(key): value for key, value in team.get("layout", {}).items()},
    }


@dataclass
class _Version:
    """A team whose parts have the same keys in every version, and refer to steps by those. A rename changes none."""

    settings: Data
    steps: dict[str, Data]
    wires: dict[str, Data]
    layout: Data

    @classmethod
    def of(cls, team: Data, base: Data) -> "_Version":
        step_origins, wire_origins = (find_origins(base, team, key) for key in ("nodes", "edges"))
        keys = {
            step["id"]: f"\0{step_origins[at]}" if at in step_origins else _NEW + step["id"]
            for at, step in enumerate(team["nodes"])
        }
        rest = _referring(team, keys)
        steps = {keys[step["id"]]: step for step in rest.pop("nodes")}
        wires = {str(wire_origins.get(at, canonical(wire))): wire for at, wire in enumerate(rest.pop("edges"))}
        return cls(rest, steps, wires, rest.pop("layout"))

    def wires_of(self, step: str) -> dict[str, Data]:
        return {key: wire for key, wire in self.wires.items() if step in (wire["from"], wire["to"])}

    def drop_wires(self, wires: Container[str]) -> None:
        self.wires = {key: wire for key, wire in self.wires.items() if key not in wires}

    def has_built_on(self, step: str, base: "_Version") -> bool:
        rewired = any(not same(wire, base.wires.get(key)) for key, wire in self.wires_of(step).items())
        return rewired or not same(self.steps[step], base.steps[step])


@dataclass
class _Merger:
    mine_wins: bool
    clashes: list[Clash] = field(default_factory=list)

    def value(self, base: object, mine: object, theirs: object, place: tuple[str, ...]) -> Any:  # noqa: ANN401 - data
        if same(mine, base):
            return theirs
        if same(theirs, base) or same(mine, theirs):
            return mine
        if _is_graph(base) and _is_graph(mine) and _is_graph(theirs):
            return self._team(_Version.of(base, base), _Version.of(mine, base), _Version.of(theirs, base), place)
        if isinstance(base, dict) and isinstance(mine, dict) and isinstance(theirs, dict):
            kinds = {canonical(each.get("kind")) for each in (base, mine, theirs)}
            if len(kinds) == 1:
                return self._keys(base, mine, theirs, place, {})
        self._note_clash(place, mine, theirs)
        return mine if self.mine_wins else theirs

    def _note_clash(self, place: tuple[str, ...], *values: Any) -> None:  # noqa: ANN401 - data
        mine, theirs = (None if value == _ABSENT else value for value in values)
        self.clashes.append(Clash(what=": ".join(place), mine=mine, theirs=theirs))

    def _keys(self, base: Data, mine: Data, theirs: Data, place: tuple[str, ...], names: Mapping[str, str]) -> Data:
        merged = {}
        for key in _order(base, mine, theirs):
            old, own, other = (each.get(key, _ABSENT) for each in (base, mine, theirs))
            merged[key] = self.value(old, own, other, (*place, names.get(key) or key_in_words(key)))
        return {key: value for key, value in merged.items() if value != _ABSENT}

    def _team(self, base: _Version, mine: _Version, theirs: _Version, place: tuple[str, ...]) -> Data:
        known = base.steps | theirs.steps | mine.steps
        titles = {key: title_of(step) for key, step in known.items()}
        wire_titles = {
            key: f"Connection from {titles.get(wire['from'], wire['from'])} to {titles.get(wire['to'], wire['to'])}"
            for key, wire in (base.wires | theirs.wires | mine.wires).items()
        }
        first = len(self.clashes)
        self._settle_removals(base, mine, theirs, {key: (*place, title) for key, title in titles.items()})
        steps = self._keys(base.steps, mine.steps, theirs.steps, place, titles)
        wires = self._keys(base.wires, mine.wires, theirs.wires, place, wire_titles)
        positions = {key: titles.get(key, "A connection") for key in mine.layout | theirs.layout}
        layout = self._keys(base.layout, mine.layout, theirs.layout, (*place, "Position"), positions)
        settings = self._keys(base.settings, mine.settings, theirs.settings, place, {})
        ids = {key: step["id"] for key, step in (known | steps).items()}
        self.clashes[first:] = [_with_ids(clash, ids) for clash in self.clashes[first:]]
        placed = {key: value for key, value in layout.items() if key in steps or key not in known}
        return _referring(settings | {"nodes": [*steps.values()], "edges": [*wires.values()], "layout": placed}, ids)

    def _settle_removals(
        self, base: _Version, mine: _Version, theirs: _Version, places: Mapping[str, tuple[str, ...]]
    ) -> None:
        """A step goes or stays together with its connections, so the versions are changed to agree on all of them."""
        contested = [
            (key, keeper, remover)
            for keeper, remover in ((mine, theirs), (theirs, mine))
            for key in base.steps
            if key in keeper.steps and key not in remover.steps and keeper.has_built_on(key, base)
        ]
        for key, keeper, remover in contested:
            self._note_clash(places[key], *(_KEPT if each is keeper else _REMOVED for each in (mine, theirs)))
            if (keeper is mine) == self.mine_wins:
                _forget_removal(key, base, remover)
            else:
                del keeper.steps[key]
                keeper.drop_wires(keeper.wires_of(key))


def _forget_removal(step: str, base: _Version, remover: _Version) -> None:
    """The other version then seems to have added the step, its connections, and the neighbours that went with it."""
    if step in remover.steps or not base.steps.pop(step, None):
        return
    wires = base.wires_of(step)
    base.drop_wires(wires)
    # One that now leads to or from a new step is an edit in its own right.
    kept = {key for key, wire in remover.wires.items() if _NEW in wire["from"] + wire["to"]}
    remover.drop_wires(wires.keys() - kept)
    for wire in wires.values():
        for end in ("from", "to"):
            _forget_removal(wire[end], base, remover)


def _with_ids(clash: Clash, ids: Mapping[str, str]) -> Clash:
    def plain(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return ids.get(value, value) if isinstance(value, str) else value

    return Clash(what=clash.what, mine=plain(clash.mine), theirs=plain(clash.theirs))
