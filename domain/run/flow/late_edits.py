"""Edits that an agent makes after it has completed its step."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.results import Audited
from teamrun.domain.run.visit import Phase, Visit


def on_audited(run: Run, late: Visit, result: Audited) -> None:
    """Edits made after a completion are charged to that step, and told to the next."""
    if not result.changes:
        return
    late.after = result.snapshot
    run.remember(late)
    text = (
        f"{run.label(late.step)} changed files after completing: {listing([change.path for change in result.changes])}"
    )
    run.log("late-edit", text, late.step.id)
    arrived = (scope.outcome for scope in run.state.scopes.values() if scope.outcome)
    leaving = (visit.outgoing for visit in run.state.visits.values() if visit.outgoing)
    for handoff in (*arrived, *leaving):
        if any(source.visit == late.id for source in handoff.sources):
            handoff.risks.append(text)
    for visit in run.state.visits.values():
        if any(source.visit == late.id for source in visit.incoming.sources):
            visit.accounted_for = True
            if text not in visit.incoming.risks:
                visit.incoming.risks.append(text)
            if visit.phase is Phase.WORKING and (agent := run.agent(visit)) and agent.id != late.agent:
                delivery.send(run, agent, Purpose.NOTICE, visit, f"{text}. Take that into account.")
