"""Bringing a watched run's worktree up to date with its pull request. Every part may be repeated."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities import committing, git, landing, sending_back
from teamrun.activities.checks import SetUpError, set_up
from teamrun.activities.confined_git import note_run
from teamrun.activities.git import publishing, remote_branches, updates
from teamrun.activities.resources import Resources
from teamrun.activities.trails import latest_update
from teamrun.domain import merge_briefs
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Update
from teamrun.domain.publishing import PullRequest
from teamrun.domain.run.commands import Command, Publish, TakeUp
from teamrun.domain.run.context import listing
from teamrun.domain.run.results import TakenUp
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Snapshot, Worktree


def _record(key: str, into: str, planned: updates.Planned, baseline: Snapshot) -> Update:
    merge = {"tip": planned.tip, "commit": planned.commit, "tree": planned.tree}
    return Update(key=key, at=time.time(), into=into, conflicts=planned.conflicts, baseline=baseline, **merge)


async def _set_up(resources: Resources, command: Command, root: Path) -> None:
    with suppress(SetUpError):  # the check will show what is missing
        await set_up(resources, Command(run=command.run, key=f"{command.key}-set-up"), root, fresh=True)


def _cut_worktree(resources: Resources, state: State, command: Publish, commit: str) -> Worktree:
    run, project, start = state.run, resources.project(state.run), state.baseline.head if state.baseline else None
    made = git.add_worktree(project, run, commit, folder=resources.settings(run).worktree_folder)
    root = Path(made.path)
    note_run(resources, run, root)
    baseline = updates.baseline_at(run, root, git.snapshot(root), start or commit)
    update = _record(command.key, made.branch, remote_branches.plan_taking_over(root, commit), baseline)
    resources.documents.put(run, update.model_copy(update={"is_done": True}), update.key)
    resources.workspaces.claim(run, made.path, share=True)
    return made.model_copy(update={"target": landing.cut_from(state)})


async def leave_checkout(resources: Resources, state: State, command: Publish, commit: str) -> Worktree:
    """Work may come back days later, when the user's checkout is on something else. It then needs a worktree."""
    worktree = await asyncio.to_thread(_cut_worktree, resources, state, command, commit)
    await _set_up(resources, command, Path(worktree.path))
    return worktree


@dataclass(frozen=True)
class CatchUp:
    resources: Resources
    state: State
    command: Publish | TakeUp
    committer: git.Committer
    opened: PullRequest
    base: str

    @property
    def _root(self) -> Path:
        return Path(self.command.workspace)

    def _fetch(self, branch: str) -> str:
        project = self.resources.project(self.state.run)
        return remote_branches.fetch(project, publishing.push_remote(project), branch, self.committer.env)

    def _baseline(self, head: str) -> Snapshot:
        """From which the run's work is measured, once it holds the base up to `head`."""
        last = latest_update(self.resources, self.state.run, float("inf"))
        earlier = last.baseline if last else self.state.baseline or git.snapshot(self._root)
        is_behind = earlier.head and remote_branches.holds(self._root, earlier.head, head)
        return earlier if is_behind else updates.baseline_at(self.state.run, self._root, earlier, head)

    def _merged(self, key: str, branch: str, planned: updates.Planned, baseline: Snapshot) -> Update:
        update = _record(key, branch, planned, baseline)
        if planned.conflicts:
            why = f"The work conflicts with what others have pushed to {branch}, in {listing(planned.conflicts)}."
            details = merge_briefs.for_writer(branch, planned.conflicts, planned.remarks, [planned.log], planned.patch)
            sent = sending_back.for_conflicts(
                self.resources, self.state, f"merge-{key}", why, planned.conflicts, details
            )
            if not sent:
                raise TeamrunError(f"{why} No step of the team can mend that. Merge {branch} in {self._root} by hand.")
            update.sent_back = sent
        return update

    def _of_branch(self, key: str, tip: str) -> Update | None:
        """What others have pushed to the pull request, as its button for taking in the base does."""
        run, root, branch, last = self.state.run, self._root, self.opened.branch, self.opened.commit
        if tip == last:
            return None
        is_rewritten = remote_branches.holds(root, "HEAD", last) and not remote_branches.holds(root, tip, last)
        if not is_rewritten and remote_branches.holds(root, "HEAD", tip):
            return None
        baseline = self._baseline(remote_branches.fork_point(root, tip, self._fetch(self.base)))
        if remote_branches.holds(root, last, "HEAD"):  # nothing is new here
            planned = remote_branches.plan_taking_over(root, tip)
        elif is_rewritten:
            rewrite = remote_branches.Rewrite(branch, last, tip)
            planned = remote_branches.plan_replay(run, root, rewrite, baseline.head, self.committer)
        else:
            planned = updates.plan_update(run, root, tip, branch, self.committer)
        return self._merged(key, branch, planned, baseline)

    def _of_base(self, key: str) -> Update | None:
        tip = self._fetch(self.base)
        if remote_branches.holds(self._root, "HEAD", tip):
            return None
        planned = updates.plan_update(self.state.run, self._root, tip, self.base, self.committer)
        return self._merged(key, self.base, planned, self._baseline(tip))

    def _carry_out(self, update: Update | None) -> Update | None:
        if update and not update.is_done:
            self.resources.documents.put(self.state.run, update, update.key)
            updates.carry_out(self.state.run, self._root, update)
            self.resources.documents.put(self.state.run, update.model_copy(update={"is_done": True}), update.key)
        return update

    def _update(self, *, with_base: bool) -> Update | None:
        documents, run, tip = self.resources.documents, self.state.run, self._fetch(self.opened.branch)
        key, last = f"{self.command.key}-branch", latest_update(self.resources, run, float("inf"))
        is_repeat = last and last.key.partition("-")[0] == self.command.key  # the files may hold its markers
        if self.state.worktree and not is_repeat:
            committing.commit_the_rest(self.resources, self.state, self.state.worktree, self.committer)
        update = self._carry_out(documents.find(run, Update, key) or self._of_branch(key, tip))
        documents.put(run, self.opened.model_copy(update={"commit": tip}))
        if not with_base or (update and update.sent_back):
            return update
        key = f"{self.command.key}-base"
        return self._carry_out(documents.find(run, Update, key) or self._of_base(key)) or update

    async def run(self, *, with_base: bool) -> TakenUp:
        if not (update := await asyncio.to_thread(self._update, with_base=with_base)):
            return TakenUp()
        await _set_up(self.resources, self.command, self._root)
        note = f"What others have pushed to {update.into} is now in the run's worktree."
        return TakenUp(changed_files=True, sent_back=update.sent_back, notes=[] if update.sent_back else [note])
