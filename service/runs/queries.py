"""Looking at runs."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from teamrun.activities.resources import Resources
from teamrun.activities.step_results import read_results
from teamrun.domain.errors import BadInputError, NotFoundError, UnavailableError
from teamrun.domain.model import Model
from teamrun.domain.results import Results
from teamrun.domain.run import checkpoints
from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.run.context import Run
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.stalls import explain
from teamrun.domain.run.state import digest, too_late
from teamrun.domain.team import TeamStep, WaitStep, WorkStep
from teamrun.service.runs.blocked_handoff import with_last_handoff
from teamrun.service.runs.diffs import RunDiffs
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.store.history.runs import NumberedEntry, RunDetail
from teamrun.workflows.team_run import TeamRun

ENTRIES_PER_PAGE = 1000
QUERY_SECONDS = 10


class Changes(Model):
    run: RunDetail
    version: str
    """Of `run`, to be given back with the next request."""
    entries: list[NumberedEntry]


class RunQueries:
    def __init__(self, resources: Resources, temporal: TemporalConnection, reconciler: Reconciler) -> None:
        self._resources = resources
        self._temporal = temporal
        self._reconciler = reconciler
        self.diffs = RunDiffs(resources)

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
        unmerged = (run for run in self._whole(self._resources.runs.unmerged()) if run.is_in_inbox)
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
