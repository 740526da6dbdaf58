"""Turns the plain data of a Roo file into a team and its findings, each placed in that file."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.roo import PhasedTeam, convert
from teamrun.domain.team import Team
from teamrun.domain.validation import check_team
from teamrun.domain.validation.findings import Code, Finding, Location, name_step
from teamrun.domain.validation.schema import Fault, explain


def is_phased(data: Mapping[str, Any]) -> bool:
    return "phases" in data and "nodes" not in data


def check_phased(
    data: dict[str, Any], path: PurePath, providers: Mapping[str, Capabilities], default_provider: str | None
) -> tuple[PhasedTeam | None, Team | None, list[Finding]]:
    data = {key: deepcopy(value) for key, value in data.items() if key != "$schema"} | {"$source": str(path)}
    phased, faults = _read(data)
    foreign = [fault for fault in faults if _is_foreign(fault)]
    for fault in foreign:
        reduce(getitem, fault.location[:-1], data).pop(fault.location[-1])  # type: ignore[arg-type]
    if foreign:
        phased, faults = _read(data)
    findings = [
        _finding(Fault(fault.location, Code.NO_EFFECT, "is not a known key, and is ignored.")) for fault in foreign
    ]
    findings += map(_finding, [*faults, *_faults_of_names(data, path.stem)])
    if not phased:
        return None, None, findings
    team, origins = convert(phased)
    return phased, team, findings + [_placed(f, team, origins) for f in check_team(team, providers, default_provider)]


def _is_foreign(fault: Fault) -> bool:
    """The format allows unknown keys. One that looks like a slip stays an error: it may be an approval."""
    return fault.code is Code.UNKNOWN_KEY and not fault.meant and '"' not in str(fault.location[-1])


def _read(data: dict[str, Any]) -> tuple[PhasedTeam | None, list[Fault]]:
    try:
        return PhasedTeam.model_validate(data, by_alias=True, by_name=False), []
    except ValidationError as error:
        return None, explain(error, PhasedTeam)


def _faults_of_names(data: dict[str, Any], stem: str) -> Iterator[Fault]:
    if isinstance(slug := data.get("slug"), str | int) and str(slug) != stem:
        yield Fault(
            ("slug",), Code.BAD_VALUE, f"must be {stem!r}, as the file is named. Change it, or rename the file."
        )
    first_named: dict[str, int] = {}
    for position, phase in enumerate(data["phases"] if isinstance(data.get("phases"), list) else []):
        name = phase.get("name") if isinstance(phase, dict) else None
        if name is not None and (first := first_named.setdefault(str(name), position)) != position:
            yield Fault(("phases", position, "name"), Code.DUPLICATE_ID, f"is that of phase {first + 1}. Rename one.")


def _subject(location: Location) -> tuple[str, int]:
    """How a message begins, and how many parts of the location that names."""
    match location:
        case ("phases", int(phase), "agents", int(agent), *_):
            return f"Phase {phase + 1}, agent {agent + 1}: ", 4
        case ("phases", int(phase), *_):
            return f"Phase {phase + 1}: ", 2
    return "", 0


def _finding(fault: Fault) -> Finding:
    subject, named = _subject(fault.location)
    return Finding.at(fault.location, fault.code, subject + fault.describe(skipping=named))


def _placed(finding: Finding, team: Team, origins: dict[str, Location]) -> Finding:
    match finding.location:
        case ("nodes", int(position)) if len(leaving := [e for e in team.edges if e.source == finding.node]) > 1:
            location = origins[leaving[0].target][:2]  # a fan-out is its concurrent phase
        case ("nodes", int(position), *within):
            location = (*origins[team.nodes[position].id], *within)
        case ("nodes" | "edges", *_):
            location = ("phases",)
        case _:
            return finding
    message = finding.message.removeprefix(f"{name_step(finding.node)}: ")
    subject, _ = _subject(location)
    return finding.model_copy(update={"location": location, "message": subject + message})
