"""Telling which part of an edited team was which part before, also where a step was renamed. It reads plain data."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

Data = dict[str, Any]
Origins = dict[int, int]
"""For each entry of a list that was there before, by its new position, its old one."""

_WIRE_IDENTITIES = [("id",), ("from", "to", "when"), ("from", "to"), ("from", "when"), ("to", "when")]
"""The keys by which a connection is recognised, surest first."""
_TELLING_KEYS = ("role", "instructions", "question", "run", "check", "team")


def same(one: object, other: object) -> bool:
    return canonical(one) == canonical(other)


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)  # as text, since 1 == True


def find_origins(before: Data, after: Data, key: str) -> Origins:
    """Of the list that both hold under that key."""
    if key == "nodes":
        return _of_steps(before, after)
    if key == "edges":
        return _of_wires(before, after)
    matcher = _Matcher(before[key], after[key])
    matcher.pair_by(canonical)
    matcher.pair_in_place(lambda _old, _new: 1)
    return matcher.origins


class _Matcher:
    def __init__(self, before: list[Any], after: list[Any]) -> None:
        self._before, self._after = before, after
        self.origins: Origins = {}

    def pair_by(self, identity: Callable[[Any], object], may: Callable[[Any], bool] = lambda _: True) -> None:
        """Among those left. `may` says which old entries take part."""
        free: dict[object, list[int]] = defaultdict(list)
        taken = set(self.origins.values())
        for position, old in enumerate(self._before):
            if position not in taken and may(old):
                free[identity(old)].append(position)
        for position, new in enumerate(self._after):
            if position not in self.origins and (candidates := free.get(identity(new))):
                self.origins[position] = candidates.pop(0)

    def pair_in_place(self, likeness: Callable[[Any, Any], int]) -> None:
        """Gives each entry that is left the most alike of the old ones that stood where it stands."""
        taken, start = set(self.origins.values()), 0
        for position, new in enumerate(self._after):
            if position not in self.origins:
                stop = next((i for i in range(start, len(self._before)) if i in taken), len(self._before))
                scores = {i: likeness(self._before[i], new) for i in range(start, stop)}
                if not any(scores.values()):
                    continue
                self.origins[position] = max(scores, key=scores.__getitem__)
                taken.add(self.origins[position])
            start = self.origins[position] + 1


def _parts(team: Data, key: str) -> list[Data]:
    """A faulty file may hold anything."""
    parts = team.get(key)
    return [part if isinstance(part, dict) else {} for part in parts] if isinstance(parts, list) else []


def _of_steps(before: Data, after: Data) -> Origins:
    def content(step: Data) -> str:
        return canonical(step | {"id": None})

    def likeness(old: Data, new: Data) -> int:
        if old.get("kind", "agent") != new.get("kind", "agent"):
            return 0
        shared = sum(bool(old.get(key)) and old.get(key) == new.get(key) for key in _TELLING_KEYS)
        return shared + len(old_ties[str(old.get("id"))] & new_ties[str(new.get("id"))])

    old_ties, new_ties = _ties(before), _ties(after)
    steps = _parts(after, "nodes")
    ids = {str(step.get("id")) for step in steps}
    matcher = _Matcher(_parts(before, "nodes"), steps)
    matcher.pair_by(canonical)
    # Before the ids, since a step may have been given the id of one that was removed.
    matcher.pair_by(content, lambda old: str(old.get("id")) not in ids)
    matcher.pair_by(lambda step: str(step.get("id")))
    matcher.pair_by(content)
    matcher.pair_in_place(likeness)
    return matcher.origins


def _ties(team: Data) -> dict[str, set[tuple[str, str]]]:
    """Where each step's connections come from and lead to."""
    ties: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for wire in _parts(team, "edges"):
        source, target = str(wire.get("from")), str(wire.get("to"))
        ties[source].add(("to", target))
        ties[target].add(("from", source))
    return ties


def _of_wires(before: Data, after: Data) -> Origins:
    old, new = _parts(before, "nodes"), _parts(after, "nodes")
    ids = {str(old[origin].get("id")): new[at].get("id") for at, origin in _of_steps(before, after).items()}
    renamed = [wire | {end: ids.get(str(wire.get(end))) for end in ("from", "to")} for wire in _parts(before, "edges")]
    matcher = _Matcher(renamed, _parts(after, "edges"))

    def pair_by(keys: tuple[str, ...]) -> None:
        matcher.pair_by(lambda wire: canonical([wire.get(key) for key in keys]), lambda wire: bool(wire.get(keys[0])))

    for identity in _WIRE_IDENTITIES:
        pair_by(identity)
    return matcher.origins
