"""A run's report, and the draft pull request that carries it. Every part may be repeated."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from teamrun.activities import catching_up, committing, git, landing, proofs, ref_watch, sending_back
from teamrun.activities.checks import environment
from teamrun.activities.confined_git import committer_for
from teamrun.activities.environment import find_secrets
from teamrun.activities.git import publishing, remote_branches
from teamrun.activities.git.leaks import SecretError
from teamrun.activities.github import drafts, reading
from teamrun.activities.github.gh import Api, GitHubError
from teamrun.activities.known_secrets import secrets_for_landing, told_safely
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import files_now, recorded_state, work_of
from teamrun.agents.metering import METERS
from teamrun.domain.briefs import shared_tree_risk
from teamrun.domain.github import writing
from teamrun.domain.landing import Landing
from teamrun.domain.masking import mask
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.report import Report
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import Publish
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.results import Concluded, Held, Published, TakenUp, Unreachable
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import State, digest
from teamrun.domain.run.view import view
from teamrun.domain.run.visit import Visit
from teamrun.domain.run_report import RunReport, compile_report
from teamrun.domain.team import AgentStep, TeamStep
from teamrun.domain.text import as_markdown
from teamrun.store import environments

KEPT_APART = "A kept worktree is in no pull request of teamrun's. To offer one, commit there and run `gh pr create`."


def visits_with_reports(resources: Resources, run: str) -> list[tuple[Visit, Report | None]]:
    return with_reports(resources, run, resources.runs.visits(run))


def with_reports(resources: Resources, run: str, recorded: Iterable[Visit]) -> list[tuple[Visit, Report | None]]:
    visits = [visit for visit in recorded if not visit.is_merge]
    keys = {visit.id: visit.outgoing.sources[0].report or "" for visit in visits if visit.agent and visit.outgoing}
    reports = resources.documents.several(run, Report, keys.values())
    return [(visit, reports.get(keys.get(visit.id, ""))) for visit in visits]


def _note_shared_tree(project: Path, visit: Visit) -> None:
    """Where parallel steps meet at an end, no later brief tells of it."""
    handoff, after = visit.outgoing, visit.after
    since = handoff.shared_since if handoff and visit.agent else None
    if handoff and since and after and after.tree != since.tree and project.is_dir():
        handoff.risks.append(shared_tree_risk(git.changes(project, since, after)))


def report_of(resources: Resources, state: State, doubt: str = "", *, public: bool = False) -> RunReport:
    """`doubt` says how the work that the report goes with differs from what the check measured.

    A `public` report does not name the user's other branches and stash entries.
    """
    run, project = state.run, resources.project(state.run)
    now = files_now(resources, run, state.workspace)
    work = work_of(resources, state, now) if state.baseline and now and project.is_dir() else None
    changes = git.changes(project, work.before, work.after) if work else []
    as_it_stands = Run(state, state.stopwatch.read_at or resources.runs.detail(run).created_at)
    seen = resources.with_records(view(as_it_stands))
    if judgement := outcome.of_run(as_it_stands):
        seen = seen.judged(judgement.unless(doubt))
    if public:  # it is part of the pull request, and would tell of that as it stood during the push
        seen.pull_request = None
    inputs = resources.inputs(run)
    task = inputs.title if public and inputs.title else inputs.task  # the pull request links its issue
    task = mask(task, secrets_for_landing(resources, run, []))
    visits = visits_with_reports(resources, run)
    for visit in {visit.step.id: visit for visit, _ in visits}.values():
        _note_shared_tree(project, visit)
    return compile_report(seen, task, visits, changes, state, risks=[] if public else ref_watch.risks(resources, run))


def _commit(resources: Resources, state: State, committer: git.Committer) -> tuple[str | None, Concluded]:
    """The commit to push, and what there is to say of it."""
    project, worktree = resources.project(state.run), committing.own_worktree(state)
    if worktree and Path(worktree.path).is_dir() and resources.workspaces.open_in(worktree.path) in ([], [state.run]):
        has_changed = committing.has_changed_since_check(state, Path(worktree.path))
        made = committing.commit_the_rest(resources, state, worktree, committer)
        made.doubt = committing.CHANGED_SINCE_CHECK if has_changed else made.doubt
        return git.branch_tip(project, worktree.branch), made
    if worktree and (left := resources.documents.find(state.run, Landing)) and left.waits:
        tip = git.branch_tip(project, worktree.branch)
        if not tip or resources.workspaces.open_in(worktree.path) or not git.has_same_files(project, tip, left.commit):
            return left.commit, Concluded()  # the branch has gone on without this run
        notes = committing.sign(resources, state, committer)
        return git.branch_tip(project, worktree.branch), Concluded(notes=notes)
    aside = committing.commit_aside(resources, state, committer)
    return aside.commit, Concluded(notes=committing.left_out(aside), doubt=committing.doubt_about(aside))


def secrets_in(resources: Resources, state: State, env: Mapping[str, str]) -> list[str]:
    steps = resources.plan(state.run, state.revision).team.players()
    return secrets_for_landing(resources, state.run, find_secrets(env, steps, resources.settings(state.run)))


def readers(visits: Iterable[Visit]) -> set[str]:
    """The steps that leave no work of their own in the run's files."""
    steps = (visit.step for visit in visits)
    return {
        step.id
        for step in steps
        if not isinstance(step, AgentStep | TeamStep) or (isinstance(step, AgentStep) and step.read_only)
    }


def glance_at(resources: Resources, run: str, api: Api) -> reading.Glance:
    """It puts the end of the pull request on record."""
    now, opened = reading.glance(api), resources.documents.get(run, PullRequest)
    if now.state is not opened.state:
        resources.documents.put(run, opened.model_copy(update={"state": now.state}))
    return now


@dataclass(frozen=True)
class _Offer:
    """A run's work on its way to a pull request."""

    resources: Resources
    state: State
    committer: git.Committer
    hidden: list[str]
    anyway: bool

    @classmethod
    async def of(cls, resources: Resources, state: State, env: Mapping[str, str], *, anyway: bool) -> Self:
        hidden = await asyncio.to_thread(secrets_in, resources, state, env)
        committer = await asyncio.to_thread(committer_for, resources, state.run, env, [] if anyway else hidden)
        return cls(resources, state, committer, hidden, anyway)

    @property
    def _project(self) -> Path:
        return self.resources.project(self.state.run)

    @property
    def _earlier(self) -> PullRequest | None:
        return self.resources.documents.find(self.state.run, PullRequest)

    @property
    def _branch(self) -> str:
        """A follow-up adds to the pull request of the run that it follows."""
        return earlier.branch if (earlier := self._earlier) else f"teamrun/{self.state.run}"

    @property
    def _start(self) -> str | None:
        return self.state.baseline.head if self.state.baseline else None

    @cached_property
    def _remote(self) -> str:
        return drafts.remote_for(self._project, self.committer.env)

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        with told_safely(self.hidden, f"pr {self.state.run}"):
            async with self.resources.publishing.setdefault(self.state.run, asyncio.Lock()):
                await asyncio.to_thread(lambda: self._remote)  # before anything is committed
                yield

    def commit(self) -> tuple[str | None, Concluded]:
        commit, made = _commit(self.resources, self.state, self.committer)
        return None if commit == self._start else commit, made

    async def proved_commit(self) -> tuple[str | None, Concluded]:
        """Raises if the run has passed only thanks to files that the commit does not hold."""
        commit, made = await asyncio.to_thread(self.commit)
        state, refusing = self.state, None if self.anyway else proofs.Refusing(self._start, "pr")
        with environments.lent(state.run, self.committer.env) if state.closed else nullcontext():
            made.doubt = made.doubt or await proofs.doubt_about_commit(self.resources, state, commit, refusing)
        return commit, made

    @cached_property
    def _branches(self) -> list[str]:
        """The pull request's own, and its base."""
        return list(filter(None, [self._branch, landing.cut_from(self.state)]))

    @cached_property
    def _there(self) -> remote_branches.Remote:
        return remote_branches.read_remote(self._project, self._remote, self.committer.env, self._branches)

    def _published(self) -> Iterable[str]:
        yield from filter(None, map(self._there.tips.get, self._branches))

    def unapproved_ci_change(self, commit: str, approved: str) -> Held | None:
        changes = remote_branches.changes_to_ci(self._project, commit, self._start, self._published())
        if not changes or (name := digest(str(sorted(changes.items())))) == approved:
            return None
        return Held(reason=Reason.CI_CHANGED, detail=f"It changes {listing(sorted(changes))}.", ci_change=name)

    def _draft(self, commit: str, doubt: str) -> drafts.Draft:
        resources, state, base = self.resources, self.state, landing.cut_from(self.state)
        inputs, only_read = resources.inputs(state.run), readers(resources.runs.visits(state.run))
        report = report_of(resources, state, doubt, public=True)
        address = remote_branches.address(self._project, self._remote, self.committer.env)
        return drafts.Draft(
            branch=self._branch,
            base=base if base in self._there.tips else None,
            title=mask(
                writing.title(report, mask(inputs.title or inputs.task, self.hidden), inputs.source, only_read),
                self.hidden,
            ),
            body=mask(
                writing.body(report, inputs.source, only_read, commit, address),
                [*self.hidden, *map(as_markdown, self.hidden)],
            ),
        )

    def push(self, commit: str | None, made: Concluded, opened: PullRequest | None = None) -> Published:
        """`opened` is the pull request, if it is known to be open."""
        project, remote, notes, run = self._project, self._remote, made.notes, self.state.run
        if not commit:
            notes.insert(0, "The run changed nothing that it may commit, so no pull request is opened.")
            return Published(notes=notes + self._kept_apart())
        if opened and opened.commit == commit:  # an earlier try may have got no further than the push
            notes += self._describe(opened, made.doubt)
            return Published(pull_request=opened, doubt=made.doubt, notes=["There is nothing new to push.", *notes])
        there, last = self._there, earlier.commit if (earlier := self._earlier) else None
        if carried := publishing.carried_along(project, there, commit, self._start, landing.cut_from(self.state)):
            notes.append(f"The branch also holds the {carried} unpushed commit(s) that the run started from.")
        publishing.push(project, there, publishing.Push(commit, self._branch, self._start, last), self.committer)
        url = opened.url if opened else drafts.open_draft(project, self.committer.env, self._draft(commit, made.doubt))
        opened = PullRequest(url=url, branch=self._branch, commit=commit)
        self.resources.documents.put(run, opened)
        notes += self._describe(opened, made.doubt) if earlier and earlier.url == url else []
        notes.insert(0, f"Pushed {self._branch} to {remote}. Its pull request is {url}")
        return Published(pull_request=opened, doubt=made.doubt, notes=notes + self._kept_apart())

    def _describe(self, opened: PullRequest, doubt: str) -> list[str]:
        return drafts.bring_up_to_date(Api.at(opened.url, self.committer.env), self._draft(opened.commit, doubt))

    def _kept_apart(self) -> list[str]:
        has_worktrees = any(each.worktree for each in self.state.results.values())
        return [*self.resources.runs.detail(self.state.run).kept_work, *[KEPT_APART] * has_worktrees]


async def open_pull_request(
    resources: Resources, state: State, env: Mapping[str, str], *, anyway: bool = False
) -> list[str]:
    """At a person's word. Returns what to tell them."""
    offer = await _Offer.of(resources, state, env, anyway=anyway)
    async with offer.alone():
        published = await asyncio.to_thread(offer.push, *await offer.proved_commit())
    resources.feed.publish(state.run)
    return published.notes


async def _await_last_replies(resources: Resources, run: str) -> None:
    """A new pull request says what the run cost, and the agent that completed the last step may still be talking."""
    with suppress(TimeoutError):  # a person may be talking to it
        async with asyncio.timeout(resources.settings(run).clocks.overrun):
            while any(
                each.in_turn and each.profile.provider in METERS for each in resources.state(run).agents.values()
            ):
                await resources.feed.next(run)
    if resources.add_up_usage:
        await resources.add_up_usage(run)


async def _unattended(offer: _Offer, command: Publish, opened: PullRequest | None) -> Published | Held | TakenUp:
    commit, made = await offer.proved_commit()
    if commit and command.watches and made.doubt == committing.CHANGED_SINCE_CHECK and not command.rechecked:
        return TakenUp(changed_files=True, notes=["The files have changed since the check, so it runs again first."])
    held = await asyncio.to_thread(offer.unapproved_ci_change, commit, command.approved_ci) if commit else None
    if commit and not (held or opened):
        await _await_last_replies(offer.resources, offer.state.run)
    return held or await asyncio.to_thread(offer.push, commit, made, opened)


async def _to_watch(offer: _Offer, command: Publish) -> Published | Held | TakenUp:
    """While the team worked, the pull request may have been closed, reopened or pushed to."""
    resources, state, documents = offer.resources, offer.state, offer.resources.documents
    opened = documents.find(state.run, PullRequest)
    api = Api.at(opened.url, offer.committer.env) if opened else None
    now = await asyncio.to_thread(glance_at, resources, state.run, api) if api else None
    if opened and now and now.state is PullRequestState.OPEN:
        if sent := await sending_back.unfinished(resources, state, command):
            return TakenUp(sent_back=sent)
        opened = documents.get(state.run, PullRequest)
        catch_up = catching_up.CatchUp(resources, state, command, offer.committer, opened, now.base)
        if committing.own_worktree(state) and (taken := await catch_up.run(with_base=False)).changed_files:
            return taken
        result = await _unattended(offer, command, documents.get(state.run, PullRequest))
    elif opened and opened.state is PullRequestState.OPEN:
        commit, _ = await asyncio.to_thread(offer.commit)
        return Published(pull_request=documents.get(state.run, PullRequest), lacks_work=commit != opened.commit)
    else:
        result = await _unattended(offer, command, None)
    if isinstance(result, Published) and result.pull_request and not state.worktree:
        result.moved_to = await catching_up.leave_checkout(resources, state, command, result.pull_request.commit)
        result.notes.append(f"The run goes on in {result.moved_to.path}. Your checkout stays as it is.")
    return result


@command_activity
async def publish(resources: Resources, command: Publish) -> Published | Held | TakenUp | Unreachable:
    state = await recorded_state(resources, command)
    env = environment(resources, command.run, None, Path(command.workspace))
    offer = await _Offer.of(resources, state, env, anyway=command.anyway)
    try:
        async with offer.alone():
            try:
                result = await (_to_watch(offer, command) if command.watches else _unattended(offer, command, None))
            except GitHubError as error:
                return Unreachable(cause=mask(str(error), offer.hidden), until=error.until)
    except SecretError as error:
        return Held(reason=Reason.SECRET, detail=str(error))
    if isinstance(result, Published) and command.watches:
        result.pace = resources.settings(command.run).watch_seconds
    return result
