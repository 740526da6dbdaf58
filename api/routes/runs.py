"""Routes that start runs and look at them. Those that read much do so in a thread: hand-offs share the loop."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse
from pydantic import Field

from teamrun.api.dependencies import PLAIN_TEXT, Count, Here, RunId, TheService
from teamrun.api.middleware.guard import visitor_of
from teamrun.domain.errors import NotFoundError
from teamrun.domain.launch import Launch, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.results import Results
from teamrun.domain.team import Team
from teamrun.service.agents.tool_arguments import NotesPage
from teamrun.service.agents.tools import page_of_notes
from teamrun.service.moved_projects import follow_move
from teamrun.service.runs.diffs import TREE, DiffQuery, DiffView
from teamrun.service.runs.queries import ENTRIES_PER_PAGE, Changes
from teamrun.service.runs.start import Caller
from teamrun.service.runs.steps import StepChanges, StepRecord, step_changes
from teamrun.store.history.documents import AgentMessage
from teamrun.store.history.runs import NumberedEntry, RunDetail

router = APIRouter(prefix="/api", tags=["runs"])
MAX_SEARCH = 200


class Start(Launch, Caller):
    pass


class Fork(Caller):
    step: str
    cycle: int | None = Field(default=None, ge=1)


class Text(Model):
    text: str


def origin_of(request: Request, claimed: TriggeredBy) -> TriggeredBy:
    visitor = visitor_of(request)
    return TriggeredBy(kind="phone" if visitor.device.kind == "phone" else "page") if visitor else claimed


@router.post("/runs")
async def start_run(service: TheService, start: Start, request: Request) -> RunDetail:
    start.triggered_by = origin_of(request, start.triggered_by)
    if start.folder.startswith("~/"):
        start.folder = f"{Path.home()}{start.folder[1:]}"
    launch = Launch(**{name: getattr(start, name) for name in Launch.model_fields})
    return await service.starter.start(launch, start)


@router.post("/runs/{run}/again")
async def run_again(service: TheService, run: RunId, caller: Caller) -> RunDetail:
    return await service.starter.again(run, caller)


@router.post("/runs/{run}/fork")
async def fork_run(service: TheService, run: RunId, fork: Fork) -> RunDetail:
    return await service.starter.fork(run, fork.step, fork.cycle, fork)


@router.get("/runs")
async def list_runs(  # noqa: PLR0913 - the route's parameters
    service: TheService,
    *,
    project: str | None = None,
    team: str | None = None,
    search: Annotated[str, Query(max_length=MAX_SEARCH)] = "",
    dismissed: bool = False,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    here: Here = False,
) -> list[RunDetail]:
    """Newest first. `search` keeps those of this machine whose task, team, branch or id has each of its words."""
    if project:
        await follow_move(service.resources, Path(project))
    ours = await asyncio.to_thread(service.queries.listing, project, team, limit, dismissed=dismissed, search=search)
    return ours if here else (await service.fleet.listing(ours, project, team))[:limit]


@router.get("/inbox")
async def inbox(service: TheService, *, here: Here = False) -> list[RunDetail]:
    """The runs that need a person, and the finished ones whose work is not merged."""
    await service.landing.notice_merges()
    theirs = [] if here else await service.fleet.inbox()
    return [*await asyncio.to_thread(service.queries.inbox), *theirs]


@router.get("/runs/{run}")
async def show_run(service: TheService, run: RunId) -> RunDetail:
    if (detail := service.queries.detail(run)).landing and detail.landing.waits:
        await service.landing.notice_merges(run)
        return service.queries.detail(run)
    return detail


@router.get("/runs/{run}/changes")
async def follow_run(
    service: TheService,
    run: RunId,
    after: Count = 0,
    version: str = "",
    wait: Annotated[float, Query(ge=0, le=60)] = 30,
) -> Changes:
    """Waits until the run is past `version`, or its timeline past the entry `after`."""
    return await service.queries.changes(run, after, version, wait)


@router.get("/runs/{run}/timeline")
def timeline(service: TheService, run: RunId, after: Count = 0) -> list[NumberedEntry]:
    """Up to 1,000 entries. Ask again after the last one's id."""
    return service.resources.runs.timeline(run, after, ENTRIES_PER_PAGE)


@router.get("/runs/{run}/steps")
def steps(service: TheService, run: RunId) -> list[StepRecord]:
    """Each entry into a step, with what it was handed and what it reported, and each end's final check."""
    return step_changes(service.resources, run).steps


@router.get("/runs/{run}/step-changes")
def changed_steps(service: TheService, run: RunId, after: Count = 0, version: str = "") -> StepChanges:
    """The steps that are new or have changed since the reply that gave `after` and `version`."""
    return step_changes(service.resources, run, after, version)


@router.get("/runs/{run}/results", response_model_exclude_defaults=True)
def results(service: TheService, run: RunId) -> Results:
    """The last result of each agent step, by phase."""
    return service.queries.results(run)


@router.get("/runs/{run}/team")
async def team_of_run(service: TheService, run: RunId) -> Team:
    """The copy that the run keeps."""
    return service.resources.plan(run, service.resources.state(run).revision).team


@router.get("/runs/{run}/diff")
async def diff(service: TheService, run: RunId, query: Annotated[DiffQuery, Query()]) -> DiffView:
    """The changes of the whole run, of an item, of a step's last entry, or of one visit that `steps` lists."""
    query.step = query.step and service.queries.step_named(run, query.step)
    return await service.queries.diffs.of(run, query)


@router.get("/runs/{run}/file")
def file(service: TheService, run: RunId, tree: Annotated[str, Query(pattern=f"^{TREE}$")], path: str) -> Text:
    """A whole file, as it is in one of a diff's `trees`."""
    return Text(text=service.queries.diffs.file(run, tree, path))


@router.get("/runs/{run}/notes")
async def notes(service: TheService, run: RunId, page: Annotated[NotesPage, Query()]) -> Text:
    return Text(text=page_of_notes(service.resources, run, page))


@router.get("/runs/{run}/messages")
def messages(service: TheService, run: RunId) -> list[AgentMessage]:
    return service.resources.documents.letters(run)


@router.get("/runs/{run}/checks/{name}", response_class=FileResponse, responses=PLAIN_TEXT)
async def check_log(service: TheService, run: RunId, name: str) -> FileResponse:
    """`name` is the last part of a check's `log`."""
    logs = {log.name: log for log in service.resources.home.check_logs(run).glob("*.log")}
    if name not in logs:
        raise NotFoundError(f"Run {run} has no such log. It has: {', '.join(logs) or 'none'}.")
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}  # it may still be growing
    return FileResponse(logs[name], media_type="text/plain", headers=headers)
