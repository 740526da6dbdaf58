"""Applying an edit of the team to a live run."""

from teamrun.domain.graph import Graph
from teamrun.domain.kept_settings import CONFINING
from teamrun.domain.run.agents import access
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import no_progress
from teamrun.domain.run.flow.cycle_limit import admit_blocked
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import ROOT


def apply_edit(run: Run, control: Control) -> str:
    state, team = run.state, control.team
    if not team or control.revision is None:
        raise RefusedError("Apply an edit with `teamrun apply-edit`, which reads the saved team.")
    kinds = {node.id: node.kind for node in team.nodes}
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
    run.graph = Graph(team)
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
