"""From a visit's arrival to its start: the workspace, a checkpoint, then whatever its kind of node does."""

from teamrun.domain.run.agents import consoles, delivery, usage_limits
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.agents.selection import select_agent
from teamrun.domain.run.commands import Claim, Prepare, Result, Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Checkpoint
from teamrun.domain.run.flow import questions, step_results, transitions
from teamrun.domain.run.flow.handoffs import WORKSPACE_GONE
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import Mode, NodeKind

START_REQUEST = "start"
"""Its verdict comes when the run knows where it works."""


def begin(run: Run) -> None:
    run.log("started", f"Run of {run.state.team.name} started")
    transitions.arrive(run, run.graph.of_kind(NodeKind.START)[0].id, Handoff(), None)


def enter(run: Run, visit: Visit) -> None:
    state, step = run.state, visit.step
    if step.kind is NodeKind.END:
        visit.phase = Phase.ENDED
        run.log("ended", "The run has reached its end, and awaits Finish", step.id, step_results.setbacks(run))
    elif step.kind is NodeKind.JOIN:
        visit.phase, visit.outgoing = Phase.COMPLETED, visit.incoming
    elif step.kind is NodeKind.WAIT:
        visit.checkpoint = visit.incoming.snapshot
        visit.outgoing = visit.incoming.model_copy(deep=True)
        run.remember(visit)
        questions.ask(run, visit)
    elif not state.workspace:
        run.start_job(visit, Claim(request=START_REQUEST))
    elif (snapshot := visit.incoming.snapshot) and snapshot.root == state.workspace and not step.works_apart:
        _start(run, visit, snapshot, snapshot)
    else:
        _prepare(run, visit, state.workspace)


def _prepare(run: Run, visit: Visit, workspace: str) -> None:
    step, worktree = visit.step, run.state.worktree
    removed = worktree and worktree.path == workspace and WORKSPACE_GONE in visit.incoming.risks
    prepare = Prepare(
        step=step.id,
        revision=visit.revision,
        workspace=workspace,
        own_checkout=step.own_worktree,
        set_up=step.kind is NodeKind.START and worktree is not None,
        remake=_close_consoles(run) if removed else None,
        earlier=step_results.earlier_than(visit, run.state.results.values()) if step.worktree else [],
    )
    run.start_job(visit, prepare)


def _close_consoles(run: Run) -> Stop:
    """With those that a parallel step has just closed, since either step may be the first to act."""
    delivery.close_all(run)
    for agent in run.state.agents.values():  # one that was opened ahead may have died for want of its folder
        agent.given_up, agent.trouble, agent.failed_starts = False, None, 0
    return Stop(run=run.state.run, consoles={agent.id: agent.generation for agent in run.state.agents.values()})


def on_claimed(run: Run, start: Visit | None, result: Result) -> None:
    run.state.workspace, run.state.worktree = result.workspace, result.worktree
    if start and not (result.worktree or run.state.start_from):  # a worktree's set-up comes first
        consoles.open_ahead(run, start)


def on_prepared(run: Run, visit: Visit, result: Result) -> None:
    state = run.state
    if visit.step.kind is not NodeKind.START:
        visit.incoming.risks += result.notes
        if result.checkpoint and result.snapshot:
            _start(run, visit, result.checkpoint, result.snapshot)
        return
    state.baseline = state.baseline or result.checkpoint
    visit.phase, visit.outgoing = Phase.COMPLETED, Handoff(snapshot=result.checkpoint)
    if state.start_from:
        transitions.leave(run, visit)
        resume_from(run, state.start_from, "This run was forked from another, with its files as they were then.")


def resume_from(run: Run, checkpoint: Checkpoint, note: str) -> None:
    """Enter a step as it was entered then. A parallel step takes its siblings along."""
    visit = checkpoint.visit
    run.state.start_from, run.state.cycles = None, dict(checkpoint.cycles)
    if visit.step.kind is NodeKind.AGENT:  # a person may have granted that entry past the ceiling
        run.state.added_cycles += max(0, visit.cycle - run.state.max_cycles)
    run.state.results = {each.step: each for each in step_results.earlier_than(visit, run.state.results.values())}
    handoff = transitions.redirected(visit.incoming, note)
    heads = [edge.target for edge in run.graph.fallbacks(visit.branch.origin)] if visit.branch else []
    if visit.branch and visit.step.id in heads:
        transitions.go(run, visit.branch.origin, heads, handoff, None)
    else:
        transitions.arrive(run, visit.step.id, handoff, None)


def _start(run: Run, visit: Visit, checkpoint: Snapshot, before: Snapshot) -> None:
    visit.checkpoint, visit.before, visit.root, visit.phase = checkpoint, before, before.root, Phase.WORKING
    usage_limits.take_fallback(run, visit)
    agent, team = select_agent(run, visit, before.root), run.state.team
    agent.given_up &= agent.launched == agent.profile
    if (
        team.compact_between_steps
        and team.mode is Mode.RELAY
        and agent.profile.provider in run.state.compacting
        and agent.ready
        and not agent.blank
        and agent.launched == agent.profile
    ):
        delivery.send(run, agent, Purpose.COMPACT, visit)
    delivery.send(run, agent, Purpose.BRIEF, visit)
    run.remember(visit)
    if visit.step.worktree:
        run.log("workspace", f"{run.label(visit.step)} works in {before.root}, on {before.branch}", visit.step.id)
    run.log("entered", f"{run.label(visit.step)} starts (cycle {visit.cycle} of {run.state.max_cycles})", visit.step.id)
