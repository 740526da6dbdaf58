"""The phased teams of DavinciDreams' fork of Roo Code, and their conversion to a native team."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from teamrun.domain.team import NODE, Edge, Node, Team
from teamrun.domain.team_parts import MAX_STEPS, Label, Line, NodeKind, OnFailure, Part, Prose
from teamrun.domain.validation.findings import Location

ROLES = {"architect": "Architect", "code": "Developer", "debug": "Debugger", "ask": "Advisor"}
READ_ONLY_MODE = "ask"
_ID_LENGTH = 56


class PhaseAgent(Part):
    mode: Label
    role: Line = ""
    instruction: Prose
    worktree: Annotated[Line, Field(max_length=200)] = ""

    @property
    def title(self) -> str:
        return self.role.strip()[:200] or ROLES.get(self.mode) or re.sub(r"[-_]", " ", self.mode).capitalize()


class TeamPhase(Part):
    name: Label
    label: Line = ""
    concurrent: bool = False
    require_approval: bool = False
    abort_on_child_failure: bool = False
    agents: list[PhaseAgent] = Field(min_length=1, max_length=MAX_STEPS)


class PhasedTeam(Part):
    source: Annotated[Line, Field(alias="$source")] = ""
    slug: Label
    name: Label
    description: Line = ""
    conventions: Annotated[Line, Field(max_length=200)] = ""
    orchestrator_mode: Label = "architect"
    """The mode of whoever calls `run_team_phase`. A whole run needs no orchestrator."""
    phases: list[TeamPhase] = Field(min_length=1, max_length=MAX_STEPS)


@dataclass
class _Drawing:
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    origins: dict[str, Location] = field(default_factory=dict)

    def add(self, name: str, after: list[str], origin: Location, **fields: object) -> str:
        step = stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:_ID_LENGTH] or "step"
        if step in self.origins:
            step = next(free for n in range(2, len(self.nodes) + 2) if (free := f"{stem}-{n}") not in self.origins)
        self.nodes.append(NODE.validate_python({"id": step} | fields))
        self.edges += [Edge(source=source, target=step) for source in after]
        self.origins[step] = origin
        return step


def convert(phased: PhasedTeam) -> tuple[Team, dict[str, Location]]:
    """The native team, and for each of its steps the place in the Roo file that it stands for."""
    drawing = _Drawing()
    last = drawing.add("start", [], ("phases",), kind=NodeKind.START)
    for position, phase in enumerate(phased.phases):
        last = _draw_phase(drawing, phase, last, ("phases", position))
    drawing.add("end", [last], ("phases",), kind=NodeKind.END)
    settings = {"name": phased.name, "description": phased.description, "conventions": phased.conventions or None}
    return Team.model_validate(settings | {"nodes": drawing.nodes, "edges": drawing.edges}), drawing.origins


def _draw_phase(drawing: _Drawing, phase: TeamPhase, last: str, origin: Location) -> str:
    """Returns the one step that the next phase follows."""
    if phase.require_approval:
        question = f'Start the phase "{phase.label[:200] or phase.name}"?'
        last = drawing.add(
            f"approve {phase.name}", [last], origin, kind=NodeKind.WAIT, question=question, approval=True
        )
    together = phase.concurrent and len(phase.agents) > 1
    steps: list[str] = []
    for position, agent in enumerate(phase.agents):
        step = drawing.add(
            f"{phase.name} {agent.title}",
            [last] if together or not steps else steps[-1:],
            (*origin, "agents", position),
            role=agent.title,
            phase=phase.name,
            instructions=agent.instruction,
            worktree=agent.worktree.strip() or None,
            read_only=agent.mode == READ_ONLY_MODE,
            own_agent=True,
            on_failure=OnFailure.CANCEL_SIBLINGS if together and phase.abort_on_child_failure else OnFailure.CONTINUE,
        )
        steps.append(step)
    return drawing.add(f"{phase.name} done", steps, origin, kind=NodeKind.JOIN) if together else steps[-1]
