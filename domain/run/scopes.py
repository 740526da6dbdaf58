"""Scopes: the run itself, and the parallel branches and copies of called teams within it.

A scope reads what its ancestors have, and writes only its own. When a group's branches meet, what they wrote passes to
their parent, and only their outcomes are left of them. A team that is called in place passes on its results
likewise. Of an item, only its line in the list is left.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from teamrun.domain.model import Model
from teamrun.domain.run.splits import Call, Fate, OpenItem, Split
from teamrun.domain.run.visit import ROOT, Handoff, ResultReference, Visit
from teamrun.domain.snapshot import Snapshot

Value = TypeVar("Value")


class Scope(Model):
    id: str = ROOT
    """A path, such as `12.0/`, that begins with its parent's."""
    group: int | None = None
    call: Call | None = None
    item: OpenItem | None = None
    workspace: str | None = None
    """A branch without one works in its parent's."""
    files: Snapshot | None = None
    """Its own workspace, as a step last found or left it."""
    cycles: dict[str, int] = {}
    results: dict[str, ResultReference] = {}
    splits: dict[str, Split] = {}
    """The last of each team step that has items."""
    agents_by_step: dict[str, str] = {}
    left: dict[str, Visit] = {}
    """The last visit to leave each agent step: it may yet be reopened, or charged with late edits."""
    retired: dict[str, str] = {}
    """What remains of those that no longer can: see `past_visits`."""
    returns: dict[str, str] = {}
    """What each loop brought to its first step last time: see `no_progress`."""
    sent_back_for: dict[str, int] = {}
    """The demands for which its work has gone back: see `demands`."""
    cancelled: bool = False
    """It enters no further step."""
    outcome: Handoff | None = None
    """What a branch brings to the meeting."""

    def absorb(self, branch: "Scope") -> None:
        self.cycles |= {step: max(count, self.cycles.get(step, 0)) for step, count in branch.cycles.items()}
        self.returns |= branch.returns
        self.take_results(branch)

    def take_results(self, branch: "Scope") -> None:
        self.results |= branch.results
        self.splits |= branch.splits
        self.agents_by_step |= branch.agents_by_step
        self.left |= branch.left
        self.retired |= branch.retired


def parent_of(scope: str) -> str:
    return scope[: scope.rfind("/", 0, -1) + 1]


class Group(Model):
    """The branches of one fan-out."""

    id: int
    parent: str
    origin: str
    """The node that fanned out."""
    heads: list[str]
    """The first node of each branch."""
    meeting: str | None

    @property
    def prefix(self) -> str:
        """The start of the id of every scope within it."""
        return f"{self.parent}{self.id}."

    @property
    def branches(self) -> dict[str, str]:
        """The id of each branch's scope, with its head."""
        return {f"{self.prefix}{index}/": head for index, head in enumerate(self.heads)}


class Undone(Model):
    """The visits that one rewind took back."""

    scope: str
    after: int
    until: int
    interrupted: list[int]
    """Those that were open at the checkpoint. The others were numbered after it."""

    def covers(self, visit: Visit) -> bool:
        in_time = self.after < visit.id <= self.until or visit.id in self.interrupted
        return in_time and visit.scope.startswith(self.scope)


class ScopeTree(Model):
    counter: int = 0
    """The last number given to a visit, group, text or command."""
    scopes: dict[str, Scope] = {ROOT: Scope()}
    groups: dict[int, Group] = {}
    visits: dict[int, Visit] = {}
    """The open ones."""
    undone: list[Undone] = []

    @property
    def root(self) -> Scope:
        return self.scopes[ROOT]

    @property
    def results(self) -> dict[str, ResultReference]:
        """The last of each step, in any scope."""
        return {step: result for scope in self.scopes.values() for step, result in scope.results.items()}

    @property
    def splits(self) -> dict[str, Split]:
        return {step: split for scope in self.scopes.values() for step, split in scope.splits.items()}

    @property
    def agents_by_step(self) -> dict[str, str]:
        return {step: agent for scope in self.scopes.values() for step, agent in scope.agents_by_step.items()}

    @property
    def left(self) -> list[Visit]:
        return [visit for scope in self.scopes.values() for visit in scope.left.values()]

    def is_undone(self, visit: Visit) -> bool:
        return any(each.covers(visit) for each in self.undone)

    def last_of(self, visits: Iterable[Visit]) -> Visit | None:
        """One that a rewind has undone counts only where all are."""
        return max(visits, key=lambda visit: (not self.is_undone(visit), visit.id), default=None)

    def group_of(self, scope: str) -> Group | None:
        return self.groups.get(self.scopes[scope].group or 0)

    def lineage(self, scope: str) -> Iterator[Scope]:
        """The scope, its parent and so on, up to the root."""
        yield self.scopes[scope]
        if scope != ROOT:
            yield from self.lineage(parent_of(scope))

    def children(self, scope: str) -> list[Scope]:
        return [each for each in self.scopes.values() if each.id != ROOT and parent_of(each.id) == scope]

    def item_around(self, scope: str) -> Scope | None:
        """The innermost."""
        return next((each for each in self.lineage(scope) if each.item), None)

    def copy_at(self, place: str) -> Scope | None:
        """The open copy of a called team, or for no place the root."""
        return next(
            (each for each in self.scopes.values() if (each.call.place if each.call else each.id) == place), None
        )

    def split_of(self, item: Scope) -> Split:
        return self.scopes[parent_of(item.id)].splits[item.call.step if item.call else ""]

    def visit_in(self, scope: str) -> Visit | None:
        """A scope has one open visit, unless it has fanned out."""
        return next((visit for visit in self.visits.values() if visit.scope == scope), None)

    def inherited(self, scope: str, table: Callable[[Scope], dict[str, Value]]) -> ChainMap[str, Value]:
        return ChainMap(*map(table, self.lineage(scope)))

    def cycles(self, scope: str) -> ChainMap[str, int]:
        return self.inherited(scope, lambda each: each.cycles)

    def workspace_owner(self, scope: str) -> Scope:
        return next((each for each in self.lineage(scope) if each.workspace), self.root)

    def visits_within(self, prefix: str) -> list[Visit]:
        return [visit for visit in self.visits.values() if visit.scope.startswith(prefix)]

    def collapse(self, group: Group) -> None:
        """Pass what the branches wrote to their parent, that of any inner groups first."""
        for inner in [each for each in self.groups.values() if each.parent in group.branches]:
            self.collapse(inner)
        for name in group.branches:
            branch = self.scopes[name]
            self.scopes[group.parent].absorb(branch)
            self.scopes[name] = Scope(id=name, group=group.id, workspace=branch.workspace, outcome=branch.outcome)

    def remove(self, scope: str) -> None:
        """With all that is within it."""
        self.scopes = {name: each for name, each in self.scopes.items() if not name.startswith(scope)}
        self.groups = {number: group for number, group in self.groups.items() if not group.parent.startswith(scope)}
        self.visits = {number: visit for number, visit in self.visits.items() if not visit.scope.startswith(scope)}

    def fold(self, scope: str) -> None:
        """Close a team that was called in place. Its next call counts cycles afresh."""
        for group in [each for each in self.groups.values() if each.parent == scope]:
            self.collapse(group)
        copy, parent = self.scopes[scope], self.scopes[parent_of(scope)]
        copy.left = {step: visit.model_copy(update={"scope": parent.id}) for step, visit in copy.left.items()}
        parent.take_results(copy)
        self.remove(scope)

    def requeue_items_within(self, scope: str) -> None:
        """An open item cannot be saved with the scope around it, since its worktree goes when that is put back."""
        inside = [each for each in self.scopes.values() if each.id.startswith(scope) and each.id != scope]
        for each in inside:
            is_judge = each.call and each.call.step in self.splits and not each.item
            if (each.item or is_judge) and each.id in self.scopes:
                self.remove(each.id)
        for split in (split for each in self.scopes.values() for split in each.splits.values()):
            for name in split.with_fate(Fate.OPEN):
                split.items[name].fate, split.items[name].scope = Fate.QUEUED, None

    def keep_groups_of(self, visits: list[Visit]) -> None:
        needed = {scope.group for visit in visits for scope in self.lineage(visit.scope)}
        self.groups = {number: group for number, group in self.groups.items() if number in needed}
        self.scopes = {name: scope for name, scope in self.scopes.items() if scope.group in needed or name == ROOT}


class Checkpoint(ScopeTree):
    """The tree as it stood when a visit arrived."""

    visit: int
    files: Snapshot | None = None
    """The workspace as that visit found it, which is known only later."""
    item: str | None = None
    """The scope of the item that it is of. It then holds nothing of the rest of the run."""
    before_rewind: bool = False
    """It is of the moment before a rewind, to undo that. What its visits had done by then stands."""

    @property
    def arrival(self) -> Visit:
        return self.visits[self.visit]

    @property
    def reports(self) -> set[str]:
        """The keys of all that its results and hand-offs refer to."""
        handoffs = [
            *(visit.incoming for visit in self.visits.values()),
            *(each.outcome for each in self.scopes.values()),
        ]
        results = [result.report for scope in self.scopes.values() for result in scope.results.values()]
        results += [key for split in self.splits.values() for item in split.items.values() for key in item.reports]
        return set(filter(None, [*results, *(source.report for each in handoffs if each for source in each.sources)]))
