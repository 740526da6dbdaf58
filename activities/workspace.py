"""Where a run works, and what git sees there."""

import asyncio
from pathlib import Path

from teamrun.activities import git, own_checkouts
from teamrun.activities.checks import secrets, set_up
from teamrun.activities.consoles import stop
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.step_results import read_results, template_values
from teamrun.domain import templating
from teamrun.domain.errors import TeamrunError
from teamrun.domain.masking import mask
from teamrun.domain.run.commands import Audit, Claim, Inspect, Measure, Prepare, Restore, Result, Rewind, Stop
from teamrun.domain.run.context import listing
from teamrun.domain.run.visit import Phase
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.text import printable, shorten

SHOWN_DIFF_BYTES = 3000


@command_activity
async def prepare_run(resources: Resources, order: Claim) -> Result:
    """Every start comes through here, so two runs never take one working tree unasked."""
    inputs, project = resources.inputs(order.run), resources.project(order.run)
    reason = ""
    if inputs.workspace != "worktree":
        holder = resources.workspaces.claim(order.run, str(project), share=inputs.workspace == "share")
        if not holder:
            return Result(workspace=str(project))
        reason = f"Run {holder} is at work in {project}. "
    base, name = resources.settings(order.run).base_branch, inputs.worktree_name or order.run
    worktree = await asyncio.to_thread(git.add_worktree, project, name, base, inputs.fork_of)
    resources.workspaces.claim(order.run, worktree.path, share=True)
    whose = f"works in the worktree of ticket {inputs.ticket}" if inputs.ticket else "has a worktree of its own"
    note = f"{reason}This run {whose}, {worktree.path}, on the branch {worktree.branch}."
    return Result(workspace=worktree.path, worktree=worktree, notes=[note])


def _kept_branch(resources: Resources, order: Prepare) -> str | None:
    plan = resources.plan(order.run, order.revision)
    step = plan.step(order.step)
    if step.worktree == templating.AUTO:
        return f"teamrun/{order.run}-{step.id}"
    values = template_values(resources, order.run, plan, step, read_results(resources, order.run, plan, order.earlier))
    return step.worktree and templating.fill_branch(step.worktree, values)


def _other_run_in(resources: Resources, run: str, place: Path) -> str | None:
    for other in resources.latest.values():
        visits = other.state.visits.values()
        if other.run != run and any(v.root == str(place) and v.phase is Phase.WORKING for v in visits):
            return other.run
    return None


async def _remake(resources: Resources, order: Prepare, consoles: Stop) -> list[str]:
    project, root = resources.project(order.run), Path(order.workspace)
    await stop(resources, consoles)
    async with resources.remaking:
        gone = not await asyncio.to_thread(root.exists)
        made = await asyncio.to_thread(git.add_worktree, project, root.name, resources.settings(order.run).base_branch)
        await set_up(resources, order, root, fresh=gone)
    return [f"The run's worktree was made again, on {made.branch}. It holds only work that was committed."]


@command_activity
async def prepare_step(resources: Resources, order: Prepare) -> Result:
    workspace = Path(order.workspace)
    notes = await _remake(resources, order, order.remake) if order.remake else []
    if order.set_up:
        await set_up(resources, order, workspace, fresh=False)
    checkpoint = await asyncio.to_thread(git.snapshot, workspace)
    if checkpoint.skipped:
        notes.append(f"Git cannot take in these, so their changes are not seen: {listing(checkpoint.skipped)}")
    if branch := _kept_branch(resources, order):
        checkout = await asyncio.to_thread(git.kept_worktree, workspace, branch)
        if other := _other_run_in(resources, order.run, checkout.path):
            raise TeamrunError(
                f"Run {other} is at work in {checkout.path}, on the same branch. Let it finish its step."
            )
        await set_up(resources, order, checkout.path, fresh=checkout.fresh)
        before = await asyncio.to_thread(git.snapshot, checkout.path)
        if before.head != checkpoint.head or not checkout.fresh:
            notes.append(f"The branch {branch} was there already, so the step goes on from the work on it.")
    elif order.own_checkout:
        before = await own_checkouts.refresh(resources, order, checkpoint)
    else:
        before = checkpoint
        if other := _other_run_in(resources, order.run, workspace):
            notes.append(f"Run {other} is at work in this same working tree, so not every change is this run's.")
    return Result(checkpoint=checkpoint, snapshot=before, notes=notes)


@command_activity
async def measure(_: Resources, order: Measure) -> Result:
    try:
        return Result(snapshot=await asyncio.to_thread(git.snapshot, Path(order.root)))
    except git.WorkspaceMissingError:  # a step may remove its worktree and still hand over
        return Result()


@command_activity
async def find_late_edits(_: Resources, order: Audit) -> Result:
    root = Path(order.since.root)
    snapshot = await asyncio.to_thread(git.snapshot, root)
    return Result(snapshot=snapshot, changes=(await asyncio.to_thread(git.changes, root, order.since, snapshot))[:100])


@command_activity
async def verify_read_only(resources: Resources, order: Inspect) -> Result:
    findings = await asyncio.to_thread(git.inspect_read_only, order.before, order.after)
    findings.tracked, findings.untracked = findings.tracked[:100], findings.untracked[:100]
    diff = await asyncio.to_thread(git.diff, Path(order.after.root), order.before, order.after, SHOWN_DIFF_BYTES)
    patch = mask(diff.patch or f"`teamrun diff {order.run} STEP` shows the diff.", secrets(resources, order.run))
    return Result(findings=findings, notes=[printable(patch)])


def _undone(rewound: git.Rewound) -> Result:
    put_back = f"Put back: {shorten(listing(rewound.paths), 2000)}." if rewound.paths else "No file had changed."
    return Result(notes=[f"{put_back} {rewound.saved}".strip()])


@command_activity
async def restore(_: Resources, order: Restore) -> Result:
    return _undone(await asyncio.to_thread(git.restore, order.run, order.before, order.after))


@command_activity
async def rewind(resources: Resources, order: Rewind) -> Result:
    await stop(resources, order.stop.model_copy(update={"run": order.run}))
    result = _undone(await asyncio.to_thread(git.rewind, order.run, order.checkpoint))
    for before in _kept_worktrees_before(resources, order):
        result.notes.append(await _rewind_kept(resources, order.run, before))
    return result


def _kept_worktrees_before(resources: Resources, order: Rewind) -> list[Snapshot]:
    """Each as the first of the undone steps to work there found it."""
    undone = [visit for visit in resources.runs.visits(order.run) if order.since and visit.id >= order.since]
    found = [visit.before for visit in undone if visit.step.worktree and visit.before]
    return list({before.root: before for before in reversed(found)}.values())


async def _rewind_kept(resources: Resources, run: str, before: Snapshot) -> str:
    root, name = Path(before.root), f"The kept worktree {before.root}"
    if other := _other_run_in(resources, run, root):
        return f"{name} is not rewound: run {other} is at work in it."
    try:
        if (await asyncio.to_thread(git.snapshot, root)).branch != before.branch:
            return f"{name} is not rewound: it is no longer on the branch {before.branch}."
        return f"{name} is rewound too. {_undone(await asyncio.to_thread(git.rewind, run, before)).notes[0]}"
    except git.WorkspaceMissingError:
        return f"{name} is gone, and its branch stays as it is."
    except TeamrunError as error:  # a failure would drop the notes on where the other trees' files were saved
        return f"{name} is not rewound: {error}"
