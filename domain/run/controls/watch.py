"""A person has a run watch its pull request, or stop that."""

from teamrun.domain.run import outcome
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import watching
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Phase
from teamrun.domain.run.watch import Watch
from teamrun.domain.team_parts import OnEnd

_OF_A_PUSH = {Reason.SECRET, Reason.MACHINE_FAULT}


def is_on(run: Run) -> bool:
    state = run.state
    return state.watch.is_on if state.watch else state.team.on_end is OnEnd.WATCH


def _require_rest(run: Run) -> None:
    if run.state.finish_options.request or any(end.command for end in run.in_phase(Phase.ENDED)):
        raise RefusedError("The run is busy with its pull request, or is being finished. Try again in a moment.")


def watch(run: Run, control: Control) -> str:
    """For a run that watches already, it pushes what is new and looks at once."""
    state, end = run.state, next(iter(run.in_phase(Phase.ENDED)), None)
    _require_rest(run)
    if end and outcome.failures(run, end) and not control.anyway:
        raise RefusedError(
            f"The run has failed. {outcome.of_end(run, end).reason} Nothing was done. "
            f"If you want its work as it is: `teamrun pr {state.run} --watch --anyway`."
        )
    if not is_on(run):
        run.log("control", "The run's pull request will be watched until it is merged or closed")
    state.watch = state.watch or Watch()
    state.watch.is_on, state.watch.has_lapsed, state.watch.pushed_end, state.unfinished_because = True, False, None, ""
    watching.look_now(run)
    if not end:
        return "When the run reaches its end, its work is pushed and its pull request is watched."
    state.watch.anyway = end.id if control.anyway else None
    if end.stall and end.stall.reason in _OF_A_PUSH:
        end.stall = None
    return "When the run is resumed, its work is pushed." if run.halted else "Its work is being pushed."


def unwatch(run: Run, _: Control) -> str:
    if not is_on(run):
        raise RefusedError("The run does not watch a pull request.")
    _require_rest(run)
    run.state.watch = (run.state.watch or Watch()).model_copy(update={"is_on": False, "stall": None})
    run.log("control", "The run's pull request is no longer watched")
    return "The pull request is no longer watched. It stays as it is."
