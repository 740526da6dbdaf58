"""What came of running a check or a set-up command."""

from typing import Literal

from teamrun.domain.model import Model
from teamrun.domain.team import Check

CutOff = Literal["no output", "over budget"]


class Executed(Model):
    exit_code: int | None
    """The command's exit code, or None after a cut-off."""
    cut_off: CutOff | None = None
    seconds: float
    longest_silence_seconds: float

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def outcome(self) -> str:
        if self.cut_off:
            return f"cut off ({self.cut_off})"
        return "passed" if self.passed else "failed"


class CheckResult(Model):
    command: str
    executed: Executed
    tree: str
    """The git tree that it measured."""
    log: str
    """The file that holds its whole output."""


def setup_check(command: str) -> Check:
    """An install may be quiet for longer than a test suite."""
    return Check(command=command, silence_seconds=600)
