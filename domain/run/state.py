"""All that a run knows. It grows with the team and the path, never with what was said."""

import hashlib
from datetime import datetime
from enum import StrEnum

from teamrun.domain.allowances import Allowances
from teamrun.domain.checks import CheckRecord
from teamrun.domain.console import ConsoleState
from teamrun.domain.model import Model
from teamrun.domain.run.agents.agent import Agent, Conversation, Verdict
from teamrun.domain.run.commands import AnyCommand, Release, RunCheck
from teamrun.domain.run.logins import Limit
from teamrun.domain.run.offers import Offer
from teamrun.domain.run.scopes import Checkpoint, ScopeTree
from teamrun.domain.run.stalls import Stall
from teamrun.domain.run.stopwatch import Stopwatch
from teamrun.domain.run.watch import Watch
from teamrun.domain.snapshot import Snapshot, Worktree
from teamrun.domain.team import AgentStep, CommandStep, Node, Team, TeamStep
from teamrun.domain.team_parts import Budget, Check, HandoffMode
from teamrun.domain.templating import uses
from teamrun.domain.usage import Usage

QUOTES_NO_RESULTS = "-"
"""In an outline, in place of instructions that have no `{{context}}`."""


class Status(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    BLOCKED = "blocked"
    PAUSED = "paused"
    AWAITING_FINALIZATION = "awaiting-finalization"
    FINISHED = "finished"
    CANCELLED = "cancelled"

    @property
    def closed(self) -> bool:
        return self in {Status.FINISHED, Status.CANCELLED}


def too_late(run: str, status: str) -> str:
    ways = f"`teamrun follow-up {run} TEXT` goes on from its work, and `teamrun again {run}` starts another like it."
    return f"The run is already {status}, so nothing was done. {ways}"


class Outcome(StrEnum):
    PASSED = "passed"
    UNCHECKED = "unchecked"
    FAILED = "failed"


class Judgement(Model):
    outcome: Outcome
    reason: str
    tree: str | None = None
    """The files that passed."""

    def unless(self, doubt: str) -> "Judgement":
        """A pass does not hold for work that differs from what the check measured. `doubt` says how it differs.

        It is a clause, or whole sentences where a check has had its say.
        """
        if doubt and self.outcome is Outcome.PASSED:
            reason = doubt if doubt.endswith(".") else f"{doubt}, so no check has measured what was committed."
            return Judgement(outcome=Outcome.UNCHECKED, reason=reason)
        return self


class FinishOptions(Model):
    request: str | None = None
    """A person's, which waits while the final files are checked again."""
    merge: bool = False
    into: str | None = None
    anyway: bool = False
    rechecked: bool = False
    """A commit hook changed the files, and they have been checked again."""


class Closing(Model):
    status: Status
    judgement: Judgement | None = None
    """None for a run that was cancelled short of an end."""
    from_outside: bool = False
    """It was cancelled or terminated with Temporal's own tools."""
    command: str
    release: Release | None = None
    """While it waits for commands that were under way."""
    notes: list[str] = []
    kept: list[str] = []
    """The notes on worktrees and branches that could not be removed."""
    done: bool = False


class Send(Model):
    sender: str
    recipient: str
    digest: str


class Demand(Model):
    number: int
    """Its entry in the timeline."""
    by_person: bool = True


class State(ScopeTree):
    run: str
    project: str
    machine: str
    team: Team
    """An outline: see `outline`."""
    revision: int = 0
    inputs: dict[str, str] = {}
    handoff: HandoffMode | None = None
    """Overrides every step's."""
    compacting: list[str] = []
    """The providers that can compact."""
    searchable: bool = True
    """Temporal knows our search attributes. Setting one that it does not know would wedge the run."""
    start_from: Checkpoint | None = None
    """Where a fork begins, or where a rewind under way will."""

    epoch: int = 0
    """Which execution of the workflow has it."""
    entries: int = 0
    seen: int = 0
    """The last event taken from the host's journal."""
    requests: list[str] = []
    verdicts: list[Verdict] = []
    pending: dict[str, AnyCommand] = {}

    worktree: Worktree | None = None
    baseline: Snapshot | None = None
    project_check: Check | None = None
    checks: dict[str, CheckRecord] = {}
    """By command."""
    allowances: Allowances = Allowances()
    """For deciding what to ask. What a sandbox lets through comes from the run's kept settings."""
    offers: dict[str, Offer] = {}
    held_checks: dict[int, RunCheck] = {}
    """By visit: the red checks that wait for an answer to their refusals."""

    path: list[str] = []
    """Each item has its own."""
    added_cycles: int = 0
    last_said: int = 0
    """The entry of the timeline at which something was last said to the run."""
    demands: dict[str, Demand] = {}
    """The latest that was made of each step or item, and under the empty name of the whole run."""

    agents: dict[str, Agent] = {}
    conversations: dict[str, Conversation] = {}
    """By step: those of the run that this one follows up, until an agent takes them up."""
    relay: str | None = None
    sends: list[Send] = []
    """Since the last hand-off."""
    send_times: list[datetime] = []

    limits: dict[str, Limit] = {}
    """By login."""
    stopwatch: Stopwatch = Stopwatch()
    spent: Usage = Usage()
    """As it stood when the ledger last passed the budget."""
    raised_budget: Budget | None = None
    over_budget: Stall | None = None
    wake_at: datetime | None = None
    """When the run is to be given a `Tick`."""

    watch: Watch | None = None
    held_ci: str = ""
    approved_ci: str = ""
    """Digests of changes to CI's own files: the last that kept a push waiting, and the last that a person let pass."""

    paused: Stall | None = None
    can_undo: bool = False
    """There has been a rewind or a restore."""
    finishes_at_end: bool = False
    finish_options: FinishOptions = FinishOptions()
    unfinished_because: str = ""
    """Why it is left to a person to finish it, until it enters another step."""
    closing: Closing | None = None
    announced: list[str] = []
    """The stalls that the timeline has been told of."""
    announced_end: str = ""
    """The end and the outcome that it was last told of."""

    @property
    def workspace(self) -> str | None:
        return self.root.workspace

    @property
    def closed(self) -> bool:
        return bool(self.closing and self.closing.done)

    @property
    def max_cycles(self) -> int:
        return self.team.max_cycles + self.added_cycles

    @property
    def spending(self) -> bool:
        """An agent is at work, or is about to be."""
        return any(a.in_turn or a.sent or a.console is ConsoleState.BACKGROUND for a in self.agents.values())

    @property
    def budget(self) -> Budget | None:
        if not (self.team.budget and self.raised_budget):
            return self.team.budget or self.raised_budget
        return self.team.budget.model_copy(update=self.raised_budget.model_dump(by_alias=False, exclude_none=True))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _bare(team: Team) -> Team:
    return team.model_copy(update={"description": "", "inputs": {}, "layout": {}})


def _outline_of(node: Node) -> Node:
    changes: dict[str, object] = {}
    if isinstance(node, AgentStep):
        instructions = "" if uses(node.instructions, "context") else QUOTES_NO_RESULTS
        changes = {"instructions": instructions, "script": [], "env": {k: digest(v) for k, v in node.env.items()}}
    elif isinstance(node, CommandStep):
        changes = {"env": {}}
    elif isinstance(node, TeamStep):
        changes = {"team": _bare(node.called), "inputs": {}, "each": [] if isinstance(node.each, list) else node.each}
    return node.model_copy(update=changes)


def outline(team: Team) -> Team:
    """The team as the workflow needs it: without prompts, scripts, written items or the values of variables."""
    return _bare(team.mapped(_outline_of))
