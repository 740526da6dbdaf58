"""Merging a run's work and offering it as a pull request, whether the run is open or closed."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import committing, git, landing
from teamrun.activities.branch_queue import RejectedError
from teamrun.activities.confined_git import committer_for
from teamrun.activities.github.drafts import remote_for
from teamrun.activities.github.gh import LOGIN_VARIABLES
from teamrun.activities.known_secrets import told_safely
from teamrun.activities.pull_requests import open_pull_request, secrets_in
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Landing
from teamrun.domain.run.context import Entry, listing
from teamrun.domain.run.events import Action, BranchName, Control
from teamrun.domain.run.flow.watching import KIND
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Outcome, State, Status
from teamrun.domain.team_parts import NodeKind
from teamrun.service.runs.controls import VERDICT_SECONDS, ControlResult, RunControls
from teamrun.service.runs.follow_ups import follow_ups_on
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller
from teamrun.store import environments
from teamrun.store.history.runs import RunDetail

ENTRIES_READ = 20
"""Of the timeline's end, for what a push had to say."""


class Offer(Caller):
    anyway: bool = False
    """Even if the run failed or was cancelled, or its work holds a secret. A merge is then not checked."""


class PullRequestOffer(Offer):
    watch: bool = False
    """See it through: red jobs, reviews and conflicts go back to the team until it is merged or closed."""


class MergeRequest(Offer):
    despite_pr: bool = False
    """Even if the run has a pull request. The merge is checked as any other."""
    into: BranchName | None = None
    """Left out: the branch that the run was cut from."""


def _fault(run: RunDetail) -> str | None:
    """What speaks against the work, also of a run that has not reached an end."""
    if run.outcome is Outcome.FAILED:
        return f"has failed. {run.outcome_reason}"
    if run.status is Status.CANCELLED:
        return "was cancelled."
    if run.failed_steps and not run.outcome:
        return f"has a failed step or a red check: {listing(run.failed_steps)}."
    return None


def _refuse_failed(run: RunDetail, command: str) -> None:
    if fault := _fault(run):
        raise TeamrunError(
            f"Run {run.id} {fault} Nothing was done. If you want its work as it is: "
            f"`teamrun {command} {run.id} --anyway`."
        )


class RunLanding:
    def __init__(self, resources: Resources, queries: RunQueries, controls: RunControls) -> None:
        self._resources = resources
        self._queries = queries
        self._controls = controls

    def _result(self, run: str, notes: list[str]) -> ControlResult:
        return ControlResult(**dict(self._queries.detail(run)), message="\n".join(notes))

    async def pull_request(self, run: str, offer: PullRequestOffer) -> ControlResult:
        detail, resources = self._queries.detail(run), self._resources
        if offer.watch or "unwatch" in detail.controls:
            return await self._watch(detail, offer)
        if detail.moving:
            raise TeamrunError(f"The run is still at work. Wait for it with `teamrun wait {run}`, or pause it.")
        if not offer.anyway:
            _refuse_failed(detail, "pr")
        env = await offer.environment(resources.project(run))
        notes = await open_pull_request(resources, resources.state(run), env, anyway=offer.anyway)
        if detail.stalled and detail.stalled.reason in {Reason.SECRET, Reason.CI_CHANGED}:  # that push is made now
            await self._controls.request(run, Control(id=offer.id, action=Action.RESUME))
            await self._at_rest(run)
        return self._result(run, notes)

    async def _at_rest(self, run: str) -> RunDetail:
        """Or as it is when it has left its end, or has taken too long."""
        with suppress(TimeoutError):
            async with asyncio.timeout(VERDICT_SECONDS):
                while (now := self._queries.detail(run)).moving and all(s.kind is NodeKind.END for s in now.steps):
                    await self._resources.feed.next(run)
        return self._queries.detail(run)

    async def _watch(self, detail: RunDetail, offer: PullRequestOffer) -> ControlResult:
        """The run itself pushes, so that nothing else moves the branch that it watches."""
        run, home, project = detail.id, self._resources.home, self._resources.project(detail.id)
        if detail.status.closed:
            raise TeamrunError(
                f"Run {run} is {detail.status}, and only an open run can watch. Nothing was done. Leave out --watch, "
                f"or go on with its work in `teamrun follow-up {run} TEXT` and have that run watch."
            )
        login = {name: value for name, value in (offer.env or {}).items() if name in LOGIN_VARIABLES}
        env = environments.load(home, run) | login  # a token may have expired since the run began
        await asyncio.to_thread(remote_for, project, env)
        environments.keep(home, run, env)
        earlier = {each.id for each in self._resources.runs.timeline(run, limit=ENTRIES_READ, newest=True)}
        asked = await self._controls.request(run, Control(id=offer.id, action=Action.WATCH, anyway=offer.anyway))
        if not detail.outcome:
            return asked
        now = await self._at_rest(run)
        if now.stalled and now.stalled.step:
            raise TeamrunError(f"{now.stalled.meaning} {now.stalled.detail} {now.stalled.remedy}")
        entries = self._resources.runs.timeline(run, limit=ENTRIES_READ, newest=True)
        told = [each.text for each in entries if each.kind == KIND and each.id not in earlier]
        if now.pull_request and now.pull_request.watching:
            return self._result(run, [*told, f"Watching {now.pull_request.url} until it is merged or closed."])
        return self._result(run, told if told and not now.stalled else [asked.message])

    async def merge(self, run: str, request: MergeRequest) -> ControlResult:
        """An open run is finished too. If the merge fails, it stays open, and may have gone back to an agent."""
        detail, resources = self._queries.detail(run), self._resources
        if not request.anyway:
            _refuse_failed(detail, "merge")
            if detail.pull_request and not request.despite_pr:
                raise TeamrunError(landing.has_pull_request(run, detail.pull_request))
        if not detail.status.closed:
            finish = Control(id=request.id, action=Action.FINISH, merge=True, into=request.into, anyway=request.anyway)
            finished = await self._controls.request(run, finish)
            if not detail.pull_request:  # Finish leaves such a run unmerged
                return finished
        state, env = resources.state(run), await request.environment(resources.project(run))
        hidden = await asyncio.to_thread(secrets_in, resources, state, env)
        committer = await asyncio.to_thread(committer_for, resources, run, env, [] if request.anyway else hidden)
        with told_safely(hidden, f"merge {run}"):
            async with resources.publishing.setdefault(run, asyncio.Lock()):
                with environments.lent(run, env):
                    notes = await self._merge_closed(state, request, committer)
        entry = Entry(at=datetime.now(UTC), kind="control", text="A person merges the run", detail="\n".join(notes))
        resources.runs.add_entry(run, entry)
        self._announce(run)
        return self._result(run, notes)

    async def _merge_closed(self, state: State, request: MergeRequest, committer: git.Committer) -> list[str]:
        resources, run = self._resources, state.run
        if not (state.workspace and state.baseline):
            return ["The run did no work, so there is nothing to merge."]
        if not (worktree := committing.own_worktree(state)):
            made = await landing.commit_in_checkout(resources, state, request.into, committer, anyway=request.anyway)
            resources.runs.cast_doubt(run, made.doubt)
            return made.notes
        if successors := resources.workspaces.open_in(worktree.path) or follow_ups_on(resources, state, worktree):
            raise TeamrunError(
                f"Run {successors[0]} has gone on with this work in {worktree.path}. Merge that run instead."
            )
        made = await asyncio.to_thread(committing.commit_the_rest, resources, state, worktree, committer)
        try:
            merged = await landing.merge_branch(resources, state, request.into, committer, anyway=request.anyway)
        except RejectedError as rejection:
            offer = f' Or have its team do that: `teamrun follow-up {run} "Make it merge"`.'
            raise TeamrunError(f"{rejection}{offer * (request.into in {None, worktree.target})}") from None
        resources.runs.cast_doubt(run, merged.doubt)
        return [*made.notes, *merged.notes, *await landing.put_worktree_away(resources, run, worktree)]

    async def notice_merges(self, only: str | None = None) -> None:
        """Work that a person has merged with git, or whose branch is deleted, no longer waits."""
        for run in await asyncio.to_thread(self._may_have_settled, only):
            with suppress(TeamrunError):  # its project may be gone for now
                if await self._has_settled(run):
                    self._announce(run)

    def _may_have_settled(self, only: str | None) -> list[str]:
        """The inbox is read at every change, so git is asked once for all the runs that wait for one branch."""
        projects = {run.id: Path(run.project) for run in self._resources.runs.unmerged(only)}
        targets: dict[tuple[Path, str | None], dict[str, str]] = defaultdict(dict)
        for run, work in self._resources.documents.of_runs(projects, Landing).items():
            targets[projects[run], work.into][run] = work.branch
        waiting: set[str] = set()
        for (project, into), branches in targets.items():
            with suppress(TeamrunError):  # its project or its target is gone
                outside = git.not_landed(project, branches.values(), into)
                waiting |= {run for run, branch in branches.items() if branch in outside}
        return [run for run in projects if run not in waiting]

    async def _has_settled(self, run: str) -> bool:
        documents, project = self._resources.documents, self._resources.project(run)
        work = documents.get(run, Landing)
        tip = await asyncio.to_thread(git.branch_tip, project, work.branch)
        if await asyncio.to_thread(git.has_landed, project, tip or work.commit, work.into):
            documents.put(run, work.model_copy(update={"merged_into": work.into or "HEAD"}))
        elif not tip:
            documents.put(run, work.model_copy(update={"deleted": True}))
        else:
            return False
        return True

    def _announce(self, run: str) -> None:
        if (work := self._resources.documents.find(run, Landing)) and work.merged_into:
            self._resources.runs.mark_ticket_done(run)
        self._resources.feed.publish(run)
        self._resources.feed.publish("")
