"""Applying an edit of the team to a live run."""

from teamrun.domain.addresses import RunGraph
from teamrun.domain.kept_settings import CONFINING
from teamrun.domain.run.agents import access
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import no_progress
from teamrun.domain.run.flow.cycle_limit import admit_blocked
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import ROOT, Phase
from teamrun.domain.team import Team, TeamStep


def _calls(team: Team) -> list[object]:
    """All that the addresses and scopes of called teams rest on."""
    steps = (node for node in team.every_node() if isinstance(node, TeamStep))
    return [
        (
            step.id,
            step.splits,
            step.keep,
            step.called.mode,
            step.called.edges,
            [(n.id, n.kind) for n in step.called.nodes],
        )
        for step in steps
    ]


def _keep_open_calls(run: Run, team: Team) -> None:
    if (run.in_phase(Phase.CALLING) or run.state.start_from) and _calls(team) != _calls(run.state.team):
        raise RefusedError("The edit changes the steps or connections of a called team. Apply it when that is over.")


def apply_edit(run: Run, control: Control) -> str:
    state, team = run.state, control.team
    if not team or control.revision is None:
        raise RefusedError("Apply an edit with `teamrun apply-edit`, which reads the saved team.")
    _keep_open_calls(run, team)
    nodes = RunGraph(team).nodes
    named = {
        *nodes,
        *state.root.left,
        *(name for visit in state.visits.values() for name in (visit.step.id, visit.target)),
    }
    kinds = {name: nodes[name].kind for name in named if name and name in nodes}
    if gone := [visit.step.id for visit in state.visits.values() if kinds.get(visit.step.id) is not visit.step.kind]:
        raise RefusedError(
            f"The run is on {', '.join(gone)}, which the edit removes or changes in kind. Keep it for now."
        )
    if team.mode is not state.team.mode:
        raise RefusedError("A run cannot change its mode. Put the mode back, or start a new run.")
    if team.edges != state.team.edges:
        if any(visit.scope != ROOT for visit in state.visits.values()) or state.start_from:
            raise RefusedError("The edit changes connections while parallel steps run. Apply it when they have met.")
        state.root.left = {name: left for name, left in state.root.left.items() if left.scope == ROOT and name in kinds}
    state.team, state.revision = team, control.revision
    state.project_check, state.inputs = control.project_check, control.inputs
    vars(run).pop("graph", None)
    no_progress.forget(run)
    for visit in state.visits.values():
        if visit.target not in kinds:
            visit.target = None
        if visit.stall and visit.stall.reason is Reason.NO_ROUTE:
            visit.stall = None
    if set(control.changed_settings) & set(CONFINING):
        access.outdate_consoles(run)
    settings = f"So do the changed settings: {', '.join(control.changed_settings)}." * bool(control.changed_settings)
    run.log("control", "The edited team applies from the next step", detail=settings)
    admit_blocked(run)
    return f"The edited team applies from the next step. {settings}".strip()
