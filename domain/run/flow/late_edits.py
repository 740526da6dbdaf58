"""Edits that an agent makes after it has completed its step."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.commands import Audit
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import ending
from teamrun.domain.run.results import Audited
from teamrun.domain.run.visit import Phase, Visit


def look_for(run: Run, agent: Agent) -> None:
    """Once a turn is over in which the agent may have written after completing."""
    if agent.wrote_late is None or agent.in_turn or run.state.closing:
        return
    late, agent.wrote_late = run.visit(agent.wrote_late), None
    if late and late.after and not (late.wanted_check and not late.checked):  # a check yet to run sees them itself
        run.do(Audit(visit=late.id, since=late.after))
    if agent.profile.cwd == run.state.workspace:
        ending.look_again(run)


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
