"""What a run, a step or an item has changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from teamrun.activities import git
from teamrun.activities.git import diffs
from teamrun.activities.resources import Resources
from teamrun.activities.trails import files_now, work_of, work_of_merges, work_of_visit
from teamrun.domain.candidates import Candidate
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.run.state import State
from teamrun.domain.run.visit import Visit
from teamrun.domain.snapshot import Change, Snapshot
from teamrun.domain.spans import Span
from teamrun.domain.team import TeamStep

MAX_DIFF_BYTES = 64 * 2**20
MAX_FILE_BYTES = 8 * 2**20
DIFF_KEPT_SECONDS = 120
TREE = "[0-9a-f]{40,64}"


class DiffQuery(Model):
    step: str | None = None
    cycle: int | None = None
    visit: int | None = None
    since: str | None = Field(default=None, pattern=rf"^{TREE}\.\.{TREE}$")
    """The `version` of an earlier answer. Only what has changed in the work since then is given."""
    renames: bool = False
    """A file that was moved is one change, under its new name."""


class DiffView(Model):
    changed_files: list[Change]
    patch: str | None
    """None when it is over 64 MiB."""
    mixed: list[str] = []
    """Files where a step changed someone else's lines. They show only the run's changes from then on."""
    trees: tuple[str, str] | None = None
    """The git trees that the patch lies between."""
    version: str | None = None
    """Of the whole work, whatever part of it is given."""


def _last_merges(state: State, of_step: Sequence[Visit], cycle: int | None) -> list[Span]:
    """What a team step merged at its last entry, or its last in that cycle."""
    entries = [visit for visit in of_step if visit.cycle and isinstance(visit.step, TeamStep)]
    if not (entry := state.last_of(visit for visit in entries if cycle in {None, visit.cycle})):
        return []
    end = min((visit.id for visit in entries if visit.id > entry.id), default=state.counter + 1)
    return [Span(before=v.before, after=v.after) for v in of_step if entry.id < v.id < end and v.before and v.after]


def _work_of_open_item(resources: Resources, state: State, address: str) -> git.Work | None:
    for scope in state.scopes.values():
        if scope.call and scope.call.place == f"{address}/" and scope.item and scope.item.base:
            now = files_now(resources, state.run, scope.workspace)
            return git.Work(Snapshot(root=now.root, tree=scope.item.base), now, []) if now else None
    return None


class RunDiffs:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._last: dict[tuple[str, str, bool], DiffView] = {}

    async def of(self, run: str, query: DiffQuery) -> DiffView:
        if query.cycle and not query.step:
            raise BadInputError("A cycle belongs to a step. Name the step too.")
        state = self._resources.state(run)
        work, _ = await asyncio.gather(
            asyncio.to_thread(self._work, state, query.step, query.cycle, query.visit), self._look_ahead(state, query)
        )
        if not work:
            return DiffView(changed_files=[], patch="")
        trees = whole = (work.before.tree, work.after.tree)
        if query.since:
            before, _, after = query.since.partition("..")
            trees = await asyncio.to_thread(diffs.progress, self._resources.project(run), (before, after), whole)
        sides = (work.before.model_copy(update={"tree": tree}) for tree in trees)
        found = await self.between(run, *sides, renames=query.renames)
        return found.model_copy(update={"mixed": work.mixed, "trees": trees, "version": "..".join(whole)})

    async def _look_ahead(self, state: State, query: DiffQuery) -> None:
        """Files are mostly as the last step left them, so a first look has that patch made during its snapshot."""
        baseline, is_part = state.baseline, query.step or query.visit or query.since
        if is_part or not baseline or any(before == baseline.tree for before, *_ in self._last):
            return
        visits = await asyncio.to_thread(self._resources.runs.visits, state.run)
        end = next((visit.after for visit in reversed(visits) if visit.before), None)
        if end and end.root == state.workspace:
            with suppress(TeamrunError):  # the look itself tells of it
                await self.between(state.run, baseline, end, renames=query.renames)

    def whole_work(self, run: str) -> git.Work | None:
        return self._work(self._resources.state(run), None, None, None)

    def _work(self, state: State, step: str | None, cycle: int | None, visit: int | None) -> git.Work | None:
        resources, run = self._resources, state.run
        if step and (so_far := _work_of_open_item(resources, state, step)):
            return so_far
        if step and (work := resources.documents.find(run, Candidate, step)):  # of an item that has closed
            return git.Work(
                Snapshot(root=state.project, tree=work.base), Snapshot(root=state.project, tree=work.tree), []
            )
        every_visit = resources.runs.visits(run, step)
        if merges := [] if visit else _last_merges(state, every_visit if step else [], cycle):
            return work_of_merges(resources, state, merges)
        visits = [v for v in every_visit if v.before and cycle in {None, v.cycle} and visit in {None, v.id}]
        if step or visit:
            chosen = state.last_of(visits)
            if not (chosen and (before := chosen.before)):
                which = f'"{step}"' if step else f"Visit {visit}"
                raise NotFoundError(
                    f"{which} has not run{f' a cycle {cycle}' if cycle else ''}. Name an agent step on the path."
                )
            after = chosen.after or files_now(resources, run, before.root) or before
            return work_of_visit(resources, state, chosen, before, after)
        if not (state.baseline and state.workspace):
            return None
        ends = (v.after or v.checkpoint for v in reversed(visits) if not (v.step.works_apart or "/" in v.step.id))
        now = files_now(resources, run, state.workspace) or next(filter(None, ends), state.baseline)
        return work_of(resources, state, now)

    async def between(self, run: str, before: Snapshot, after: Snapshot, *, renames: bool = False) -> DiffView:
        """The last one is kept for a while, since an agent reads it page by page."""
        key, project = (before.tree, after.tree, renames), self._resources.project(run)
        if not (found := self._last.get(key)):
            diff = await asyncio.to_thread(git.diff, project, before, after, MAX_DIFF_BYTES, renames=renames)
            self._last.clear()
            self._last[key] = found = DiffView(changed_files=diff.changes, patch=diff.patch)
            asyncio.get_running_loop().call_later(DIFF_KEPT_SECONDS, self._last.pop, key, None)
        return found

    def file(self, run: str, tree: str, path: str) -> str:
        return diffs.text_of(self._resources.project(run), tree, path, MAX_FILE_BYTES)
