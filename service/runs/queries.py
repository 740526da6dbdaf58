"""Looking at runs."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.activities.step_results import read_results
from teamrun.activities.trails import files_now, work_of, work_of_merges, work_of_visit
from teamrun.domain.candidates import Candidate
from teamrun.domain.errors import BadInputError, NotFoundError, UnavailableError
from teamrun.domain.model import Model
from teamrun.domain.results import Results
from teamrun.domain.run import checkpoints
from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.run.context import Run
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.stalls import explain
from teamrun.domain.run.state import State, digest, too_late
from teamrun.domain.run.visit import Visit
from teamrun.domain.snapshot import Change, Snapshot
from teamrun.domain.spans import Span
from teamrun.domain.team import TeamStep, WaitStep, WorkStep
from teamrun.service.runs.blocked_handoff import with_last_handoff
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.store.history.runs import NumberedEntry, RunDetail
from teamrun.workflows.team_run import TeamRun

ENTRIES_PER_PAGE = 1000
QUERY_SECONDS = 10
MAX_DIFF_BYTES = 64 * 2**20
DIFF_KEPT_SECONDS = 120


class Changes(Model):
    run: RunDetail
    version: str
    """Of `run`, to be given back with the next request."""
    entries: list[NumberedEntry]


class DiffView(Model):
    changed_files: list[Change]
    patch: str | None
    """None when it is over 64 MiB."""
    mixed: list[str] = []
    """Files where a step changed someone else's lines. They show only the run's changes from then on."""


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


class RunQueries:
    def __init__(self, resources: Resources, temporal: TemporalConnection, reconciler: Reconciler) -> None:
        self._resources = resources
        self._temporal = temporal
        self._reconciler = reconciler
        self._last_diff: dict[tuple[str, str], DiffView] = {}

    def resolve(self, prefix: str) -> str:
        return prefix if prefix in self._resources.latest else self._resources.runs.resolve(prefix)

    def detail(self, run: str) -> RunDetail:
        return with_last_handoff(self._resources, self._whole([self._resources.runs.detail(run)])[0])

    def details(self, runs: Iterable[str]) -> dict[str, RunDetail]:
        """Those that exist, by id."""
        return {run.id: run for run in self._whole(self._resources.runs.details(runs))}

    def listing(
        self, project: str | None, team: str | None, limit: int, *, dismissed: bool, search: str = ""
    ) -> list[RunDetail]:
        return self._whole(self._resources.runs.listing(project, team, limit, dismissed=dismissed, search=search))

    def open(self) -> list[RunDetail]:
        return self._whole(self._resources.runs.open())

    def inbox(self) -> list[RunDetail]:
        unmerged = (run for run in self._whole(self._resources.runs.unmerged()) if run.awaits_merge)
        return [*(run for run in self.open() if run.needs_person), *unmerged]

    def noteworthy(self, run: str) -> RunDetail | None:
        """The run, if a person should hear of it. One that is at work is told apart without the database."""
        latest = self._resources.latest.get(run)
        if latest and not (latest.view.noteworthy or self._reconciler.fault):
            return None
        return next((detail for detail in self.details([run]).values() if detail.noteworthy), None)

    def _whole(self, runs: list[RunDetail]) -> list[RunDetail]:
        return self._resources.each_with_records([self._current(run) for run in runs])

    def _current(self, detail: RunDetail) -> RunDetail:
        """With what the database could not be told."""
        if latest := self._resources.latest.get(detail.id):
            detail = detail.model_copy(update=dict(latest.view))
        if (fault := self._reconciler.fault) and not detail.status.closed:
            stall = explain(fault, detail.id).model_copy(
                update={"remedy": "Mend the cause; it then goes on by itself."}
            )
            return detail.model_copy(update={"stalled": stall, "stalls": [stall, *detail.stalls], "moving": False})
        return detail

    async def changes(self, run: str, after: int, version: str, patience: float) -> Changes:
        """Returns as soon as the run or its timeline is past what the caller has."""
        deadline = asyncio.get_running_loop().time() + patience
        while True:
            detail, entries = self.detail(run), self._resources.runs.timeline(run, after, ENTRIES_PER_PAGE)
            changes = Changes(run=detail, version=digest(detail.model_dump_json()), entries=entries)
            if entries or changes.version != version:
                return changes
            try:
                async with asyncio.timeout_at(deadline):
                    await self._resources.feed.next(run)
            except TimeoutError:
                return changes

    def results(self, run: str) -> Results:
        state = self._resources.state(run)
        plan = self._resources.plan(run, state.revision)
        return read_results(self._resources, run, plan, list(state.results.values()))

    def step_named(self, run: str, name: str) -> str:
        """A step's id, from that or from its role, since the timeline speaks of roles."""
        state = self._resources.state(run)
        steps = state.team.nodes
        if "/" in name or name in state.path or name in {step.id for step in steps}:
            return name
        by_id = [step.id for step in steps if step.id.casefold() == name.casefold()]
        found = by_id or [step.id for step in steps if step.title.casefold() == name.casefold()]
        if len(found) > 1:
            raise BadInputError(f'Several steps have the role "{name}". Name one of them: {", ".join(found)}.')
        if not found:
            known = ", ".join(step.id for step in steps if isinstance(step, WorkStep | WaitStep | TeamStep))
            raise NotFoundError(f'The team has no step "{name}". Its steps are: {known}.')
        return found[0]

    def checkpoint(self, run: str, step: str, cycle: int | None) -> Checkpoint:
        resources, step = self._resources, self.step_named(run, step)
        saved = partial(resources.documents.find, run, Checkpoint)
        return checkpoints.find(resources.state(run), resources.runs.visits(run, step), saved, step, cycle)

    async def live(self, run: str) -> Run:
        """The workflow's own state, which the record may trail by a moment."""
        state = None
        with suppress(UnavailableError):
            state = await self._temporal.with_run(
                run, lambda handle: handle.query(TeamRun.machine_state), QUERY_SECONDS
            )
        return Run(state or self._resources.state(run), datetime.now(UTC))

    async def catch_up(self, run: str) -> None:
        """An agent can hear of something a moment before it is on record."""
        entries = (await self.live(run)).state.entries
        with suppress(TimeoutError):
            async with asyncio.timeout(QUERY_SECONDS):
                while self._resources.state(run).entries < entries:
                    await self._resources.feed.next(run)

    def known_verdict(self, run: str, request: str) -> Verdict | None:
        latest = self._resources.latest.get(run)
        recent = (verdict for verdict in (latest.state.verdicts if latest else ()) if verdict.id == request)
        return next(recent, None) or self._resources.documents.find(run, Verdict, request)

    async def verdict(self, run: str, request: str, patience: float) -> Verdict | None:
        """It comes with the record of its effects, so whoever then looks at the run sees them."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not (verdict := self.known_verdict(run, request)):
                    if (closing := self._resources.state(run).closing) and closing.done:
                        return Verdict(id=request, accepted=False, message=too_late(run, closing.status))
                    await self._resources.feed.next(run)
                return verdict
        return None

    async def diff(
        self, run: str, step: str | None = None, cycle: int | None = None, visit: int | None = None
    ) -> DiffView:
        """The changes of the whole run, of a step's last entry, or of one visit."""
        if cycle and not step:
            raise BadInputError("A cycle belongs to a step. Name the step too.")
        step = step and self.step_named(run, step)
        work = await asyncio.to_thread(self._work, self._resources.state(run), step, cycle, visit)
        if not work:
            return DiffView(changed_files=[], patch="")
        return (await self.between(run, work.before, work.after)).model_copy(update={"mixed": work.mixed})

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

    async def between(self, run: str, before: Snapshot, after: Snapshot) -> DiffView:
        """The last one is kept for a while, since an agent reads it page by page."""
        trees = (before.tree, after.tree)
        if not (found := self._last_diff.get(trees)):
            diff = await asyncio.to_thread(git.diff, self._resources.project(run), before, after, MAX_DIFF_BYTES)
            self._last_diff.clear()
            self._last_diff[trees] = found = DiffView(changed_files=diff.changes, patch=diff.patch)
            asyncio.get_running_loop().call_later(DIFF_KEPT_SECONDS, self._last_diff.pop, trees, None)
        return found
