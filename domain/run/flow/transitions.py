"""Moving along connections: entering and leaving nodes, fanning out and meeting."""

from teamrun.domain.flags import describe, without_question
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import no_progress
from teamrun.domain.run.flow.parallel import merge
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Branch, Fork, Handoff, Phase, Source, Visit
from teamrun.domain.team import NodeKind


def summarize(handoff: Handoff) -> str:
    return "\n".join(f"{source.role}: {source.summary}" for source in handoff.sources)


def _in_full(handoff: Handoff) -> str:
    checks = [f"`{each.check.command}` {each.check.executed.outcome}." for each in handoff.sources if each.check]
    flags = f"Flags: {describe(handoff.flags)}" if handoff.flags else ""
    return "\n".join(filter(None, [summarize(handoff), *checks, flags]))


def redirected(handoff: Handoff, note: str) -> Handoff:
    """The hand-off for a step that a person sends the run to. The question and the files that it knew are past."""
    risks = list(dict.fromkeys([*handoff.risks, note]))
    flags = without_question(handoff.flags)
    return handoff.model_copy(update={"risks": risks, "flags": flags, "snapshot": None, "asked_by": None})


def arrive(run: Run, node: str, handoff: Handoff, branch: Branch | None) -> None:
    state, step = run.state, run.graph.nodes[node]
    if branch and (node == state.forks[branch.fork].meeting or step.kind is NodeKind.END):
        fork = state.forks[branch.fork]
        fork.arrivals[branch.index] = handoff
        if fork.fired:
            run.log("joined", "The parallel steps have all completed", fork.meeting)
            arrive(run, fork.meeting or node, merge(fork), fork.parent)
        return
    visit = Visit(
        id=run.number(),
        step=step,
        revision=state.revision,
        phase=Phase.PREPARING,
        incoming=handoff.model_copy(deep=True),
        branch=branch,
    )
    state.visits[visit.id] = visit
    stuck = step.kind is NodeKind.AGENT and no_progress.is_stuck(run, node, handoff)
    if step.kind is NodeKind.AGENT and state.cycles.get(node, 0) >= state.max_cycles:
        visit.phase, visit.hold = Phase.BLOCKED, run.trouble(Reason.MAX_CYCLES, _in_full(handoff))
    elif stuck:
        visit.phase, visit.hold = Phase.BLOCKED, run.trouble(Reason.NO_PROGRESS, _in_full(handoff))
    else:
        admit(run, visit)


def admit(run: Run, visit: Visit) -> None:
    state = run.state
    if visit.phase is Phase.BLOCKED:
        visit.step, visit.revision = run.graph.nodes[visit.step.id], state.revision
    visit.phase, visit.hold = Phase.PREPARING, None
    if visit.step.kind in {NodeKind.AGENT, NodeKind.WAIT}:
        visit.cycle = state.cycles[visit.step.id] = state.cycles.get(visit.step.id, 0) + 1
        state.path.append(visit.step.id)
        state.sends.clear()
        state.unfinished_because = ""


def go(run: Run, origin: str, targets: list[str], handoff: Handoff, branch: Branch | None) -> None:
    if len(targets) == 1:
        arrive(run, targets[0], handoff, branch)
        return
    fork = run.number()
    run.state.forks[fork] = Fork(meeting=run.graph.meeting_node(origin), parent=branch, heads=targets)
    for index, target in enumerate(targets):
        arrive(run, target, handoff, Branch(fork=fork, index=index, origin=origin))


def stop_working(run: Run, visit: Visit) -> None:
    """Nothing more is said to its agent about it, and nobody owes that agent a reply."""
    if agent := run.agent(visit):
        delivery.withdraw(run, agent, visit)
        agent.awaits.clear()
        agent.winding_down = True
    settled = {Reason.NO_COMPLETION, Reason.WITH_PERSON, Reason.NO_REPLY}
    awaited = {name for asker in run.state.agents.values() for name in asker.awaits}
    for other in run.state.agents.values():  # `attention` names again whatever still holds
        reason = other.trouble and other.trouble.reason
        if (
            reason in settled
            and other.id not in awaited
            and (reason is Reason.NO_REPLY or not run.working_visit(other))
        ):
            other.trouble = None


def complete(run: Run, visit: Visit, source: Source) -> Handoff:
    shares_tree = visit.branch and not visit.step.works_apart
    visit.outgoing = Handoff(sources=[source], shared_since=visit.checkpoint if shares_tree else None)
    visit.phase = Phase.COMPLETED
    visit.hold = visit.after = visit.target = None
    visit.inspected = visit.checked = visit.released = False
    stop_working(run, visit)
    run.remember(visit)
    return visit.outgoing


def complete_unreported(run: Run, visit: Visit, summary: str) -> Handoff:
    """Complete it for its agent, which has reported nothing."""
    return complete(run, visit, Source(visit=visit.id, step=visit.step.id, role=run.label(visit.step), summary=summary))


def leave(run: Run, visit: Visit) -> None:
    state = run.state
    del state.visits[visit.id]
    visit.phase, visit.hold, visit.question, visit.job = Phase.LEFT, None, None, None
    if visit.agent:
        state.left[visit.step.id] = visit
        state.retired.pop(visit.step.id, None)
    if visit.cycle:
        run.remember(visit)


def abandon(run: Run, visit: Visit) -> list[str]:
    """Leave it undone. Returns the command that it waited for, to be stopped."""
    job, agent = visit.job, run.agent(visit)
    if agent and visit.phase is Phase.WORKING:
        delivery.interrupt(run, agent)
    leave(run, visit)
    stop_working(run, visit)
    return [job] if job else []


def abandon_all(run: Run) -> Stop:
    jobs = [job for visit in list(run.state.visits.values()) for job in abandon(run, visit)]
    return Stop(commands=jobs)


def forget_forks(run: Run) -> None:
    """Keep the forks that an open visit is in, or that a step which may be reopened was."""
    state = run.state
    branches = [visit.branch for visit in (*state.visits.values(), *state.left.values())]
    needed: set[int] = set()
    while branches:
        if (branch := branches.pop()) and branch.fork not in needed:
            needed.add(branch.fork)
            branches.append(state.forks[branch.fork].parent)
    state.forks = {number: fork for number, fork in state.forks.items() if number in needed}
