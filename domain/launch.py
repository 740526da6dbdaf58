"""What a run was asked to do, and the copy of its team that it keeps."""

from typing import Literal

from pydantic import Field

from teamrun.domain.addresses import RunGraph, links_to, place_of
from teamrun.domain.allowances import Names
from teamrun.domain.backlog.sources import Source
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.model import Model
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import AgentStep, Team, TeamStep, WorkStep
from teamrun.domain.team_parts import Check, HandoffMode, OnEnd

MAX_TASK = 1_000_000


class TriggeredBy(Model):
    kind: Literal[
        "command-line", "api", "page", "phone", "board", "agent", "trigger", "run-again", "fork", "follow-up"
    ] = "api"
    run: str | None = None
    """The run that this one repeats, follows up or was forked from, or whose agent started it."""
    agent: str | None = Field(default=None, max_length=200)
    """That agent's id; outside a run, the name that its MCP client gave."""
    trigger: str | None = Field(default=None, max_length=200)


class Launch(Model):
    team: str = Field(min_length=1, max_length=4096)
    """A name or a path."""
    folder: str = Field(min_length=1, max_length=4096)
    """Anywhere inside the project."""
    task: str = Field(default="", max_length=MAX_TASK)
    issue: str | None = Field(default=None, min_length=1, max_length=2000)
    """A GitHub issue to resolve: its number, or its address. `task` then adds to it."""
    on_end: OnEnd | None = None
    """Replaces the team's."""
    inputs: GivenInputs = {}
    """Values for the inputs that the team declares."""
    provider: str | None = None
    """The provider for every step, whatever the team names."""
    model: str | None = Field(default=None, pattern=r"^\S+$", max_length=200)
    """The model for every step. They must all use one CLI."""
    effort: str | None = Field(default=None, min_length=1, max_length=200)
    """The reasoning effort for every step."""
    handoff: HandoffMode | None = None
    workspace: Literal["auto", "worktree", "share"] = "auto"
    """`auto` is the project's own tree, unless another run is at work there."""
    triggered_by: TriggeredBy = TriggeredBy()
    check: str | None = Field(default=None, max_length=10_000)
    """Replaces the project's check. Empty: the run has none."""
    allow: Names = []
    """What this run may use beyond the project's allowances, such as port:5432."""
    no_sandbox: bool = False
    """Run agents and checks unconfined."""
    trust: bool = False
    """Answer yes where Claude Code or Codex would ask whether you trust the project."""
    phase: str | None = Field(default=None, max_length=200)
    """Run only this phase of the team, without its approval."""
    context: str = Field(default="", max_length=MAX_TASK)
    """Fills `{{context}}`, in place of this run's own results."""


class Inputs(Launch):
    fork_of: Snapshot | None = None
    follows: str | None = None
    """The closed run whose unmerged work this one goes on with."""
    base: str | None = None
    """What its worktree is cut from in place of the setting: the remote's branch, which has work that it builds on."""
    ticket: str | None = None
    source: Source | None = None
    title: str = ""
    """For commits and the pull request, in place of the task's first line."""
    label: str = ""
    """Names the run in listings only. A stranger may have written it."""
    worktree_name: str | None = None
    """A ticket's, which its runs use in turn. Otherwise a worktree is named after its run."""


class Plan(Model):
    """A team with all that it refers to looked up."""

    team: Team
    slug: str = ""
    check: Check | None = None
    """The project's."""
    inputs: dict[str, str] = {}
    """The value of each of the team's inputs."""
    conventions: str = ""
    called_conventions: dict[str, str] = {}
    """Those of the teams that it calls, by file."""
    skills: dict[str, str] = {}
    """Each skill's SKILL.md."""

    @property
    def graph(self) -> RunGraph:
        return RunGraph(self.team)

    def work_step(self, step: str) -> WorkStep | None:
        return node if isinstance(node := self.graph.nodes.get(step), WorkStep) else None

    def agent_step(self, step: str) -> AgentStep | None:
        return node if isinstance(node := self.graph.nodes.get(step), AgentStep) else None

    def step(self, step: str) -> AgentStep:
        if not (node := self.agent_step(step)):
            raise LookupError(f"{step} is no agent step.")
        return node

    def team_step(self, step: str) -> TeamStep:
        if not isinstance(node := self.graph.nodes.get(step), TeamStep):
            raise LookupError(f"{step} is no team step.")  # noqa: TRY004 - the name is at fault
        return node

    def takers_of_items(self, step: str) -> list[TeamStep]:
        """The team steps that work through the list which this step reports."""
        return [each for each in self.graph.around(step).of_kind(TeamStep) if each.each == step]

    def conventions_for(self, step: str) -> str:
        files = (link.team.conventions or "" for link in links_to(self.team, place_of(step)) or [])
        texts = [self.conventions, *(self.called_conventions.get(file, "") for file in files)]
        return "\n\n".join(filter(None, dict.fromkeys(texts)))
