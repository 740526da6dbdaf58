"""Resume: ending a pause, or trying a stalled step again."""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery, usage_limits
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls import rewind
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import checks, cycle_limit, questions, watching
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.status import stalls
from teamrun.domain.run.visit import Visit

_RETRIED = {
    Reason.NO_PROGRESS,
    Reason.STEP_FAILED,
    Reason.COMMAND_FAILED,
    Reason.READ_ONLY_BROKEN,
    Reason.MACHINE_FAULT,
    Reason.SECRET,
    Reason.CI_CHANGED,
    Reason.REVIEW_ITEMS,
    Reason.RED_BASE,
    Reason.NO_WINNER,
}
_ANSWERED_IN_THE_CONSOLE = {Reason.TRUST, Reason.PERMISSION_PROMPT, Reason.HALF_TYPED, Reason.QUEUED}


def _visits_to_retry(run: Run) -> list[tuple[Visit, Reason]]:
    stalled = ((visit, visit.stall) for visit in run.state.visits.values() if not visit.command)
    return [(visit, stall.reason) for visit, stall in stalled if stall and stall.reason in _RETRIED]


def _agents_to_retry(run: Run) -> list[tuple[Agent, Reason]]:
    stalled = ((agent, agent.stall) for agent in run.state.agents.values())
    return [(agent, stall.reason) for agent, stall in stalled if stall and stall.reason not in _ANSWERED_IN_THE_CONSOLE]


def can_resume(run: Run) -> bool:
    return bool(run.state.paused or _visits_to_retry(run) or _agents_to_retry(run) or watching.is_cut_off(run))


def resume(run: Run, _: Control) -> str:
    if not can_resume(run):
        why = " ".join(f"{stall.meaning} {stall.remedy}" for stall in stalls(run))
        raise RefusedError(f"There is nothing to resume. {why or f'The run is on {run.whereabouts()}.'}")
    if run.state.paused:
        run.state.paused = None
        return "Resumed."
    for visit, reason in _visits_to_retry(run):
        _retry_visit(run, visit, reason)
    for agent, reason in _agents_to_retry(run):
        if not usage_limits.try_now(run, agent):
            _retry_agent(run, agent, reason)
    watching.look_now(run)
    run.log("control", "A person resumes the run")
    return "Resumed."


def _retry_visit(run: Run, visit: Visit, reason: Reason) -> None:
    if reason is Reason.NO_PROGRESS:
        cycle_limit.admit(run, visit)
    elif reason is Reason.STEP_FAILED:
        questions.reopen(run, visit, "A person has seen that you could not do the step, and asks you to try again.")
    elif reason is Reason.COMMAND_FAILED:
        checks.repeat(run, visit)
    elif reason is Reason.READ_ONLY_BROKEN and visit.outgoing:
        visit.outgoing.risks.append(
            f"The repository changed during the read-only {run.label(visit.step)}; a person kept that."
        )
    elif reason is Reason.CI_CHANGED:
        watching.approve_ci_change(run)
    elif reason is Reason.REVIEW_ITEMS:
        run.split(visit).is_reviewed = True
    elif reason is Reason.RED_BASE:
        run.split(visit).queue.answer = None
        run.split(visit).queue.look_again()
    elif visit.is_runs_start and run.state.start_from and run.state.path:
        rewind.put_files_back(run, visit, run.state.start_from, Stop())
    visit.stall = None


def _retry_agent(run: Run, agent: Agent, reason: Reason) -> None:
    agent.given_up = agent.attended = False
    agent.stall, agent.tries, agent.crashes, agent.failed_starts = None, 0, 0, 0
    if visit := run.working_visit(agent):
        visit.nudges = 0
    if reason is Reason.NO_REPLY:
        for asker in run.state.agents.values():
            if asker.awaits.pop(agent.id, None) is not None:
                delivery.send(
                    run, asker, Purpose.NOTICE, text=f"{run.label(agent.step)} does not answer. Go on without it."
                )
    elif agent.console is ConsoleState.ERROR or reason is Reason.WITH_PERSON:
        delivery.carry_on(run, agent)
    elif reason is not Reason.NO_COMPLETION:
        run.do(Stop(consoles={agent.id: agent.generation}))
        delivery.cut_short(run, agent)
