"""Saving the scope tree before each step, and going on from a saved one."""

from collections.abc import Callable, Iterable

from teamrun.domain.errors import NotFoundError
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.scopes import Checkpoint, Group, Scope, Undone
from teamrun.domain.run.state import State
from teamrun.domain.run.visit import ROOT, Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import TeamStep, WorkStep

_UNDER_WAY = {Phase.CALLING, Phase.COMPLETED}
_NOT_REWOUND = {"left", "retired", "agents_by_step"}
"""Agents keep their conversations, and may yet be charged with edits."""


def save(run: Run, visit: Visit) -> None:
    run.effects.checkpoints[visit.id] = take(run, visit)


def take(run: Run, visit: Visit) -> Checkpoint:
    """Within an item it holds only that item, so that it costs the same however many there are."""
    state = run.state
    within = around.id if (around := state.item_around(visit.scope)) else ROOT
    scopes = {
        name: scope.model_copy(update={table: {} for table in (*_NOT_REWOUND, "returns")})
        if name.startswith(within)
        else Scope(id=name, group=scope.group, workspace=scope.workspace)
        for name, scope in state.scopes.items()
        if name.startswith(within) or within.startswith(name)
    }
    checkpoint = Checkpoint(
        visit=visit.id,
        item=within or None,
        counter=state.counter,
        scopes=scopes,
        groups={number: group for number, group in state.groups.items() if group.parent.startswith(within)},
        visits={each.id: each for each in state.visits_within(within)},
        undone=state.undone,
    )
    checkpoint.keep_groups_of(list(checkpoint.visits.values()))
    checkpoint = checkpoint.model_copy(deep=True)
    checkpoint.requeue_items_within(within)
    return checkpoint


def find(
    state: State, visits: Iterable[Visit], saved: Callable[[int], Checkpoint | None], step: str, cycle: int | None
) -> Checkpoint:
    """The checkpoint before the step's last entry, or its last in that cycle."""
    entries = (visit for visit in visits if visit.checkpoint or not isinstance(visit.step, TeamStep))  # not its merges
    visit = state.last_of(visit for visit in entries if visit.step.id == step and cycle in {None, visit.cycle})
    if not (visit and visit.checkpoint and (checkpoint := saved(visit.id))):
        which = f'cycle {cycle} of "{step}"' if cycle else f'"{step}"'
        raise NotFoundError(f"Run {state.run} has no checkpoint before {which}. Name an agent step that has run.")
    return checkpoint.model_copy(update={"files": visit.checkpoint}, deep=True)


def _fits(run: Run, group: Group) -> bool:
    """Whether the team, which may have been edited since, still fans out in that way."""
    heads = [edge.target for edge in run.graph.fallbacks(group.origin)]
    return heads == group.heads and run.graph.around(group.origin).meeting_node(group.origin) == group.meeting


def _is_known(run: Run, visit: Visit) -> bool:
    then, now = visit.step, run.graph.nodes.get(visit.step.id)
    if isinstance(then, TeamStep):
        return isinstance(now, TeamStep) and (now.splits, now.keep) == (then.splits, then.keep)
    return now is not None


def _is_intact(run: Run, checkpoint: Checkpoint) -> bool:
    known = all(_is_known(run, visit) for visit in checkpoint.visits.values())
    return known and all(_fits(run, group) for group in checkpoint.groups.values())


def scope_to_rewind(run: Run, checkpoint: Checkpoint) -> str:
    """A branch with a workspace of its own goes back alone while its siblings are at work. Otherwise the run does.

    An item always goes back alone, and so only while it is open.
    """
    if checkpoint.item:
        _require_open(run, checkpoint, checkpoint.item)
    root = checkpoint.files.root if checkpoint.files else None
    lineage = checkpoint.lineage(checkpoint.arrival.scope)
    owner = next((scope.id for scope in lineage if scope.workspace == root), ROOT)
    group = checkpoint.group_of(owner)
    alone = group and run.state.visits_within(group.prefix) and _is_intact(run, checkpoint)
    return owner if alone else checkpoint.item or ROOT


def _require_open(run: Run, checkpoint: Checkpoint, scope: str) -> None:
    then, now = checkpoint.scopes[scope], run.state.scopes.get(scope)
    step, name = then.call.step if then.call else "", then.call.place[:-1] if then.call else ""
    if not (now and now.item and then.item):
        raise RefusedError(
            f"Item {name} has closed since. Retry it (see `teamrun items {run.state.run}`), or rewind to {step}, "
            "which takes back all its items."
        )
    if now.item.base != then.item.base or not _is_intact(run, checkpoint):
        raise RefusedError(
            f"Item {name} has since got other items' work or another team, so it cannot go back that far. "
            f"Retry it instead: see `teamrun items {run.state.run}`."
        )


def files_of(checkpoint: Checkpoint, within: str) -> list[Snapshot]:
    """One snapshot for each workspace of the scopes that go back."""
    last_seen = (scope.files for name, scope in checkpoint.scopes.items() if name.startswith(within))
    return list({each.root: each for each in (*last_seen, checkpoint.files) if each}.values())


def undone_by(run: Run, checkpoint: Checkpoint, within: str) -> Undone:
    interrupted = [visit.id for visit in checkpoint.visits_within(within) if not checkpoint.before_rewind]
    return Undone(scope=within, after=checkpoint.counter, until=run.state.counter, interrupted=interrupted)


def _put_back(state: State, saved: Scope) -> None:
    now = state.scopes.get(saved.id, saved)
    state.scopes[saved.id] = saved.model_copy(update={table: getattr(now, table) for table in _NOT_REWOUND})


def _is_in_a_call(checkpoint: Checkpoint, visit: Visit) -> bool:
    """It is at a team step whose team, called in place, goes on from where it was."""
    return visit.phase is Phase.CALLING and not visit.team_step.splits and bool(checkpoint.children(visit.scope))


def _enter_again(run: Run, checkpoint: Checkpoint, then: Visit, note: str) -> None:
    handoff = transitions.redirected(then.incoming, note)
    if _is_in_a_call(checkpoint, then):
        visit = transitions.open_visit(run, then.scope, then.step.id, handoff)
        workspace = run.state.workspace_owner(then.scope).workspace
        visit.phase, visit.cycle, visit.root = Phase.CALLING, then.cycle, workspace
    elif again := transitions.arrive(run, then.scope, then.step.id, handoff):
        again.resumes = isinstance(then.step, TeamStep) and (then.resumes or then.phase in _UNDER_WAY)


def _flatten(checkpoint: Checkpoint) -> Visit:
    """For a team that has been edited since. Returns the visit of the run's own team to go on from."""
    outermost = checkpoint.arrival.step.id.partition("/")[0]
    target = next(visit for visit in checkpoint.visits.values() if visit.step.id == outermost)
    for name in sorted((name for name, scope in checkpoint.scopes.items() if scope.call), key=len, reverse=True):
        checkpoint.fold(name)
    for group in [each for each in checkpoint.groups.values() if each.parent == ROOT]:
        checkpoint.collapse(group)
    for split in checkpoint.splits.values():
        split.drop_queued("The team was edited before it was merged.")
    return target


def resume(run: Run, checkpoint: Checkpoint, within: str, note: str) -> None:
    """Each scope within that one enters again the node that it was on. A branch that was over stays so."""
    state, target = run.state, checkpoint.arrival
    for visit in checkpoint.visits.values():
        if visit.cycle and not _is_in_a_call(checkpoint, visit):
            checkpoint.scopes[visit.scope].cycles[visit.step.id] = visit.cycle - 1
        if visit.cycle and isinstance(visit.step, WorkStep | TeamStep):  # a person may have granted it past the ceiling
            state.added_cycles += max(0, visit.cycle - run.max_cycles(visit.step))
    intact = _is_intact(run, checkpoint)
    target = target if intact else _flatten(checkpoint)
    state.start_from = None
    state.groups |= {key: group for key, group in checkpoint.groups.items() if group.parent.startswith(within)}
    for scope in checkpoint.scopes.values():
        if scope.id.startswith(within):
            _put_back(state, scope)
    if intact:
        for visit in checkpoint.visits_within(within):
            _enter_again(run, checkpoint, visit, note)
        return
    fan_out = checkpoint.group_of(target.scope)
    heads = [edge.target for edge in run.graph.fallbacks(fan_out.origin)] if fan_out else []
    origin, targets = (fan_out.origin, heads) if fan_out and target.step.id in heads else ("", [target.step.id])
    transitions.go(run, ROOT, origin, targets, transitions.redirected(target.incoming, note))
