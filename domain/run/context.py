"""What every rule works on: the state, its graph, the time, and what the event has led to so far."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from teamrun.domain.addresses import Cast, RunGraph
from teamrun.domain.errors import TeamrunError
from teamrun.domain.graph import label
from teamrun.domain.model import Model
from teamrun.domain.run.agents.agent import Agent, Verdict
from teamrun.domain.run.commands import AnyCommand, Attempt, Land, Rewind, UpdateItem
from teamrun.domain.run.scopes import Checkpoint, parent_of
from teamrun.domain.run.splits import Split
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.state import Demand, State
from teamrun.domain.run.visit import Exchange, Phase, Visit
from teamrun.domain.team import CommandStep, Node, Team, TeamStep, WorkStep

VERDICTS_KEPT = 50
NAMES_LISTED = 20


class RefusedError(TeamrunError):
    """A request that the rules do not allow. Raised before anything changes; its message is the verdict."""


class Entry(Model):
    """A line of the timeline."""

    seq: int | None = None
    """Its number among the machine's own entries."""
    at: datetime
    kind: str
    step: str | None = None
    text: str
    detail: str = ""
    report: str | None = None
    """The key of the report that it tells of."""


class News(Model):
    """What the history has yet to be told."""

    entries: list[Entry] = []
    verdicts: list[Verdict] = []
    visits: dict[int, Visit] = {}
    checkpoints: dict[int, Checkpoint] = {}
    """By the visit that each comes before."""
    exchanges: dict[int, Exchange] = {}
    """What people have said to the run, by its entry in the timeline."""
    mail: list[tuple[str, str]] = []
    """Accepted messages, each with an agent that it goes to."""

    def add(self, later: "News") -> None:
        self.entries += later.entries
        self.verdicts += later.verdicts
        self.visits |= later.visits
        self.checkpoints |= later.checkpoints
        self.exchanges |= later.exchanges
        self.mail += later.mail


class Effects(News):
    commands: list[AnyCommand] = []


@dataclass
class Run:
    state: State
    now: datetime
    effects: Effects = field(default_factory=Effects)
    admitted: list[Visit] = field(default_factory=list)
    """The visits whose checkpoints have yet to be saved."""

    @cached_property
    def graph(self) -> RunGraph:
        return RunGraph(self.state.team, self._cast_of)

    def _cast_of(self, step: str, item: str) -> Cast | None:
        listed = split.items.get(item) if (split := self.state.splits.get(step)) else None
        return (listed.provider, listed.model) if listed and (listed.provider or listed.model) else None

    def team_of(self, step: Node) -> Team:
        return self.graph.team_of(step.id)

    def max_cycles(self, step: Node) -> int:
        return self.team_of(step).max_cycles + self.state.added_cycles

    def path_of(self, scope: str) -> list[str]:
        around = self.state.item_around(scope)
        return around.item.path if around and around.item else self.state.path

    def split(self, visit: Visit) -> Split:
        return self.state.scopes[visit.scope].splits[visit.step.id]

    def caller(self, copy: str) -> Visit:
        """The visit to the team step that a scope is a copy for."""
        return next(visit for visit in self.state.visits.values() if visit.scope == parent_of(copy))

    def attempts(self, visit: Visit) -> list[Attempt]:
        """What the visit chooses from, if it is a judge's."""
        scope = self.state.scopes[visit.scope]
        if not scope.call or scope.item or not self.caller(scope.id).team_step.splits:
            return []
        items = ((each, self.state.visit_in(each.id)) for each in self.state.children(parent_of(scope.id)))
        return [
            Attempt(
                id=each.item.id,
                base=work.base,
                tree=work.tree,
                reports=[source.report for source in end.incoming.sources if source.report],
                checks=[
                    check.command
                    for result in each.results.values()
                    if result.check_passed
                    and isinstance(step := self.graph.nodes.get(result.step), WorkStep)
                    and (check := step.own_check)
                ],
            )
            for each, end in items
            if each.item and (work := each.item.candidate) and end and end.phase is Phase.OFFERED
        ]

    def is_changing_files(self, scope: str) -> bool:
        """Whether a merge or a rewind is under way that must be seen through before the scope can go elsewhere."""
        around = self.state.item_around(scope)
        item = around.item if around else None
        for command in self.state.pending.values():
            visit = self.state.visits.get(command.visit or 0) if isinstance(command, Rewind | UpdateItem) else None
            if visit and visit.scope.startswith(scope) and (isinstance(command, Rewind) or visit.scope == scope):
                return True
            if isinstance(command, Land) and (
                command.scope.startswith(scope) or (item and command.split == item.split and item.id in command.items)
            ):
                return True
        return False

    @property
    def halted(self) -> bool:
        """Nothing new may start."""
        return bool(self.state.paused or self.state.closing)

    def label(self, step: Node) -> str:
        return label(step, self.state.team.nodes)

    def number(self) -> int:
        self.state.counter += 1
        return self.state.counter

    def do(self, command: AnyCommand) -> str:
        command = command.model_copy(deep=True, update={"run": self.state.run, "key": str(self.number())})
        self.state.pending[command.key] = command
        self.effects.commands.append(command)
        return command.key

    def await_command(self, visit: Visit, command: AnyCommand) -> None:
        command.visit = visit.id
        visit.command = self.do(command)

    def log(self, kind: str, text: str, step: str | None = None, detail: str = "", report: str | None = None) -> None:
        self.state.entries += 1
        entry = Entry(
            seq=self.state.entries, at=self.now, kind=kind, step=step, text=text, detail=detail, report=report
        )
        self.effects.entries.append(entry)

    def reply(self, request: str | None, message: str, *, accepted: bool = True) -> None:
        self.give(Verdict(id=request or "", accepted=accepted, message=message))

    def give(self, verdict: Verdict) -> None:
        if verdict.id:
            self.state.verdicts = [*self.state.verdicts[1 - VERDICTS_KEPT :], verdict]
            self.effects.verdicts.append(verdict)

    def hear(self, exchange: Exchange) -> Exchange:
        """Keep what the timeline's last entry tells of, for every later step."""
        self.state.last_said = self.state.entries
        self.effects.exchanges[self.state.last_said] = exchange
        return exchange

    def note_demand(self, to: str, *, by_person: bool = True) -> None:
        """What was last heard must be met: see `flow/demands`."""
        self.state.demands[to] = Demand(number=self.state.last_said, by_person=by_person)

    def remember(self, visit: Visit) -> None:
        self.effects.visits[visit.id] = visit

    def stall(self, reason: Reason, detail: str = "") -> Stall:
        return Stall(reason=reason, since=self.now, detail=detail)

    def visit(self, visit_id: int | None) -> Visit | None:
        """An open visit, or the last of its step."""
        if visit_id is None or visit_id in self.state.visits:
            return self.state.visits.get(visit_id or 0)
        return next((visit for visit in self.state.left if visit.id == visit_id), None)

    def in_phase(self, *phases: Phase) -> list[Visit]:
        return [visit for visit in self.state.visits.values() if visit.phase in phases]

    def working_visit(self, agent: Agent) -> Visit | None:
        return next((visit for visit in self.in_phase(Phase.WORKING) if visit.agent == agent.id), None)

    def agent(self, visit: Visit) -> Agent | None:
        return self.state.agents.get(visit.agent or "")

    def awaited_agent(self, visit: Visit) -> Agent | None:
        """The one whose turn must end before the visit's check: its own, or one that handed work to a command step."""
        if not isinstance(visit.step, CommandStep):
            return self.agent(visit)
        handed_on = {source.visit for source in visit.incoming.sources}
        agents = self.state.agents.values()
        return next((each for each in agents if each.briefed in handed_on and each.in_turn and each.winding_down), None)

    def is_project_check(self, command: str) -> bool:
        return self.state.project_check is not None and self.state.project_check.command == command

    def lists_items(self, step: Node) -> bool:
        return any(node.each == step.id for node in self.graph.of_kind(TeamStep))

    def parallel_steps(self, scope: str) -> dict[str, list[WorkStep]]:
        """The agent and command steps of the scope and of its sibling branches, by each one's head."""
        if not (group := self.state.group_of(scope)):
            return {}
        bounds = {group.origin, group.meeting or ""}
        graph = self.graph.around(group.origin)
        walks = {head: graph.distances(head, avoiding=bounds) for head in group.heads}
        steps = {step.id: step for step in graph.nodes.values() if isinstance(step, WorkStep) and step.id not in bounds}
        return {head: [steps[node] for node in walk if node in steps] for head, walk in walks.items()}

    def sharing_tree(self, visit: Visit) -> list[WorkStep]:
        """The parallel steps, its own among them, that may work in this visit's workspace while it does."""
        sharing = takewhile(lambda scope: not scope.workspace, self.state.lineage(visit.scope))
        branches = (branch for scope in sharing for branch in self.parallel_steps(scope.id).items())
        steps = {step.id: step for head, own in branches if not self.graph.nodes[head].works_apart for step in own}
        return [] if visit.step.works_apart else [step for step in steps.values() if not step.works_apart]

    def whereabouts(self) -> str:
        visits = (visit for visit in self.state.visits.values() if not self.state.item_around(visit.scope))
        return (
            " and ".join("its end step" if v.phase is Phase.ENDED else self.label(v.step) for v in visits) or "no step"
        )


def listing(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(names[:NAMES_LISTED]) + more
