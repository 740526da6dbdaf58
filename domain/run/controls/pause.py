"""Pausing a run, by a person or while its history cannot be written."""

from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Control, Recording
from teamrun.domain.run.stalls import Reason


def pause(run: Run, _: Control) -> str:
    run.state.paused = run.state.paused or run.stall(Reason.PAUSED)
    return "Paused. A turn under way goes on, and nothing new starts."


def on_recording(run: Run, event: Recording) -> None:
    """Nothing new starts while what happens cannot be written down."""
    paused = run.state.paused
    if event.failure:
        run.state.paused = paused or run.stall(Reason.MACHINE_FAULT, event.failure)
    elif paused and paused.reason is Reason.MACHINE_FAULT:
        run.state.paused = None
