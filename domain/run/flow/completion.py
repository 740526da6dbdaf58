"""Accepting or refusing the call that ends a step."""

from datetime import timedelta

from teamrun.domain.addresses import place_of
from teamrun.domain.flags import NEEDS_INPUT, describe
from teamrun.domain.routing import route
from teamrun.domain.run.agents.agent import Agent, Verdict
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Completion
from teamrun.domain.run.flow import demands, failures, transitions
from teamrun.domain.run.flow.expected_flags import refuse_misspelt, refuse_unnamed
from teamrun.domain.run.items import racing
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Source, StepStatus, Visit
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import OnFailure

FRESH = timedelta(seconds=20)
"""After a completion that took longer to reach its run, the next step looks at the workspace anew."""
_HELD = "Your step is not over yet: something more has been asked, and comes as your next message."
_MAY_COMPLETE_AGAIN = {Reason.NO_ROUTE, Reason.STEP_FAILED}


def _visit_of(run: Run, agent: Agent | None, step: str | None) -> Visit | None:
    if agent:
        return run.visit(agent.briefed)
    working = [visit for visit in run.in_phase(Phase.WORKING) if step in {None, visit.step.id}]
    if len(working) != 1:
        raise RefusedError(f"Name a step that is working. The run is on {run.whereabouts()}.")
    return working[0]


def _dead_end(run: Run, visit: Visit) -> Visit | None:
    """The end, or the join without a route, that this visit's hand-off ran into."""
    top = run.state.copy_at(place_of(visit.step.id))
    for last in run.state.visits.values():
        stuck = last.is_runs_end or (not last.agent and last.stall and last.stall.reason is Reason.NO_ROUTE)
        came_from_it = any(source.visit == visit.id for source in last.incoming.sources)
        if stuck and came_from_it and not last.incoming.answered and last.scope in {top and top.id, visit.scope}:
            return last
    return None


def _refuse_repeat(run: Run, visit: Visit | None) -> RefusedError:
    done = f"{run.label(visit.step)} is already over for this cycle." if visit else "You have no step to complete."
    if run.in_phase(Phase.ENDED):
        return RefusedError(f"{done} The run has reached its end, and only a person can send it back.")
    way_back = "You get a new brief if the graph comes to you; a person can also use `teamrun loop-back`."
    return RefusedError(f"{done} The run is on {run.whereabouts()}. {way_back} End your turn.")


def _refuse_flags(run: Run, visit: Visit, event: Completion) -> None:
    refuse_misspelt(run, visit, event.flags)
    if not (event.failed or event.flags.get(NEEDS_INPUT) is True):
        racing.refuse_bad_choice(run, visit, event.flags)
        refuse_unnamed(run, visit, event.flags)


def on_completion(run: Run, event: Completion) -> Verdict:
    agent = run.state.agents.get(event.agent or "")
    if agent and agent.last_completion and agent.last_completion[0] == event.report:
        return agent.last_completion[1].model_copy(update={"id": event.id})
    visit = _visit_of(run, agent, event.step)
    if not visit:
        raise _refuse_repeat(run, None)
    dead_end = _dead_end(run, visit) if visit.phase is Phase.LEFT else None
    again = dead_end or (visit.stall and visit.stall.reason in _MAY_COMPLETE_AGAIN)
    reopened = agent and agent.last_completion and visit.phase is Phase.WORKING  # and not yet told so
    if reopened or not (visit.phase is Phase.WORKING or again):
        raise _refuse_repeat(run, visit)
    if agent and visit.phase is Phase.WORKING and demands.unheard_by(run, visit):
        run.log("held", f"{run.label(visit.step)} is to hear what was asked before it completes", visit.step.id)
        return Verdict(id=event.id, accepted=True, message=_HELD, ends_turn=True)
    _refuse_flags(run, visit, event)
    if dead_end:
        if dead_end.command:  # the check of files that are no longer final
            run.do(Stop(commands=[dead_end.command]))
        transitions.leave(run, dead_end)
        transitions.take_back(run, visit)
    visit.completed_again = bool(again)
    visit.accounted_for |= visit.completed_again
    _accept(run, visit, event)
    verdict = _verdict(run, visit.agent_step, event)
    if agent:
        agent.overrun = False  # the time that it has to end its turn counts from this call
        agent.last_completion = (event.report or "", verdict)
        if known := agent.known.get(visit.step.id):
            known.report = event.report
            known.tree = visit.after.tree if visit.after and not _may_have_missed(run, visit) else known.tree
    return verdict


def _may_have_missed(run: Run, visit: Visit) -> bool:
    """Whether what changed during the visit may be someone else's, which its agent has not seen."""
    return visit.agent_step.read_only or visit.accounted_for or bool(run.sharing_tree(visit))


def _move(run: Run, visit: Visit, handoff: Handoff, workspace: str) -> None:
    if visit.step.works_apart or visit.agent_step.read_only or "/" in visit.step.id:
        why = "is in a called team" if "/" in visit.step.id else "is read-only"
        why = "works apart" if visit.step.works_apart else why
        handoff.risks.append(f"workspaceCwd was refused: {run.label(visit.step)} {why}, and cannot move the run.")
    else:
        run.state.scopes[visit.scope].workspace = visit.root = workspace
        run.log("workspace", f"The work has moved to {workspace}", visit.step.id)


def _accept(run: Run, visit: Visit, event: Completion) -> None:
    step = visit.agent_step
    source = Source(
        visit=visit.id, step=step.id, role=run.label(step), summary=event.feature_summary, report=event.report
    )
    handoff = transitions.complete(run, visit, source)
    visit.writing = event.writing
    handoff.flags, handoff.risks = dict(event.flags), list(event.risks)
    if step.own_check:  # only the check writes its flag, even if a person cuts it short
        handoff.flags.pop(step.own_check.flag, None)
    flags = f" ({describe(event.flags)})" if event.flags else ""
    run.log(
        "failed" if event.failed else "completed",
        f"{run.label(step)} {'failed' if event.failed else 'completed'}{flags}",
        step.id,
        source.summary,
        report=event.report,
    )
    if event.workspace and event.workspace != visit.root:
        _move(run, visit, handoff, event.workspace)
    if event.snapshot and event.snapshot.root == visit.root:
        visit.after = event.snapshot
        if not event.measured_at or run.now - event.measured_at < FRESH:
            handoff.snapshot = event.snapshot
    if event.failed and step.on_failure is not OnFailure.STALL:
        failures.go_on_without(run, visit, handoff)
    elif event.failed:
        source.status = StepStatus.FAILED
        visit.stall = run.stall(Reason.STEP_FAILED, event.feature_summary)


def _verdict(run: Run, step: AgentStep, event: Completion) -> Verdict:
    edges = run.graph.leaving(step.id)
    if event.failed and step.on_failure is not OnFailure.STALL:
        message = "Recorded as failed. The run goes on without this step."
    elif event.failed:
        message = "Recorded as failed. A person will look."
    elif step.check:
        message = "Accepted. The step's check runs when your turn is over."
    elif route(edges, event.flags) or event.flags.get(NEEDS_INPUT) is True:
        message = "Accepted."
    else:
        conditions = "; ".join(edge.condition for edge in edges)
        message = (
            f"Accepted, but no connection matches, so the run is stalled. Complete again if one holds: {conditions}."
        )
        return Verdict(id=event.id, accepted=True, message=message)
    return Verdict(id=event.id, accepted=True, message=message, ends_turn=True)
