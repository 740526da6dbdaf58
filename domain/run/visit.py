"""One entry into one node, and what it is handed."""

from datetime import datetime
from enum import StrEnum

from teamrun.domain.checks import CheckResult
from teamrun.domain.flags import Flags
from teamrun.domain.model import Model
from teamrun.domain.run.stalls import Stall
from teamrun.domain.snapshot import Snapshot, Worktree
from teamrun.domain.team import AgentStep, EndNode, Node, StartNode, TeamStep, WorkStep
from teamrun.domain.team_parts import Check

ROOT = ""
"""The id of the scope that is the run itself."""


class StepStatus(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class ResultReference(Model):
    """The result of a step's last visit."""

    visit: int
    step: str
    status: StepStatus
    report: str | None
    summary: str
    """Only where there is no report, and for a team step."""
    worktree: Worktree | None
    check_passed: bool | None = None
    """The result of its gating check, if that measured anything."""
    log: str | None = None
    """Of a command step that passed."""
    on_the_runs_files: bool = True
    """It worked in the run's workspace, or in a copy of it."""
    heard: int = 0
    """See `Visit.heard`."""

    @property
    def has_failed(self) -> bool:
        return self.status is not StepStatus.COMPLETED or self.check_passed is False


class Source(Model):
    """One step's part in a hand-off. The rest of its report is in the store."""

    visit: int
    step: str
    role: str
    summary: str
    report: str | None = None
    check: CheckResult | None = None
    status: StepStatus = StepStatus.COMPLETED
    is_command: bool = False

    @property
    def title(self) -> str:
        return self.role if self.status is StepStatus.COMPLETED else f"{self.role} ({self.status})"


class Exchange(Model):
    """Something that was said to the run: an answer, or with no question a demand."""

    question: str = ""
    answer: str
    to: str = ""
    """The step or item that a demand was made of. Empty: the whole run."""
    attached: str | None = None
    """The key of the line comments and quotes that came with it."""


class Handoff(Model):
    sources: list[Source] = []
    flags: Flags = {}
    risks: list[str] = []
    """teamrun's own, beside those in the reports."""
    exchanges: list[Exchange] = []
    asked_by: int | None = None
    """The visit whose question a wait step asks along with its own."""
    answered: bool = False
    """A person at a wait step, or a command step, has passed it on, so its sources cannot take it back."""
    declined: list[str] = []
    """The approvals that a person has answered no."""
    joins: list[str] = []
    """Those that it has come through since an agent or a person last had it."""
    shared_since: Snapshot | None = None
    """Where parallel steps began to share the working tree."""
    snapshot: Snapshot | None = None
    """The workspace as it is now. Dropped when the run stops on the way, since a person may then edit it."""

    @property
    def has_failure(self) -> bool:
        return any(source.status is not StepStatus.COMPLETED for source in self.sources)


class Phase(StrEnum):
    BLOCKED = "blocked"
    """Over the cycle limit, and not entered."""
    PREPARING = "preparing"
    WORKING = "working"
    COMPLETED = "completed"
    """On its way through verification, the check, a question and the hand-off."""
    ASKING = "asking"
    CALLING = "calling"
    """At a team step, whose copies are at work."""
    OFFERED = "offered"
    """At an item's end, waiting for the merge queue or the judge."""
    ENDED = "ended"
    """At an end node."""
    LEFT = "left"


class Question(Model):
    id: str
    text: str
    step: str
    since: datetime
    summary: str = ""
    """Of the hand-off that led to it."""
    choices: list[str] = []
    """The conditions of the connections, where the answer must set flags to take one."""
    approval: bool = False
    """The answer must be yes or no."""
    returnable: bool = False
    """The answer goes back to the step that asked, unless it is sent onward."""


class Visit(Model):
    id: int
    scope: str = ROOT
    step: Node
    revision: int
    """Of the run's team, when it was entered."""
    phase: Phase
    incoming: Handoff
    since: datetime | None = None
    """When the run came to the node. Version 0.2 did not record that."""
    cycle: int = 0
    agent: str | None = None
    command: str | None = None
    """The key of the command that it waits for."""
    stall: Stall | None = None
    question: Question | None = None
    checkpoint: Snapshot | None = None
    """Its scope's workspace at entry."""
    before: Snapshot | None = None
    """The step's own checkout at entry, else the checkpoint."""
    root: str | None = None
    after: Snapshot | None = None
    outgoing: Handoff | None = None
    """From its completion on."""
    writing: str = ""
    """A digest of the work that it handed on in words: details and notes."""
    heard: int = 0
    """The entry of the timeline up to which its agent, or the team that it calls, has got all that was said."""
    nudges: int = 0
    accounted_for: bool = False
    """Someone else may have changed the tree while it ran."""
    changed_nothing: bool = False
    """The sandbox kept it from writing, and no teammate wrote meanwhile. What changed is not the run's work."""
    completed_again: bool = False
    """The run was at rest before its last completion, and another run may have taken the tree."""
    inspected: bool = False
    checked: bool = False
    refused: list[str] = []
    """What the sandbox refused its last check."""
    check_outdated: bool = False
    """More has been allowed since the check under way began."""
    released: bool = False
    """A person has said to hand off."""
    overruled: bool = False
    """A person has given the flags that route, in place of a step that failed."""
    target: str | None = None
    """The connection that a person picked."""
    resumes: bool = False
    """A team step goes on with the items that it had, and asks for no new list."""

    @property
    def is_runs_start(self) -> bool:
        """Or a rewind under way. Not the start of a called team."""
        return isinstance(self.step, StartNode) and "/" not in self.step.id

    @property
    def is_runs_end(self) -> bool:
        return isinstance(self.step, EndNode) and "/" not in self.step.id

    @property
    def is_merge(self) -> bool:
        """No entry into a step, but the record of what a team step's items changed in one landing."""
        return isinstance(self.step, TeamStep) and self.before is not None

    @property
    def team_step(self) -> TeamStep:
        if not isinstance(self.step, TeamStep):
            raise TypeError(f"{self.step.id} is no team step.")
        return self.step

    @property
    def agent_step(self) -> AgentStep:
        """Its step, for the rules that only an agent's visit comes to."""
        if not isinstance(self.step, AgentStep):
            raise TypeError(f"{self.step.id} is no agent step.")
        return self.step

    @property
    def keeps_worktree(self) -> bool:
        return isinstance(self.step, AgentStep) and self.step.worktree is not None

    @property
    def wanted_check(self) -> Check | None:
        return self.step.own_check if isinstance(self.step, WorkStep) else None

    @property
    def check(self) -> CheckResult | None:
        return next((s.check for s in self.outgoing.sources if s.visit == self.id), None) if self.outgoing else None
