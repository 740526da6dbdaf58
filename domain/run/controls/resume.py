"""Resume: ending a pause, or trying a stalled step again."""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery, usage_limits
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.commands import Rewind, Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import questions, transitions
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.view import stalls
from teamrun.domain.run.visit import Visit

_ANSWERED_IN_THE_CONSOLE = {Reason.TRUST, Reason.PERMISSION_PROMPT, Reason.HALF_TYPED, Reason.QUEUED}


def resume(run: Run, _: Control) -> str:
    if run.state.paused:
        run.state.paused = None
        return "Resumed."
    retried = [_retry_visit(run, visit) for visit in list(run.state.visits.values())]
    retried += [usage_limits.try_now(run, agent) or _retry_agent(run, agent) for agent in run.state.agents.values()]
    if not any(retried):
        why = " ".join(f"{stall.meaning} {stall.remedy}" for stall in stalls(run))
        raise RefusedError(f"There is nothing to resume. {why or f'The run is on {run.whereabouts()}.'}")
    run.log("control", "A person resumes the run")
    return "Resumed."


def _retry_visit(run: Run, visit: Visit) -> bool:
    reason = visit.hold.reason if visit.hold and not visit.job else None
    if reason is Reason.NO_PROGRESS:
        transitions.admit(run, visit)
    elif reason is Reason.STEP_FAILED:
        questions.reopen(run, visit, "A person has seen that you could not do the step, and asks you to try again.")
    elif reason is Reason.READ_ONLY_BROKEN and visit.outgoing:
        visit.outgoing.risks.append(
            f"The repository changed during the read-only {run.label(visit.step)}; a person kept that."
        )
    elif reason is not Reason.MACHINE_FAULT:
        return False
    elif run.state.start_from and run.state.path and (snapshot := run.state.start_from.visit.checkpoint):
        run.start_job(visit, Rewind(checkpoint=snapshot, stop=Stop(), since=run.state.start_from.visit.boundary))
    visit.hold = None
    return True


def _retry_agent(run: Run, agent: Agent) -> bool:
    reason = agent.trouble and agent.trouble.reason
    if reason is None or reason in _ANSWERED_IN_THE_CONSOLE:
        return False
    agent.given_up = agent.attended = False
    agent.trouble, agent.tries, agent.crashes, agent.failed_starts = None, 0, 0, 0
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
    return True
