"""What a run's steps are doing at this moment. It is read when somebody looks, and is never on record."""

from typing import Literal

from teamrun.domain.model import Model
from teamrun.domain.usage import Usage


class CurrentAction(Model):
    kind: Literal["tool", "thinking", "check", "busy", "waiting"]
    """`busy` is other work, such as starting a CLI. `waiting` is no work."""
    doing: str
    """A tool's name, or a word or two."""
    subject: str = ""
    """One line, such as a command or a file."""
    lines: list[str] = []
    """The last that a check has printed."""
    log: str | None = None
    """The name of that check's log."""


class StepActivity(CurrentAction):
    step: str
    """Its address. Empty for a command that belongs to no step, such as the check of a merge."""
    role: str
    cycle: int = 0
    usage: Usage = Usage()
    """Since the step was entered, with the time on the clock."""


class Activity(Model):
    steps: list[StepActivity]
    usage: Usage
    """The whole run's, up to this moment."""
