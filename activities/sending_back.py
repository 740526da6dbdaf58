"""Work that does not merge at Finish goes back to the agent that wrote it, with the other side in its worktree."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.branch_queue import RejectedError
from teamrun.activities.checks import SetUpError, secrets, set_up
from teamrun.activities.committing import own_worktree
from teamrun.activities.copies import store_list
from teamrun.activities.git import updates
from teamrun.activities.resources import Resources
from teamrun.activities.trails import latest_update
from teamrun.domain import merge_briefs
from teamrun.domain.errors import BadInputError
from teamrun.domain.landing import SentBack, Update
from teamrun.domain.masking import mask
from teamrun.domain.report import Report
from teamrun.domain.run.commands import Assignment, Command, Conclude, Publish
from teamrun.domain.run.context import listing
from teamrun.domain.run.items.merging import can_mend, mends_by_an_item
from teamrun.domain.run.state import State
from teamrun.domain.team import Item, Node, TeamStep

_VISITS_ASKED = 30


def _takes_it_back(state: State, node: Node) -> bool:
    if isinstance(node, TeamStep) and node.splits:
        return node.id in state.splits and mends_by_an_item(node)
    return can_mend(node)


def _writer(resources: Resources, state: State, conflicts: list[str]) -> str | None:
    """The last step to change a conflicted file, or else the one that changed most. A called team counts as one."""
    steps = {node.id for node in state.team.nodes if _takes_it_back(state, node)}
    visits = [
        visit
        for visit in resources.runs.visits(state.run)
        if visit.step.id.partition("/")[0] in steps and visit.root == state.workspace and not state.is_undone(visit)
    ]
    weights = []
    for visit in visits[-_VISITS_ASKED:]:
        changes = (
            git.changes(resources.project(state.run), visit.before, visit.after) if visit.before and visit.after else []
        )
        caused = any(change.path in conflicts for change in changes)
        weights.append((visit.id if caused else 0, len(changes), visit.id, visit.step.id.partition("/")[0]))
    return max(weights)[-1] if weights else None


def _prepare(
    resources: Resources, state: State, command: Conclude, rejection: RejectedError, committer: git.Committer
) -> Update | None:
    """None where no agent can mend it. Another branch than its own must not get into the run's history."""
    run, worktree, head, verdict = state.run, own_worktree(state), rejection.head, rejection.verdict
    if not (worktree and head and state.baseline and Path(worktree.path).is_dir()) or command.anyway:
        return None
    is_descendant = not state.baseline.head or git.has_landed(
        resources.project(run), state.baseline.head, worktree.target
    )
    if command.into not in {None, worktree.target} or not is_descendant:
        return None
    if not (step := _writer(resources, state, verdict.paths)):
        return None
    root, into = Path(worktree.path), worktree.target or "HEAD"
    planned = updates.plan_update(run, root, head, into, committer)
    conflicts = sorted({*planned.conflicts, *verdict.paths})
    tasks = [resources.inputs(other).task for other in verdict.against if other != run and resources.runs.exists(other)]
    details = merge_briefs.for_writer(into, conflicts, planned.remarks, [*tasks, planned.log], planned.patch)
    sent = SentBack(step=step, why=rejection.why, report=f"merge-{command.key}", check=verdict.check)
    sent = _with_words(resources, state, sent, details)
    baseline = updates.baseline_at(run, root, state.baseline, head)
    merge = {"tip": planned.tip, "commit": planned.commit, "tree": planned.tree}
    return Update(
        key=command.key, at=time.time(), into=into, conflicts=conflicts, baseline=baseline, sent_back=sent, **merge
    )


def _with_words(resources: Resources, state: State, sent: SentBack, details: str) -> SentBack:
    run, details = state.run, mask(details, secrets(resources, state.run))
    resources.documents.put(run, Report(feature_summary=merge_briefs.SUMMARY, details=details), sent.report)
    if sent.step not in state.splits:
        return sent
    listed = store_list(resources, run, sent.report, [Item(id=sent.report, task=f"{sent.why}\n\n{details}")])
    return sent.model_copy(update={"items": listed})


def for_conflicts(  # noqa: PLR0913, PLR0917
    resources: Resources, state: State, report: str, why: str, paths: list[str], details: str
) -> SentBack | None:
    """None where no step can mend them. `details` are stored under the key `report`."""
    step = _writer(resources, state, paths)
    return _with_words(resources, state, SentBack(step=step, why=why, report=report), details) if step else None


async def _carry_out(resources: Resources, command: Conclude | Publish, update: Update) -> SentBack | None:
    root = Path(command.workspace)
    await asyncio.to_thread(updates.carry_out, command.run, root, update)
    with suppress(SetUpError):  # a file that it reads may hold markers, and the check will show what is missing
        await set_up(resources, Command(run=command.run, key=f"{command.key}-set-up"), root, fresh=True)
    resources.documents.put(command.run, update.model_copy(update={"is_done": True}), update.key)
    return update.sent_back


async def send_back(
    resources: Resources, state: State, command: Conclude, rejection: RejectedError, committer: git.Committer
) -> SentBack | None:
    """Raises the rejection again if there is nobody to send it to."""
    update = None
    with suppress(BadInputError):  # a team whose items each bring an input takes none without
        update = await asyncio.to_thread(_prepare, resources, state, command, rejection, committer)
    if not update:
        raise rejection
    resources.documents.put(state.run, update, update.key)
    return await _carry_out(resources, command, update)


async def unfinished(resources: Resources, state: State, command: Conclude | Publish) -> SentBack | None:
    """Before anything is committed: an update that was cut short, or whose markers are still there."""
    update, root = latest_update(resources, state.run, float("inf")), Path(command.workspace)
    if not (update and own_worktree(state)) or await asyncio.to_thread(root.is_dir) is False:
        return None
    if update.key == command.key or not update.is_done:
        return await _carry_out(resources, command, update)
    if not (marked := await asyncio.to_thread(updates.still_marked, root, update)):
        return None
    why = f"There are still conflict markers in {listing(marked)}."
    words = (f"merge-{command.key}", why, marked, merge_briefs.for_writer(update.into, marked, [], [], ""))
    if command.anyway or not (sent := await asyncio.to_thread(for_conflicts, resources, state, *words)):
        raise git.GitError(f"{why} Nothing was merged or pushed. Resolve them in {root}, then try again.")
    return sent


def with_word_of_merge(resources: Resources, run: str, assignment: Assignment) -> Assignment:
    """The steps after a resolution are asked to look at it. One that a rewind has undone is asked for again."""
    update, handoff = latest_update(resources, run, assignment.before.taken_at), assignment.incoming
    is_mending = assignment.item or any(source.role == merge_briefs.ROLE for source in handoff.sources)
    if not (update and update.sent_back) or is_mending:
        return assignment
    if marked := updates.still_marked(Path(assignment.before.root), update):
        word = merge_briefs.of_markers(update.into, marked)
    elif assignment.step != update.sent_back.step and (update.conflicts or update.sent_back.step):
        word = merge_briefs.for_reviewers(update.into, update.conflicts)
    else:
        return assignment
    return assignment.model_copy(update={"incoming": handoff.model_copy(update={"risks": [*handoff.risks, word]})})
