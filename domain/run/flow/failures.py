"""Steps whose failure is a result: the run goes on without them, and may drop their parallel siblings."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.consoles import MAX_CRASHES
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, StepStatus, Visit
from teamrun.domain.team import CommandStep, WorkStep
from teamrun.domain.team_parts import OnFailure


def _write_off(visit: Visit, handoff: Handoff, status: StepStatus) -> None:
    """Failure is a status, which routes by itself: see `ways_out`. Whatever flags the agent gave count for nothing."""
    handoff.sources[0].status, handoff.flags, visit.checked = status, {}, True


def go_on_without(run: Run, visit: Visit, handoff: Handoff) -> None:
    _write_off(visit, handoff, StepStatus.FAILED)
    if visit.agent_step.on_failure is OnFailure.CANCEL_SIBLINGS and (group := run.state.group_of(visit.scope)):
        for scope in run.state.scopes.values():
            scope.cancelled |= scope.id.startswith(group.prefix) and scope.id != visit.scope
        for other in sorted(run.state.visits_within(group.prefix), key=lambda each: len(each.scope)):
            if other is not visit and other.id in run.state.visits:
                _cancel(run, other, visit)


def _cancel(run: Run, visit: Visit, failed: Visit) -> None:
    """One that has completed still hands off, and a rewind is seen through. Their branches go no further."""
    is_running = isinstance(visit.step, CommandStep) and not visit.checked
    if (visit.phase is Phase.COMPLETED and not is_running) or visit.is_runs_start:
        return
    if visit.phase is Phase.BLOCKED or not isinstance(visit.step, WorkStep):
        if (stop := transitions.abandon(run, visit.scope)).commands:
            run.do(stop)
        transitions.arrive(run, visit.scope, visit.step.id, visit.incoming)
        return
    if agent := run.agent(visit):
        delivery.interrupt(run, agent)
    if visit.command:
        run.do(Stop(commands=[visit.command]))
    reason = f"Cancelled, as {run.label(failed.step)} failed."
    _write_off(visit, transitions.complete_unreported(run, visit, reason), StepStatus.CANCELLED)
    visit.command, visit.question, visit.released = None, None, True
    visit.inspected = is_running
    visit.target = next((edge.target for edge in run.graph.leaving(visit.step.id)), None)  # its branch ends there
    run.log("failed", f"{run.label(visit.step)} was cancelled", visit.step.id, reason)


def notice_death(run: Run, visit: Visit) -> None:
    """A CLI that a person quit, or that never got as far as its brief, still waits for a person."""
    agent = run.agent(visit)
    if visit.agent_step.on_failure is OnFailure.STALL or not (agent and agent.given_up and agent.stall):
        return
    stays_down = agent.stall.reason is Reason.NOT_STARTED and agent.briefed == visit.id
    if agent.crashes >= MAX_CRASHES or stays_down:
        reason = "Its CLI died, and could not be kept running."
        run.log("failed", f"{run.label(visit.step)} failed", visit.step.id, f"{reason}\n{agent.stall.detail}".strip())
        agent.given_up, agent.stall, agent.crashes, agent.failed_starts = False, None, 0, 0
        go_on_without(run, visit, transitions.complete_unreported(run, visit, reason))
