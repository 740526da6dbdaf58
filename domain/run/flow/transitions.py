"""Moving along connections: arriving at nodes and leaving them, fanning out and meeting."""

from teamrun.domain.flags import describe, without_question
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import copies, cycle_limit, no_progress, parallel, step_results
from teamrun.domain.run.scopes import Group
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Source, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import CommandStep, EndNode, WorkStep


def summarize(handoff: Handoff) -> str:
    return "\n".join(f"{source.title}: {source.summary}" for source in handoff.sources)


def _in_full(handoff: Handoff) -> str:
    checks = [
        f"`{each.check.command}` {each.check.executed.outcome}."
        for each in handoff.sources
        if each.check and not each.is_command
    ]
    flags = f"Flags: {describe(handoff.flags)}" if handoff.flags else ""
    return "\n".join(filter(None, [summarize(handoff), *checks, flags]))


def redirected(handoff: Handoff, note: str) -> Handoff:
    """The hand-off for a step that a person sends the run to. The question and the files that it knew are past."""
    risks = list(dict.fromkeys([*handoff.risks, note]))
    flags = without_question(handoff.flags)
    return handoff.model_copy(
        update={"risks": risks, "flags": flags, "snapshot": None, "asked_by": None, "declined": []}
    )


def open_visit(run: Run, scope: str, node: str, handoff: Handoff) -> Visit:
    visit = Visit(
        id=run.number(),
        scope=scope,
        step=run.graph.nodes[node],
        revision=run.state.revision,
        phase=Phase.PREPARING,
        incoming=handoff.model_copy(deep=True),
        since=run.now,
    )
    run.state.visits[visit.id] = visit
    return visit


def arrive(run: Run, scope: str, node: str, handoff: Handoff) -> Visit | None:
    """None where that ends a branch."""
    state, step = run.state, run.graph.nodes[node]
    if group := state.group_of(scope):
        if node == group.meeting or isinstance(step, EndNode):
            _end_branch(run, group, scope, handoff, node)
            return None
        if state.scopes[scope].cancelled:
            _end_branch(run, group, scope, parallel.cut_off_at(run, step, handoff), node)
            return None
    visit = open_visit(run, scope, node, handoff)
    stuck = isinstance(step, WorkStep) and no_progress.is_stuck(run, visit)
    if cycle_limit.is_reached(run, visit):
        visit.phase, visit.stall = Phase.BLOCKED, run.stall(Reason.MAX_CYCLES, _in_full(handoff))
    elif stuck:
        visit.phase, visit.stall = Phase.BLOCKED, run.stall(Reason.NO_PROGRESS, _in_full(handoff))
    else:
        cycle_limit.admit(run, visit)
    return visit


def _end_branch(run: Run, group: Group, scope: str, outcome: Handoff, node: str) -> None:
    run.state.scopes[scope].outcome = outcome
    if all(run.state.scopes[branch].outcome for branch in group.branches):
        run.log("joined", "The parallel steps have all completed", group.meeting)
        met = parallel.meet(run, group)
        onward = run.graph.around(node).of_kind(EndNode)[0].id if met.declined else group.meeting or node
        arrive(run, group.parent, onward, met)


def go(run: Run, scope: str, origin: str, targets: list[str], handoff: Handoff) -> None:
    ways = parallel.fan_out(run, scope, origin, targets).branches if targets[1:] else {scope: targets[0]}
    for branch, target in ways.items():
        arrive(run, branch, target, handoff)


def stop_working(run: Run, visit: Visit) -> None:
    """Nothing more is said to its agent about it, and nobody owes that agent a reply."""
    if agent := run.agent(visit):
        delivery.withdraw(run, agent, visit)
        agent.awaits.clear()
        agent.winding_down = True
    settled = {Reason.NO_COMPLETION, Reason.WITH_PERSON, Reason.NO_REPLY}
    awaited = {name for asker in run.state.agents.values() for name in asker.awaits}
    for other in run.state.agents.values():  # `reminders` names again whatever still holds
        reason = other.stall and other.stall.reason
        if (
            reason in settled
            and other.id not in awaited
            and (reason is Reason.NO_REPLY or not run.working_visit(other))
        ):
            other.stall = None


def complete(run: Run, visit: Visit, source: Source) -> Handoff:
    visit.outgoing = Handoff(sources=[source], shared_since=visit.checkpoint if run.sharing_tree(visit) else None)
    visit.phase = Phase.COMPLETED
    visit.stall = visit.after = visit.target = None
    visit.inspected = visit.checked = visit.released = visit.overruled = False
    stop_working(run, visit)
    run.remember(visit)
    return visit.outgoing


def complete_unreported(run: Run, visit: Visit, summary: str) -> Handoff:
    """Complete it for its agent, which has reported nothing."""
    return complete(run, visit, Source(visit=visit.id, step=visit.step.id, role=run.label(visit.step), summary=summary))


def note_files(run: Run, files: Snapshot) -> None:
    """A workspace was looked at. The changes of a visit that was cut short there end with that."""
    for scope in run.state.scopes.values():
        if scope.workspace == files.root:
            scope.files = files
    for visit in run.state.left:
        if visit.root == files.root and not visit.after:
            visit.after = files
            run.remember(visit)


def leave(run: Run, visit: Visit) -> None:
    del run.state.visits[visit.id]
    visit.phase, visit.stall, visit.question, visit.command = Phase.LEFT, None, None, None
    if visit.agent or (isinstance(visit.step, CommandStep) and visit.before):
        run.state.scopes[visit.scope].left[visit.step.id] = visit
    if visit.cycle:
        run.remember(visit)


def take_back(run: Run, visit: Visit) -> None:
    """Open again a visit that has left, and with it the branches that it ended."""
    run.state.visits[visit.id] = visit
    for scope in run.state.lineage(visit.scope):
        scope.outcome = None
        if scope.left.get(visit.step.id) is visit:
            del scope.left[visit.step.id]


def abandon(run: Run, scope: str) -> Stop:
    """Leave undone all that is open within the scope. Returns the stop for the commands that were awaited."""
    state, visits = run.state, run.state.visits_within(scope)
    stop = Stop(commands=[visit.command for visit in visits if visit.command])
    calling = (visit for visit in visits if visit.phase is Phase.CALLING or visit.resumes)
    splitting = [visit for visit in calling if visit.team_step.splits and visit.step.id in state.splits]
    for visit in visits:
        if visit.phase is Phase.WORKING and (agent := run.agent(visit)):
            delivery.interrupt(run, agent)
        if visit.is_runs_start:  # a fork's start or a rewind is given up
            state.start_from = None
        if isinstance(visit.step, WorkStep) and visit.outgoing:  # it has completed, perhaps with a red check
            step_results.keep(run, visit, visit.outgoing.sources[0])
        leave(run, visit)
        stop_working(run, visit)
    copies.give_up_within(run, scope, splitting)
    for group in [each for each in state.groups.values() if each.parent == scope]:
        state.collapse(group)
    return stop
