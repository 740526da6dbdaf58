"""A person takes the run, or one branch of it, back to a checkpoint with its files."""

from teamrun.domain.run import checkpoints
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Rewind, Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls.targets import go_back, step_named, why_not_back
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import copies, no_progress, transitions, watching
from teamrun.domain.run.items import merging
from teamrun.domain.run.scopes import Checkpoint, Undone
from teamrun.domain.run.visit import Handoff, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import StartNode

_REWOUND = "A person rewound the run: all work from this step on was undone."
_UNDONE = "A person undid a rewind: the files are again as they were before it."


def rewind(run: Run, control: Control) -> None:
    checkpoint = control.checkpoint
    if checkpoint:
        watching.refuse_undoing_a_push(run, checkpoint)
    if checkpoint and checkpoint.before_rewind:
        if reason := why_not_back(run, checkpoints.scope_to_rewind(run, checkpoint)):
            raise RefusedError(reason)
        run.log("control", "A person undoes the rewind")
    else:
        step = step_named(run, control.step)
        if not checkpoint:
            raise RefusedError(f"There is no checkpoint before {run.label(step)}. Name a step that has run.")
        if reason := why_not_back(run, checkpoints.scope_to_rewind(run, checkpoint)):
            raise RefusedError(reason)
        go_back(run, control, step, "rewinds the run to before")
    go_to(run, checkpoint, control.id)


def go_to(run: Run, checkpoint: Checkpoint, request: str, purpose: str = "") -> None:
    state = run.state
    no_progress.forget(run)
    scope = checkpoints.scope_to_rewind(run, checkpoint)
    way_back = _way_back(run, scope)
    going_on = {visit.agent for visit in state.visits.values() if not visit.scope.startswith(scope)}
    around = state.item_around(scope) or state.root
    agents = [agent for agent in copies.agents_in(run, around) if agent.id not in going_on]
    merging.take_back(run, scope)
    stop = delivery.close(run, agents)
    stop.commands = transitions.abandon(run, scope).commands
    for agent in agents:
        agent.queue.clear()
        agent.known.clear()
    # The files go back under a visit of the start node, which stalls if that fails.
    start = transitions.open_visit(run, scope, run.graph.of_kind(StartNode)[0].id, Handoff())
    state.scopes[scope].outcome, state.start_from = None, checkpoint
    if way_back:
        run.effects.checkpoints[start.id] = way_back
    put_files_back(run, start, checkpoint, stop, request=request, purpose=purpose)


def _way_back(run: Run, scope: str) -> Checkpoint | None:
    """There is none to the middle of an earlier rewind."""
    state = run.state
    visits = [*state.visits_within(scope), *state.visits.values()]
    visit = next((each for each in visits if state.item_around(each.scope) is state.item_around(scope)), None)
    if state.start_from or not visit:
        return None
    files = state.workspace_owner(scope).files
    return checkpoints.take(run, visit).model_copy(update={"files": files, "before_rewind": True})


def put_files_back(run: Run, start: Visit, checkpoint: Checkpoint, stop: Stop, **reply: str) -> None:
    files, undone = checkpoints.files_of(checkpoint, start.scope), checkpoints.undone_by(run, checkpoint, start.scope)
    run.await_command(start, Rewind(files=files, undone=undone, stop=stop).model_copy(update=reply))


def on_rewound(run: Run, start: Visit, undone: Undone, discarded: list[Snapshot]) -> None:
    state = run.state
    if checkpoint := state.start_from:
        for files in discarded:
            transitions.note_files(run, files)
        elsewhere = [each for each in state.undone if not each.scope.startswith(start.scope)]
        state.undone = [*checkpoint.undone, *(each for each in elsewhere if each not in checkpoint.undone), undone]
        transitions.leave(run, start)
        state.can_undo = True
        checkpoints.resume(run, checkpoint, start.scope, _UNDONE if checkpoint.before_rewind else _REWOUND)
