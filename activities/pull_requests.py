"""A run's report, and the draft pull request that carries it. Every part may be repeated."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path

from teamrun.activities import committing, git, landing, ref_watch
from teamrun.activities.checks import environment
from teamrun.activities.confined_git import committer_for
from teamrun.activities.environment import find_secrets
from teamrun.activities.git import publishing
from teamrun.activities.github import GitHub
from teamrun.activities.known_secrets import secrets_for_landing, told_safely
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import files_now, recorded_state, work_of
from teamrun.domain.briefs import shared_tree_risk
from teamrun.domain.landing import Landing
from teamrun.domain.masking import mask
from teamrun.domain.publishing import PullRequest
from teamrun.domain.report import Report
from teamrun.domain.run import outcome
from teamrun.domain.run.commands import Publish
from teamrun.domain.run.context import Run
from teamrun.domain.run.results import Concluded, Done
from teamrun.domain.run.state import Outcome, State
from teamrun.domain.run.view import view
from teamrun.domain.run.visit import Visit
from teamrun.domain.run_report import RunReport, compile_report

KEPT_APART = "A kept worktree is in no pull request of teamrun's. To offer one, commit there and run `gh pr create`."
LEDGER_SECONDS = 3
"""For the last replies to reach the ledger."""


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
    task = resources.inputs(run).task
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


async def open_pull_request(
    resources: Resources, state: State, env: Mapping[str, str], *, anyway: bool = False
) -> list[str]:
    """Returns what to tell a person."""
    run = state.run
    hidden = await asyncio.to_thread(secrets_in, resources, state, env)
    committer = await asyncio.to_thread(committer_for, resources, run, env, [] if anyway else hidden)
    with told_safely(hidden, f"pr {run}"):
        async with resources.publishing.setdefault(run, asyncio.Lock()):
            opened, notes = await asyncio.to_thread(_open, resources, state, committer, hidden)
    if opened:
        resources.documents.put(run, opened)
        resources.feed.publish(run)
    kept = resources.runs.detail(run).kept_work
    return [*notes, *kept, *([KEPT_APART] if any(each.worktree for each in state.results.values()) else [])]


def _open(
    resources: Resources, state: State, committer: git.Committer, hidden: list[str]
) -> tuple[PullRequest | None, list[str]]:
    github = GitHub(resources.project(state.run), committer.env)
    run, project, remote, branch = state.run, github.project, github.remote(), f"teamrun/{state.run}"
    commit, made = _commit(resources, state, committer)
    notes = made.notes
    start, base = state.baseline.head if state.baseline else None, landing.cut_from(state)
    if not commit or commit == start:
        return None, ["The run changed nothing that it may commit, so no pull request is opened.", *notes]
    if carried := publishing.carried_along(project, remote, commit, start, base):
        notes.append(f"The branch also holds the {carried} unpushed commit(s) that the run started from.")
    publishing.push(project, remote, publishing.Push(commit, branch, start), committer)
    title = committing.commit_message(resources, run).partition("\n")[0]
    report = report_of(resources, state, made.doubt, public=True)
    if report.outcome is not Outcome.PASSED:
        title = f"[{report.outcome or 'unfinished'}] {title}"
    body = mask(report.markdown, hidden)
    url = github.open_draft(
        branch, base if base and publishing.is_on_remote(project, remote, base) else None, title, body
    )
    opened = PullRequest(url=url, branch=branch, commit=commit)
    return opened, [f"Pushed {branch} to {remote}. Its draft pull request is {url}", *notes]


@command_activity
async def publish(resources: Resources, command: Publish) -> Done:
    state = await recorded_state(resources, command)
    if resources.spending(command.run).by_step:
        await asyncio.sleep(LEDGER_SECONDS)
    env = environment(resources, command.run, None, Path(command.workspace))
    return Done(notes=await open_pull_request(resources, state, env))
