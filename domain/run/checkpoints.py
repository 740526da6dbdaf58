"""Saving the scope tree before each step, and going on from a saved one."""

from collections.abc import Callable, Iterable

from teamrun.domain.errors import NotFoundError
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.scopes import Checkpoint, Group, Scope, Undone
from teamrun.domain.run.state import State
from teamrun.domain.run.visit import ROOT, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import WorkStep

_NOT_REWOUND = {"left", "retired", "agents_by_step"}
"""Agents keep their conversations, and may yet be charged with edits."""


def save(run: Run, visit: Visit) -> None:
    run.effects.checkpoints[visit.id] = take(run, visit)


def take(run: Run, visit: Visit) -> Checkpoint:
    state = run.state
    scopes = {
        name: scope.model_copy(update={table: {} for table in (*_NOT_REWOUND, "returns")})
        for name, scope in state.scopes.items()
    }
    checkpoint = Checkpoint(
        visit=visit.id,
        counter=state.counter,
        scopes=scopes,
        groups=state.groups,
        visits=state.visits,
        undone=state.undone,
    )
    checkpoint.keep_groups_of(list(state.visits.values()))
    return checkpoint.model_copy(deep=True)


def find(
    state: State, visits: Iterable[Visit], saved: Callable[[int], Checkpoint | None], step: str, cycle: int | None
) -> Checkpoint:
    """The checkpoint before the step's last entry, or its last in that cycle."""
    visit = state.last_of(visit for visit in visits if visit.step.id == step and cycle in {None, visit.cycle})
    if not (visit and visit.checkpoint and (checkpoint := saved(visit.id))):
        which = f'cycle {cycle} of "{step}"' if cycle else f'"{step}"'
        raise NotFoundError(f"Run {state.run} has no checkpoint before {which}. Name an agent step that has run.")
    return checkpoint.model_copy(update={"files": visit.checkpoint}, deep=True)


def _fits(run: Run, group: Group) -> bool:
    """Whether the team, which may have been edited since, still fans out in that way."""
    heads = [edge.target for edge in run.graph.fallbacks(group.origin)]
    return heads == group.heads and run.graph.meeting_node(group.origin) == group.meeting


def _is_intact(run: Run, checkpoint: Checkpoint) -> bool:
    known = all(visit.step.id in run.graph.nodes for visit in checkpoint.visits.values())
    return known and all(_fits(run, group) for group in checkpoint.groups.values())


def scope_to_rewind(run: Run, checkpoint: Checkpoint) -> str:
    """A branch with a workspace of its own goes back alone while its siblings are at work. Otherwise the run does."""
    root = checkpoint.files.root if checkpoint.files else None
    lineage = checkpoint.lineage(checkpoint.arrival.scope)
    owner = next((scope.id for scope in lineage if scope.workspace == root), ROOT)
    group = checkpoint.group_of(owner)
    return owner if group and run.state.visits_within(group.prefix) and _is_intact(run, checkpoint) else ROOT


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


def resume(run: Run, checkpoint: Checkpoint, within: str, note: str) -> None:
    """Each scope within that one enters again the node that it was on. A branch that was over stays so."""
    state, target = run.state, checkpoint.arrival
    for visit in checkpoint.visits.values():
        if visit.cycle:
            checkpoint.scopes[visit.scope].cycles[visit.step.id] = visit.cycle - 1
        if visit.cycle and isinstance(visit.step, WorkStep):  # a person may have granted it past the ceiling
            state.added_cycles += max(0, visit.cycle - state.max_cycles)
    intact = _is_intact(run, checkpoint)
    if not intact:
        for group in [each for each in checkpoint.groups.values() if each.parent == ROOT]:
            checkpoint.collapse(group)
    state.start_from = None
    state.groups |= {key: group for key, group in checkpoint.groups.items() if group.parent.startswith(within)}
    for scope in checkpoint.scopes.values():
        if scope.id.startswith(within):
            _put_back(state, scope)
    if intact:
        for visit in checkpoint.visits_within(within):
            transitions.arrive(run, visit.scope, visit.step.id, transitions.redirected(visit.incoming, note))
        return
    fan_out = checkpoint.group_of(target.scope)
    heads = [edge.target for edge in run.graph.fallbacks(fan_out.origin)] if fan_out else []
    origin, targets = (fan_out.origin, heads) if fan_out and target.step.id in heads else ("", [target.step.id])
    transitions.go(run, ROOT, origin, targets, transitions.redirected(target.incoming, note))
