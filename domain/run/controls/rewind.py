"""A person takes the run and its files back to a checkpoint."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import Rewind
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls.targets import step_named
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import no_progress, transitions
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.team import NodeKind


def rewind(run: Run, control: Control) -> None:
    step = step_named(run, control.step)
    if not (control.checkpoint and (snapshot := control.checkpoint.visit.checkpoint)):
        raise RefusedError(f"There is no checkpoint before {run.label(step)}. Name a step that has run.")
    run.log("control", f"A person rewinds the run to before {run.label(step)}", step.id)
    no_progress.forget(run)
    stop = delivery.close_all(run)
    stop.commands = transitions.abandon_all(run).commands
    for agent in run.state.agents.values():
        agent.queue.clear()
    # The files go back under a visit of the start node, which holds the run if that fails.
    start = Visit(
        id=run.number(),
        step=run.graph.of_kind(NodeKind.START)[0],
        revision=run.state.revision,
        phase=Phase.PREPARING,
        incoming=Handoff(),
    )
    run.state.visits[start.id], run.state.start_from = start, control.checkpoint
    since = control.checkpoint.visit.boundary
    run.start_job(start, Rewind(checkpoint=snapshot, stop=stop, since=since, request=control.id))
