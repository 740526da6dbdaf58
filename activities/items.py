"""An item's worktree from its cut to its removal, and the merge queue's moves."""

import asyncio
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import SetUpError, set_up
from teamrun.activities.consoles import close
from teamrun.activities.copies import given_to, read_list
from teamrun.activities.git import items, tree_merges
from teamrun.activities.git.repository import locate
from teamrun.activities.item_lists import inputs_for_questions
from teamrun.activities.merging import check_merged, land_items
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.candidates import Candidate
from teamrun.domain.items import with_blank_inputs
from teamrun.domain.run import commands as c
from teamrun.domain.run import results as r
from teamrun.domain.run.splits import Listed


def _cut(resources: Resources, command: c.CutItem) -> git.Checkout:
    files = items.settled_files(Path(command.workspace))
    if command.saved:
        files = tree_merges.with_tree(locate(files.root), files, command.saved[1])
    return items.cut_item(command.run, command.checkout, files, folder=resources.settings(command.run).worktree_folder)


@command_activity
async def cut_item(resources: Resources, command: c.CutItem) -> r.ItemCut:
    run, plan, address = command.run, resources.plan(command.run, command.revision), f"{command.step}/{command.item}"
    item = read_list(resources, run, {command.item: Listed(listing=command.listing)})[command.item]
    step = plan.team_step(command.step)
    resources.documents.put(run, with_blank_inputs(step, item), address)
    inputs = inputs_for_questions(step, given_to(resources, run, plan, f"{address}/").inputs)
    checkout = await asyncio.to_thread(_cut, resources, command)
    await set_up(resources, command, checkout.path, fresh=checkout.fresh)
    files = await asyncio.to_thread(git.snapshot, checkout.path)
    return r.ItemCut(files=files, base=command.saved[0] if command.saved else files.tree, inputs=inputs)


@command_activity
async def save_item(_: Resources, command: c.SaveItem) -> r.ItemSaved:
    await close(command.run, command.stop)
    work = await asyncio.to_thread(
        items.save_candidate, command.run, Path(command.root), command.base, command.conflicted
    )
    return r.ItemSaved(candidate=work)


@command_activity
async def update_item(resources: Resources, command: c.UpdateItem) -> r.ItemUpdated:
    root, notes = Path(command.root), []
    updated = await asyncio.to_thread(items.update_item, command.run, root, command.candidate, command.onto)
    if not resources.settings(command.run).setup:
        return r.ItemUpdated(updated=updated)
    before = await asyncio.to_thread(git.snapshot, root)
    try:
        await set_up(resources, command, root, fresh=True)
    except SetUpError as error:  # the clash may be its cause, and is the agent's to mend
        notes.append(f"The set-up command `{error.command}` fails since the merge. Its log is {error.log}.")
    updated.base = await asyncio.to_thread(items.base_after_set_up, command.run, before, updated.base)
    return r.ItemUpdated(updated=updated, notes=notes)


@command_activity
async def close_item(resources: Resources, command: c.CloseItem) -> r.ItemClosed:
    run, project, own_key = command.run, resources.project(command.run), f"#{command.key}"
    work = command.candidate or resources.documents.find(
        run, Candidate, own_key
    )  # an earlier try has removed the files
    await close(run, command.stop)
    if not work and command.root and command.base:
        with suppress(git.WorkspaceMissingError):
            work = await asyncio.to_thread(items.save_candidate, run, Path(command.root), command.base)
    if work:
        resources.documents.put_all(run, {own_key: work, f"{command.step}/{command.item}": work})
    notes = await asyncio.to_thread(items.remove_item, project, run, command.checkout, work)
    for step in command.checkouts:
        notes += await asyncio.to_thread(git.remove_checkouts, project, run, step)
    resources.workspaces.free_ports(command.root or "")
    return r.ItemClosed(work=work if work and work.tree != work.base else None, notes=notes)


@command_activity
async def combine_items(_: Resources, command: c.Combine) -> r.ItemsCombined:
    combined = await asyncio.to_thread(tree_merges.combine, command.run, Path(command.workspace), command.candidates)
    return r.ItemsCombined(combined=combined)


@command_activity
async def check_merge(resources: Resources, command: c.Verify) -> r.Verified:
    check = command.check.model_copy(update={"run": command.run, "key": command.key})
    return r.Verified(check=await check_merged(resources, check, command.checkout, command.files))


@command_activity
async def land_merge(resources: Resources, command: c.Land) -> r.Landed:
    return r.Landed(
        span=await land_items(resources, command.run, command.journal, command.combined, insist=command.insist)
    )
