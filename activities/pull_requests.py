"""A run's report, and the draft pull request that carries it. Every part may be repeated."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import environment
from teamrun.activities.environment import find_secrets
from teamrun.activities.finish import changed_by_steps, commit_message, left_out
from teamrun.activities.git import publishing
from teamrun.activities.github import GitHub
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.briefs import shared_tree_risk
from teamrun.domain.errors import TeamrunError
from teamrun.domain.masking import mask
from teamrun.domain.publishing import PullRequest
from teamrun.domain.report import Report
from teamrun.domain.run.commands import Publish
from teamrun.domain.run.context import Run
from teamrun.domain.run.results import Done
from teamrun.domain.run.state import State
from teamrun.domain.run.view import view
from teamrun.domain.run.visit import Visit
from teamrun.domain.run_report import RunReport, compile_report
from teamrun.domain.snapshot import Snapshot

KEPT_APART = "A kept worktree is in no pull request of teamrun's. To offer one, commit there and run `gh pr create`."
RECORD_SECONDS = 30
LEDGER_SECONDS = 3
"""For the last replies to reach the ledger."""


def visits_with_reports(resources: Resources, run: str) -> list[tuple[Visit, Report | None]]:
    visits = resources.runs.visits(run)
    keys = {visit.id: visit.outgoing.sources[0].report or "" for visit in visits if visit.agent and visit.outgoing}
    reports = resources.documents.several(run, Report, keys.values())
    return [(visit, reports.get(keys.get(visit.id, ""))) for visit in visits]


def _files_now(resources: Resources, state: State) -> Snapshot | None:
    """Of a closed run, as they were when it closed."""
    if at_close := resources.documents.find(state.run, Snapshot):
        return at_close
    with suppress(git.WorkspaceMissingError):
        return git.snapshot(Path(state.workspace)) if state.workspace else None
    return None


def _note_shared_tree(project: Path, visit: Visit) -> None:
    """Where parallel steps meet at an end, no later brief tells of it."""
    handoff, after = visit.outgoing, visit.after
    since = handoff.shared_since if handoff and visit.agent else None
    if handoff and since and after and after.tree != since.tree and project.is_dir():
        handoff.risks.append(shared_tree_risk(git.changes(project, since, after)))


def _report(resources: Resources, state: State, now: Snapshot | None) -> RunReport:
    run, project = state.run, resources.project(state.run)
    changes = git.changes(project, state.baseline, now) if state.baseline and now and project.is_dir() else []
    seen = resources.with_records(view(Run(state, state.stopwatch.read_at or resources.runs.detail(run).created_at)))
    task = resources.inputs(run).task
    tree_changed = now is not None and state.passed_tree not in {None, now.tree}
    visits = visits_with_reports(resources, run)
    for visit in {visit.step.id: visit for visit, _ in visits}.values():
        _note_shared_tree(project, visit)
    return compile_report(seen, task, visits, changes, tree_changed=tree_changed)


def report_of(resources: Resources, state: State) -> RunReport:
    return _report(resources, state, _files_now(resources, state))


def _commit(resources: Resources, state: State, env: Mapping[str, str]) -> tuple[git.Committed, Snapshot]:
    run, project, now = state.run, resources.project(state.run), _files_now(resources, state)
    if not (state.baseline and now):
        raise TeamrunError("The run has no workspace, so there is nothing to open a pull request for.")
    root, message = Path(now.root), commit_message(resources, run)
    if state.worktree and not state.closing and now.branch == state.worktree.branch:
        committed = git.commit_run(root, state.baseline, message, env)
        return git.Committed(git.snapshot(root).head, committed.files, committed.left_dirty), now
    only = changed_by_steps(resources.runs.visits(run), now) if root == project else None
    root = root if root.is_dir() else project
    aside = publishing.commit_aside(
        root, run=run, baseline=state.baseline, now=now, message=message, env=env, only=only
    )
    return aside, now


async def open_pull_request(resources: Resources, state: State, env: Mapping[str, str]) -> list[str]:
    """Returns what to tell a person."""
    run, project = state.run, resources.project(state.run)
    hidden = find_secrets(env, resources.plan(run, state.revision).team.players(), resources.settings(run))
    try:
        async with resources.publishing.setdefault(run, asyncio.Lock()):
            opened, notes = await asyncio.to_thread(_open, resources, state, GitHub(project, env), hidden)
    except TeamrunError as error:  # it may quote a hook's output
        raise TeamrunError(mask(str(error), hidden)) from None
    if opened:
        resources.documents.put(run, opened)
        resources.feed.publish(run)
    kept = resources.runs.detail(run).kept_work
    return [*notes, *kept, *([KEPT_APART] if any(each.worktree for each in state.results.values()) else [])]


def _open(
    resources: Resources, state: State, github: GitHub, hidden: list[str]
) -> tuple[PullRequest | None, list[str]]:
    run, project, remote, branch = state.run, github.project, github.remote(), f"teamrun/{state.run}"
    committed, now = _commit(resources, state, github.env)
    start = state.baseline.head if state.baseline else None
    if not committed.commit or committed.commit == start:
        return None, ["The run changed nothing that it may commit, so no pull request is opened.", *left_out(committed)]
    notes = left_out(committed)
    base = state.worktree.target if state.worktree else state.baseline and state.baseline.branch
    if carried := publishing.unpushed(project, remote, start):
        notes.append(f"The branch also holds the {carried} unpushed commit(s) that the run started from.")
    publishing.push(project, remote, committed.commit, branch, github.env)
    title = commit_message(resources, run).partition("\n")[0]
    body = mask(_report(resources, state, now).markdown, hidden)
    url = github.open_draft(
        branch, base if base and publishing.is_on_remote(project, remote, base) else None, title, body
    )
    opened = PullRequest(url=url, branch=branch, commit=committed.commit)
    return opened, [f"Pushed {branch} to {remote}. Its draft pull request is {url}", *notes]


@command_activity
async def publish(resources: Resources, command: Publish) -> Done:
    with suppress(TimeoutError):  # the report is made from the record, which trails the run
        async with asyncio.timeout(RECORD_SECONDS):
            while command.key not in (state := resources.runs.state(command.run)).pending:
                await resources.feed.next(command.run)
    if resources.spending(command.run).by_step:
        await asyncio.sleep(LEDGER_SECONDS)
    env = environment(resources, command.run, None, Path(command.workspace))
    return Done(notes=await open_pull_request(resources, state, env))
