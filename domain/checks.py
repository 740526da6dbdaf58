"""What came of running a check or a set-up command."""

from typing import Literal

from teamrun.domain.model import Model
from teamrun.domain.sandbox import Refusal
from teamrun.domain.team_parts import Check

CutOff = Literal["no output", "over budget"]


class Executed(Model):
    exit_code: int | None
    """The command's exit code, or None after a cut-off."""
    cut_off: CutOff | None = None
    seconds: float
    longest_silence_seconds: float
    refusals: list[Refusal] = []
    """What its sandbox kept it from."""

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
    advisory: bool = False
    wrote: str = ""
    """A digest of the paths that changed while it ran, if any did."""
    ignored: list[str] = []
    """Some ignored files that the run has made or changed. A pass may be thanks to them, and no commit holds them."""

    @property
    def is_red(self) -> bool:
        """It counts against the work. A cut-off measured nothing."""
        return not (self.executed.passed or self.executed.cut_off or self.advisory)


class CheckRecord(Model):
    """What a run knows of one check command."""

    passed_tree: str | None = None
    """The files that it passed on, if its last run proved that."""
    wrote: str = ""
    ignored: list[str] = []
    tried_on_baseline: bool = False

    def take(self, result: CheckResult) -> None:
        """A file that changed meanwhile was not measured, unless the check writes it each time, as with a report."""
        proved = result.executed.passed and result.wrote in {"", self.wrote}
        self.passed_tree, self.wrote = result.tree if proved else None, result.wrote
        self.ignored = result.ignored


def project_check(setting: Check | str | None, replacement: str | None = None) -> Check | None:
    given = setting if replacement is None else replacement.strip()
    if isinstance(given, str):
        return Check(command=given) if given else None
    return given


def setup_check(command: str) -> Check:
    """An install may be quiet for longer than a test suite."""
    return Check(command=command, silence_seconds=600)
