"""Where a run works, and what git sees there."""

import asyncio
from pathlib import Path

from teamrun.activities import git, own_checkouts
from teamrun.activities.checks import SetUpError, secrets, set_up
from teamrun.activities.confined_git import note_run
from teamrun.activities.consoles import stop
from teamrun.activities.following_up import bring_up_to_date
from teamrun.activities.git.guards import renew_guards
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.sandbox.consoles import is_confined
from teamrun.activities.step_results import read_results, template_values
from teamrun.activities.trails import has_uncommitted_work, recorded_state
from teamrun.domain import templating
from teamrun.domain.addresses import as_name
from teamrun.domain.errors import TeamrunError
from teamrun.domain.masking import mask
from teamrun.domain.run.commands import Audit, Claim, Inspect, Measure, Prepare, Stop
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import Audited, Claimed, Inspected, Measured, Prepared
from teamrun.domain.run.state import Status
from teamrun.domain.run.visit import Phase
from teamrun.domain.snapshot import Snapshot, Worktree
from teamrun.domain.text import printable

SHOWN_DIFF_BYTES = 3000


async def _take_checkout(resources: Resources, run: str, *, share: bool) -> str:
    """Returns why the run cannot have it, if so."""
    project = resources.project(run)
    for other in () if share else resources.workspaces.open_in(str(project)):
        is_at_rest = other != run and resources.runs.detail(other).status is Status.AWAITING_FINALIZATION
        if is_at_rest and await asyncio.to_thread(has_uncommitted_work, resources, other, project):
            return f"Run {other} has uncommitted work in {project}. "
    holder = resources.workspaces.claim(run, str(project), share=share)
    return f"Run {holder} is at work in {project}. " if holder else ""


@command_activity
async def prepare_run(resources: Resources, command: Claim) -> Claimed:
    """Every start comes through here, so two runs never take one working tree unasked."""
    inputs, project = resources.inputs(command.run), resources.project(command.run)
    await asyncio.to_thread(note_run, resources, command.run)
    await asyncio.to_thread(secrets, resources, command.run)  # finding the .env files may take a while
    reason = ""
    if inputs.workspace != "worktree":
        reason = await _take_checkout(resources, command.run, share=inputs.workspace == "share")
        if not reason:
            return Claimed(workspace=str(project))
    worktree = await _add_worktree(resources, command.run, inputs.worktree_name or command.run, inputs.fork_of)
    resources.workspaces.claim(command.run, worktree.path, share=True)
    whose = f"works in the worktree of ticket {inputs.ticket}" if inputs.ticket else "has a worktree of its own"
    note = f"{reason}This run {whose}, {worktree.path}, on the branch {worktree.branch}."
    if inputs.fork_of and (lacking := await asyncio.to_thread(_lacking_in, worktree, inputs.fork_of)):
        note += f" It lacks these, of which the checkpoint has no copy: {listing(lacking)}."
    return Claimed(workspace=worktree.path, worktree=worktree, notes=[note])


def _lacking_in(worktree: Worktree, checkpoint: Snapshot) -> list[str]:
    return [path for path in (*checkpoint.large, *checkpoint.skipped) if not Path(worktree.path, path).exists()]


async def _add_worktree(resources: Resources, run: str, name: str, fork_of: Snapshot | None = None) -> Worktree:
    project, settings = resources.project(run), resources.settings(run)
    base, folder = resources.inputs(run).base or settings.base_branch, settings.worktree_folder
    return await asyncio.to_thread(git.add_worktree, project, name, base, fork_of, folder=folder)


def _kept_branch(resources: Resources, command: Prepare) -> str | None:
    plan = resources.plan(command.run, command.revision)
    step = plan.agent_step(command.step)
    if not (step and step.worktree):
        return None
    if step.worktree == templating.AUTO:
        return f"teamrun/{command.run}-{as_name(step.id)}"
    values = template_values(
        resources, command.run, plan, step, read_results(resources, command.run, plan, command.earlier)
    )
    return templating.fill_branch(step.worktree, values)


def other_run_in(resources: Resources, run: str, place: Path) -> str | None:
    for other in resources.latest.values():
        visits = other.state.visits.values()
        if other.run != run and any(v.root == str(place) and v.phase is Phase.WORKING for v in visits):
            return other.run
    return None


async def _remake(resources: Resources, command: Prepare, consoles: Stop) -> list[str]:
    root = Path(command.workspace)
    await stop(resources, consoles)
    async with resources.remaking:
        gone = not await asyncio.to_thread(root.exists)
        made = await _add_worktree(resources, command.run, root.name)
        await set_up(resources, command, root, fresh=gone)
    return [f"The run's worktree was made again, on {made.branch}. It holds only work that was committed."]


async def _set_up_worktree(resources: Resources, command: Prepare, root: Path) -> list[str]:
    notes = []
    if resources.inputs(command.run).follows and (worktree := (await recorded_state(resources, command)).worktree):
        notes = await asyncio.to_thread(bring_up_to_date, resources, command.run, root, worktree.target)
    try:
        await set_up(resources, command, root, fresh=bool(notes))
    except SetUpError:
        if not notes:  # else a file that it reads may hold markers, and the check will show what is missing
            raise
    return notes


@command_activity
async def prepare_step(resources: Resources, command: Prepare) -> Prepared:
    workspace = Path(command.workspace)
    await asyncio.to_thread(note_run, resources, command.run, workspace)
    notes = await _remake(resources, command, command.remake) if command.remake else []
    if command.set_up:
        notes += await _set_up_worktree(resources, command, workspace)
    await asyncio.to_thread(renew_guards, workspace)
    checkpoint = await asyncio.to_thread(git.snapshot, workspace)
    if checkpoint.skipped:
        notes.append(f"Git cannot take in these, so their changes are not seen: {listing(checkpoint.skipped)}")
    if checkpoint.large:
        notes.append(
            f"Checkpoints keep no copy of these large files, so a rewind spares them: {listing(checkpoint.large)}"
        )
    if branch := _kept_branch(resources, command):
        folder = resources.settings(command.run).worktree_folder
        checkout = await asyncio.to_thread(git.kept_worktree, workspace, branch, folder=folder)
        if other := other_run_in(resources, command.run, checkout.path):
            raise TeamrunError(
                f"Run {other} is at work in {checkout.path}, on the same branch. Let it finish its step."
            )
        await set_up(resources, command, checkout.path, fresh=checkout.fresh)
        before = await asyncio.to_thread(git.snapshot, checkout.path)
        if before.head != checkpoint.head or not checkout.fresh:
            notes.append(f"The branch {branch} was there already, so the step goes on from the work on it.")
    elif command.own_checkout:
        before = await own_checkouts.refresh(resources, command, checkpoint)
    else:
        before = checkpoint
        if other := other_run_in(resources, command.run, workspace):
            notes.append(f"Run {other} is at work in this same working tree, so not every change is this run's.")
    return Prepared(checkpoint=checkpoint, before=before, notes=notes)


@command_activity
async def measure(_: Resources, command: Measure) -> Measured:
    try:
        return Measured(snapshot=await asyncio.to_thread(git.snapshot, Path(command.root)))
    except git.WorkspaceMissingError:  # a step may remove its worktree and still hand over
        return Measured(snapshot=None)


@command_activity
async def find_late_edits(_: Resources, command: Audit) -> Audited:
    root = Path(command.since.root)
    snapshot = await asyncio.to_thread(git.snapshot, root)
    return Audited(
        snapshot=snapshot, changes=(await asyncio.to_thread(git.changes, root, command.since, snapshot))[:100]
    )


@command_activity
async def verify_read_only(resources: Resources, command: Inspect) -> Inspected:
    findings = await asyncio.to_thread(git.inspect_read_only, command.before, command.after)
    findings.tracked, findings.untracked = findings.tracked[:100], findings.untracked[:100]
    diff = await asyncio.to_thread(git.diff, Path(command.after.root), command.before, command.after, SHOWN_DIFF_BYTES)
    patch = mask(diff.patch or f"`teamrun diff {command.run} STEP` shows the diff.", secrets(resources, command.run))
    enforced = await asyncio.to_thread(is_confined, resources.settings(command.run), read_only=True)
    return Inspected(findings=findings, patch=printable(patch), enforced=enforced)
