"""From the plain data of a team file to a team and its findings.

Where the data does not fit the model, a mended copy goes through the graph checks, so that one attempt shows as many
faults as possible. Findings that the mending itself may have caused are left out.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.team import Team
from teamrun.domain.validation import check_team
from teamrun.domain.validation.findings import Code, Finding, name_connection, name_step
from teamrun.domain.validation.naming import for_the_canvas
from teamrun.domain.validation.schema import Fault, explain

_STAND_INS: dict[str, dict[str, str]] = {"nodes": {"id": "?"}, "edges": {"from": "?", "to": "?"}}
_CHOICE_KEYS = {"mode", "onEnd", "kind", "handoff", "onFailure", "match", "keep"}
"""Keys that take one of a few words, in any letter case."""
_ROUTING_KEYS = {"id", "kind", "from", "to", "when", "match", "each"}
_INDEPENDENT_OF_ROUTING = {
    Code.BAD_ID,
    Code.BAD_VALUE,
    Code.DUPLICATE_ID,
    Code.UNKNOWN_PROVIDER,
    Code.UNKNOWN_EFFORT,
    Code.UNKNOWN_STEP,
    Code.INTO_START,
    Code.OUT_OF_END,
    Code.CONTRADICTION,
    Code.TOO_LARGE,
}


def check_document(
    data: dict[str, Any], providers: Mapping[str, Capabilities], default_provider: str | None
) -> tuple[Team | None, list[Finding]]:
    team, faults = read_team(data)
    if team:
        return team, check_team(team, providers, default_provider)
    mended, lost = _mend(deepcopy(data), faults)
    further = check_team(mended, providers, default_provider) if mended else []
    if lost:
        further = [f for f in further if f.code in _INDEPENDENT_OF_ROUTING and f.location[:2] not in lost]
    return None, [_to_finding(fault, data) for fault in faults] + further


def read_team(data: dict[str, Any]) -> tuple[Team | None, list[Fault]]:
    """Only the keys of the file format are taken, not their Python names. `$schema` is for editors."""
    data = _with_choices_in_lower_case({key: value for key, value in data.items() if key != "$schema"})
    try:
        return Team.model_validate(data, by_alias=True, by_name=False), []
    except ValidationError as error:
        return None, explain(error, Team)


def _with_choices_in_lower_case(part: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {
        key: value.lower() for key, value in part.items() if key in _CHOICE_KEYS and isinstance(value, str)
    }
    for key in ("nodes", "edges"):
        if isinstance(inner := part.get(key), list):
            lowered[key] = [_with_choices_in_lower_case(each) if isinstance(each, dict) else each for each in inner]
    if isinstance(team := part.get("team"), dict):
        lowered["team"] = _with_choices_in_lower_case(team)
    return part | lowered


def _to_finding(fault: Fault, data: dict[str, Any]) -> Finding:
    match fault.location:
        case ("nodes" | "edges" as key, int(position), *_):
            part = data[key][position] if isinstance(data[key][position], dict) else {}
        case _:
            return Finding.at(fault.location, fault.code, fault.describe())
    # The canvas leads to the innermost step or connection, so it needs only the keys within that.
    inner = max(i for i, each in enumerate(fault.location) if each in _STAND_INS) + 2
    problem = for_the_canvas(fault.describe(skipping=min(inner, max(2, len(fault.location) - 1))), {})
    finding = Finding.at(fault.location, fault.code, fault.describe(skipping=2), problem=problem)
    if key == "edges":
        subject = name_connection(_label(part, "from") or "?", _label(part, "to") or "?")
        return finding.of(subject).model_copy(update={"edge": position})
    step = _label(part, "id")
    subject = name_step(step) if step else f"Step number {position + 1}"
    return finding.of(subject).model_copy(update={"node": step})


def _label(part: dict[str, Any], key: str) -> str | None:
    return str(part[key])[:200] if isinstance(part.get(key), str | int | float) else None


def _mend(data: dict[str, Any], faults: list[Fault]) -> tuple[Team | None, set[tuple[str, int]]]:
    """The team without its faulty values, and the steps and connections whose place in the graph was lost."""
    lost: set[tuple[str, int]] = set()
    for _ in range(2):  # the value under a respelled key may be faulty too
        for fault in faults:
            match fault.location:
                case (str(key), int(position), *within) if key in _STAND_INS:
                    part = data[key][position] if isinstance(data[key][position], dict) else {}
                    if not within or (not _respell_or_drop(part, within, fault) and within[0] in _ROUTING_KEYS):
                        lost.add((key, position))
                    data[key][position] = part
                case _:
                    _respell_or_drop(data, list(fault.location), fault)
        for key, position in lost:
            data[key][position] = _STAND_INS[key] | data[key][position]
        team, faults = read_team({"name": "?"} | data)
        if team:
            return team, lost
    return None, lost


def _respell_or_drop(part: dict[str, Any], within: list[str | int], fault: Fault) -> bool:
    value = part.pop(str(within[0]), None)
    if fault.meant and len(within) == 1:
        part.setdefault(fault.meant, value)
        return True
    return False
