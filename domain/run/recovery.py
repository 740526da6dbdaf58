"""A person stops the run, or gets a stalled one going."""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run import delivery, limits, movement, questions
from teamrun.domain.run.agent import Agent, Purpose
from teamrun.domain.run.commands import Restore, Rewind, Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control, Recording
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.steering import pick
from teamrun.domain.run.view import stalls
from teamrun.domain.run.visit import Phase, Visit

_ANSWERED_IN_THE_CONSOLE = {Reason.TRUST, Reason.PERMISSION_PROMPT, Reason.HALF_TYPED, Reason.QUEUED}


def pause(run: Run, _: Control) -> str:
    run.state.paused = run.state.paused or run.trouble(Reason.PAUSED)
    return "Paused. A turn under way goes on, and nothing new starts."


def on_recording(run: Run, event: Recording) -> None:
    """Nothing new starts while what happens cannot be written down."""
    paused = run.state.paused
    if event.failure:
        run.state.paused = paused or run.trouble(Reason.MACHINE_FAULT, event.failure)
    elif paused and paused.reason is Reason.MACHINE_FAULT:
        run.state.paused = None


def idle_checkouts(run: Run) -> list[str]:
    """Not that of a step which is under way, whose question is open, or whose agent has a text to hear."""
    visits = run.state.visits.values()
    askers = filter(None, (run.visit(visit.incoming.asked_by) for visit in visits))
    awaited = (agent for agent in run.state.agents.values() if agent.queue)
    in_use = {user.step.id for user in (*visits, *askers)} | {agent.step.id for agent in awaited}
    return [step.id for step in run.graph.nodes.values() if step.own_worktree and step.id not in in_use]


def close_consoles(run: Run, control: Control) -> None:
    stop = delivery.close_all(run)
    stop.request, stop.checkouts = control.id, idle_checkouts(run)
    if run.in_phase(Phase.PREPARING, Phase.WORKING):
        pause(run, control)
    run.log("control", "The consoles are closed; each reopens on its conversation when it is needed")
    run.do(stop)


def open_console(run: Run, control: Control) -> str:
    """For a person to type into. It starts no turn."""
    if not (agent := run.state.agents.get(control.agent or "")):
        raise RefusedError(f"Name the agent whose console to open: {', '.join(run.state.agents)}.")
    if agent.console is ConsoleState.CLOSED:
        run.log("control", f"A person opens the console of {run.label(agent.step)}", agent.step.id)
        delivery.launch(run, agent)
    return "The console opens."


def resume(run: Run, _: Control) -> str:
    if run.state.paused:
        run.state.paused = None
        return "Resumed."
    retried = [_retry_visit(run, visit) for visit in list(run.state.visits.values())]
    retried += [limits.try_now(run, agent) or _retry_agent(run, agent) for agent in run.state.agents.values()]
    if not any(retried):
        why = " ".join(f"{stall.meaning} {stall.remedy}" for stall in stalls(run))
        raise RefusedError(f"There is nothing to resume. {why or f'The run is on {run.whereabouts()}.'}")
    run.log("control", "A person resumes the run")
    return "Resumed."


def _retry_visit(run: Run, visit: Visit) -> bool:
    reason = visit.hold.reason if visit.hold and not visit.job else None
    if reason is Reason.NO_PROGRESS:
        movement.admit(run, visit)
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


def recheck(run: Run, control: Control) -> str:
    visit = pick(
        run, [each for each in run.in_phase(Phase.COMPLETED) if each.hold and each.check], control.step, "recheck"
    )
    visit.hold, visit.checked = None, False
    return f"The check of {run.label(visit.step)} runs again."


def restore(run: Run, control: Control) -> None:
    broken = [
        visit for visit in run.in_phase(Phase.COMPLETED) if visit.hold and visit.hold.reason is Reason.READ_ONLY_BROKEN
    ]
    visit = pick(run, broken, control.step, "restore")
    if visit.before and visit.after and not visit.job:
        run.start_job(visit, Restore(before=visit.before, after=visit.after, request=control.id))
    else:
        raise RefusedError(f"{run.label(visit.step)} is being restored already.")
