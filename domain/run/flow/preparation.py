"""From a visit's arrival to its start: the workspace, a checkpoint, then whatever its kind of node does."""

from teamrun.domain.run import checkpoints
from teamrun.domain.run.agents import consoles, delivery, usage_limits
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.agents.selection import select_agent
from teamrun.domain.run.commands import Claim, Prepare, Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import command_steps, ending, questions, step_results, transitions
from teamrun.domain.run.flow.handoffs import WORKSPACE_GONE
from teamrun.domain.run.items import splitting
from teamrun.domain.run.results import Claimed, Prepared
from teamrun.domain.run.scopes import Group
from teamrun.domain.run.visit import ROOT, Handoff, Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import AgentStep, CommandStep, EndNode, JoinNode, StartNode, TeamStep, WaitStep
from teamrun.domain.team_parts import Mode

START_REQUEST = "start"
"""Its verdict comes when the run knows where it works."""


def begin(run: Run) -> None:
    run.log("started", f"Run of {run.state.team.name} started")
    transitions.arrive(run, ROOT, run.graph.of_kind(StartNode)[0].id, Handoff())


def _leads_apart(run: Run, visit: Visit) -> Group | None:
    """The group, if this visit heads a branch and has a checkout of its own. The whole branch then works there."""
    group = run.state.group_of(visit.scope)
    return group if group and group.branches[visit.scope] == visit.step.id and visit.step.works_apart else None


def _workspace_for(run: Run, visit: Visit) -> str | None:
    group = _leads_apart(run, visit)
    return run.state.workspace_owner(group.parent if group else visit.scope).workspace


def _must_look(run: Run, visit: Visit, workspace: str) -> bool:
    """The snapshot that it was handed will not do if it works apart, or if items may have been merged since."""
    calls = (each for each in run.in_phase(Phase.CALLING) if each.team_step.splits and each.checkpoint)
    return visit.step.works_apart or any(each.checkpoint and each.checkpoint.root == workspace for each in calls)


def enter(run: Run, visit: Visit) -> None:
    step, workspace = visit.step, _workspace_for(run, visit)
    if isinstance(step, StartNode | EndNode) and not (visit.is_runs_start or visit.is_runs_end):
        splitting.enter_edge(run, visit)
    elif isinstance(step, EndNode):
        ending.reach(run, visit)
    elif isinstance(step, JoinNode):
        visit.phase, visit.outgoing = Phase.COMPLETED, visit.incoming
    elif isinstance(step, WaitStep):
        visit.checkpoint = visit.incoming.snapshot
        visit.outgoing = visit.incoming.model_copy(deep=True)
        run.remember(visit)
        questions.ask(run, visit)
    elif not workspace:
        run.await_command(visit, Claim(request=START_REQUEST))
    elif (snapshot := visit.incoming.snapshot) and snapshot.root == workspace and not _must_look(run, visit, workspace):
        _start(run, visit, snapshot, snapshot)
    else:
        _prepare(run, visit, workspace)


def _prepare(run: Run, visit: Visit, workspace: str) -> None:
    step, worktree = visit.step, run.state.worktree
    removed = worktree and worktree.path == workspace and WORKSPACE_GONE in visit.incoming.risks
    prepare = Prepare(
        step=step.id,
        revision=visit.revision,
        workspace=workspace,
        own_checkout=isinstance(step, AgentStep) and step.own_worktree,
        set_up=isinstance(step, StartNode) and worktree is not None,
        remake=_close_consoles(run) if removed else None,
        earlier=step_results.earlier_than(run, visit) if visit.keeps_worktree else [],
    )
    run.await_command(visit, prepare)


def _close_consoles(run: Run) -> Stop:
    """With those that a parallel step has just closed, since either step may be the first to act."""
    delivery.close(run, run.state.agents.values())
    for agent in run.state.agents.values():  # one that was opened ahead may have died for want of its folder
        agent.given_up, agent.stall, agent.failed_starts = False, None, 0
    return Stop(run=run.state.run, consoles={agent.id: agent.generation for agent in run.state.agents.values()})


def on_claimed(run: Run, start: Visit | None, result: Claimed) -> None:
    run.state.root.workspace, run.state.worktree = result.workspace, result.worktree
    if start and not (result.worktree or run.state.start_from):  # a worktree's set-up comes first
        consoles.open_ahead(run, start)


def on_prepared(run: Run, visit: Visit, result: Prepared) -> None:
    state = run.state
    if not isinstance(visit.step, StartNode):
        visit.incoming.risks += result.notes
        _start(run, visit, result.checkpoint, result.before)
        return
    state.baseline = state.baseline or result.checkpoint
    for note in result.notes:
        run.log("workspace", note)
    visit.phase, visit.outgoing = Phase.COMPLETED, Handoff(snapshot=result.checkpoint)
    if state.start_from:
        transitions.leave(run, visit)
        state.start_from.root.workspace = state.workspace
        checkpoints.resume(
            run, state.start_from, ROOT, "This run was forked from another, with its files as they were then."
        )


def _start(run: Run, visit: Visit, checkpoint: Snapshot, before: Snapshot) -> None:
    if isinstance(visit.step, TeamStep):  # it has no span: only what its steps and merges change is the run's work
        visit.checkpoint = visit.incoming.snapshot = checkpoint
        transitions.note_files(run, checkpoint)
        splitting.begin(run, visit)
        return
    visit.checkpoint, visit.before, visit.root, visit.phase = checkpoint, before, before.root, Phase.WORKING
    if _leads_apart(run, visit):
        run.state.scopes[visit.scope].workspace = before.root
    for files in (checkpoint, before):
        transitions.note_files(run, files)
    if isinstance(visit.step, CommandStep):
        command_steps.start(run, visit)
        return
    usage_limits.take_fallback(run, visit)
    agent, team = select_agent(run, visit, before.root), run.team_of(visit.step)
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
    agent.queue[-1].was_held = usage_limits.wait_of(run, agent) is not None
    run.remember(visit)
    if visit.keeps_worktree:
        run.log("workspace", f"{run.label(visit.step)} works in {before.root}, on {before.branch}", visit.step.id)
    cycle = f"cycle {visit.cycle} of {run.max_cycles(visit.step)}"
    run.log("entered", f"{run.label(visit.step)} starts ({cycle})", visit.step.id)
