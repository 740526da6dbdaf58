"""A follow-up on unmerged work first gets what has landed meanwhile, so that its agents can resolve a conflict."""

import time
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.checks import environment, secrets
from teamrun.activities.confined_git import committer_for
from teamrun.activities.git import updates
from teamrun.activities.git.repository import locate
from teamrun.activities.git.snapshots import capture
from teamrun.activities.resources import Resources
from teamrun.domain import merge_briefs
from teamrun.domain.landing import SentBack, Update
from teamrun.domain.masking import mask
from teamrun.domain.run.visit import Exchange

_KEY = "follow-up"


def bring_up_to_date(resources: Resources, run: str, root: Path, into: str | None) -> list[str]:
    """`into` is the branch that the worktree was cut from. Returns what there is to say of it."""
    update = resources.documents.find(run, Update, _KEY) or (into and _plan(resources, run, root, into))
    if not update:
        return []
    updates.carry_out(run, root, update)
    resources.documents.put(run, update.model_copy(update={"is_done": True}), _KEY)
    return [merge_briefs.of_follow_up(update.into, update.conflicts)]


def _plan(resources: Resources, run: str, root: Path, into: str) -> Update | None:
    """None with uncommitted work, which a merge could overwrite. Finish sends that back if it conflicts."""
    project, baseline = resources.project(run), resources.state(run).baseline
    head = git.branch_tip(project, into)
    if not (head and baseline and baseline.head and git.has_landed(project, baseline.head, into)):
        return None
    if capture(locate(root)).details.dirty:
        return None
    hidden = secrets(resources, run)
    committer = committer_for(resources, run, environment(resources, run, None, project), hidden)
    planned = updates.plan_update(run, root, head, into, committer)
    if planned.commit == planned.tip:
        return None
    if planned.conflicts:
        words = merge_briefs.for_writer(into, planned.conflicts, planned.remarks, [planned.log], planned.patch)
        resources.documents.put(run, Exchange(answer=mask(words, hidden)), 0)
    update = Update(
        key=_KEY,
        at=time.time(),
        into=into,
        tip=planned.tip,
        commit=planned.commit,
        tree=planned.tree,
        conflicts=planned.conflicts,
        baseline=updates.baseline_at(run, root, baseline, head),
        sent_back=SentBack(step="", why=merge_briefs.of_follow_up(into, planned.conflicts), report=""),
    )
    resources.documents.put(run, update, _KEY)
    return update
