"""The merge queue of one branch: the runs that wait to land there, and the moves that land them.

It is only in memory. After a kill, each Finish is repeated and joins it again.
"""

import asyncio
import logging
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.gates import Gate, check_aloud
from teamrun.activities.git import merges
from teamrun.activities.resources import Resources
from teamrun.domain import merge_queue as rules
from teamrun.domain.checks import CheckResult
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.context import listing
from teamrun.domain.run.state import Status

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    work: git.Merge
    committer: git.Committer
    gate: Gate | None
    is_open: bool


@dataclass(frozen=True)
class Landed:
    tree: str
    flake: CheckResult | None


def _of_ignored_files(submission: Submission) -> str:
    if not (submission.gate and submission.gate.ignored):
        return ""
    files = listing(submission.gate.ignored)
    return f" It had passed beside ignored files, which do not land: {files}. If it needs them, mend .gitignore."


class RejectedError(TeamrunError):
    """The work conflicts with the branch at `head`, or is red only after merging."""

    def __init__(self, submission: Submission, verdict: rules.Verdict, head: str | None) -> None:
        work = submission.work
        self.verdict, self.head, into = verdict, head, work.into or "HEAD"
        if red := verdict.check:
            self.why = f"Merged with {into}, the work is red: `{red.command}` {red.executed.outcome} (log: {red.log})."
            self.why += _of_ignored_files(submission)
        else:
            self.why = f"The work conflicts with {into} in {listing(verdict.paths)}."
        if work.source.startswith("refs/heads/"):
            mending = f"On the branch {work.name}, run `git merge {work.into or head}`, mend that and commit."
        else:
            mending = f"Bring the run's files in line with {into}."
        super().__init__(f"{self.why} Nothing was merged. {mending} Then run `teamrun merge {work.run}` again.")


def _red_base(submission: Submission, red: CheckResult) -> TeamrunError:
    work, into = submission.work, submission.work.into or "HEAD"
    return TeamrunError(
        f"`{red.command}` {red.executed.outcome} on {into} by itself (log: {red.log}), and with this work too."
        f"{_of_ignored_files(submission)} Nothing was merged. Mend {into}, or `setup` if a fresh checkout lacks "
        f"something, then run `teamrun merge {work.run}`. With --anyway it is merged unchecked."
    )


@dataclass
class _Waiter:
    submission: Submission
    answer: asyncio.Future[Landed | None]
    waits_for: str | None = None
    context: Context = field(default_factory=copy_context)
    """Its activity's, through which its run hears what the sandbox refused a check."""


@dataclass
class _Combined:
    head: str | None = None
    commit: str | None = None
    tree: str = ""


@dataclass
class BranchQueue:
    resources: Resources
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by whoever moves the branch."""
    _queue: rules.MergeQueue = field(default_factory=rules.MergeQueue)
    _waiters: dict[str, _Waiter] = field(default_factory=dict)
    _combined: _Combined = field(default_factory=_Combined)
    _driver: asyncio.Task[None] | None = None

    async def land(self, submission: Submission) -> Landed | None:
        """None if the branch has all the work already."""
        work, gate = submission.work, submission.gate
        paths = await asyncio.to_thread(merges.changed_by, self.resources.project(work.run), work)
        if not (waiter := self._waiters.get(work.run)):
            waiter = self._waiters[work.run] = _Waiter(submission, asyncio.get_running_loop().create_future())
            entry = rules.Entry(id=work.run, paths=paths, comes_back=submission.is_open)
            if gate:
                entry.check = gate.kind
                entry.passed_tree = gate.passed_tree if gate.is_command_step else gate.proved_tree
            self._queue.add(entry)
        if not self._driver or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        self.resources.feed.publish(work.run)
        return await asyncio.shield(waiter.answer)

    async def _drive(self) -> None:
        try:
            with self.resources.feed.following() as follower:
                while self._waiters:
                    follower.take()
                    self._look_around()
                    if move := self._queue.next_move():
                        await self._make(move)
                    elif self._waiters:
                        await follower.woken.wait()
        except Exception as error:  # nobody may be left waiting
            log.exception("A merge queue failed")
            self._queue = rules.MergeQueue()
            for run in list(self._waiters):
                self._dismiss(run, error)

    def _look_around(self) -> None:
        for holder in list(self._queue.reserved):
            view = latest.view if (latest := self.resources.latest.get(holder)) else None
            if not (view and view.moving) or view.stalls or view.question:
                self._queue.release(holder)
        for run, waiter in list(self._waiters.items()):
            if waiter.submission.is_open and self._is_cancelled(run):
                self._dismiss(run, TeamrunError("The run was cancelled."))
            elif (other := self._queue.waits_for(run)) and other != waiter.waits_for:
                waiter.waits_for = other
                text = f"Its merge waits for run {other}, which resolves a conflict in the same files"
                self.resources.tell([run], "checking", text)

    def _is_cancelled(self, run: str) -> bool:
        closing = self.resources.state(run).closing
        return bool(closing and closing.status is Status.CANCELLED)

    async def _make(self, move: rules.Combine | rules.Verify | rules.Land) -> None:
        try:
            if isinstance(move, rules.Combine):
                verdicts = await self._combine(move)
            else:
                verdicts = await (self._verify(move) if isinstance(move, rules.Verify) else self._advance(move))
        except (TeamrunError, OSError) as error:
            self._queue.on_failed()
            self._blame(move.ids, error)
            return
        for verdict in verdicts:
            waiter = self._waiters.pop(verdict.id)
            if verdict.has_landed:
                waiter.answer.set_result(Landed(self._combined.tree, verdict.check))
            else:
                waiter.answer.set_exception(RejectedError(waiter.submission, verdict, self._combined.head))

    def _blame(self, runs: list[str], error: Exception) -> None:
        """Several runs are tried one by one, so that each hears only of its own trouble."""
        if len(runs) == 1:
            self._dismiss(runs[0], error)
            return
        for entry in [each for each in self._queue.waiting if each.id in runs]:
            self._queue.withdraw(entry.id)
            self._queue.add(entry.model_copy(update={"is_alone": True}))

    def _dismiss(self, run: str, error: Exception | None) -> None:
        self._queue.withdraw(run)
        answer = self._waiters.pop(run).answer
        answer.set_exception(error) if error else answer.set_result(None)

    async def _combine(self, move: rules.Combine) -> list[rules.Verdict]:
        first = self._waiters[move.ids[0]].submission
        project, conflicts = self.resources.project(first.work.run), {}
        async with self.turn:
            commit = head = await asyncio.to_thread(merges.target_tip, project, first.work, first.committer)
        for run in move.ids:
            each = self._waiters[run].submission
            try:
                commit = await asyncio.to_thread(merges.merged, project, each.work, commit, each.committer)
            except merges.ConflictError as conflict:
                conflicts[run] = conflict.paths
            except TeamrunError as error:
                self._dismiss(run, error)
            else:
                if commit == head:
                    self._dismiss(run, None)
        base, tree = [await asyncio.to_thread(merges.tree_of, project, each) for each in (head, commit)]
        self._combined = _Combined(head, commit, tree)
        return self._queue.on_combined(base, tree, conflicts)

    async def _verify(self, move: rules.Verify) -> list[rules.Verdict]:
        first = self._waiters[move.ids[0]].submission
        if not first.gate:
            raise TypeError("Only work with a check is verified.")
        others = f" and {len(move.ids) - 1} other run(s)" if move.ids[1:] else ""
        what = (
            f"{first.work.into or 'HEAD'} by itself"
            if move.on_base
            else f"the merge with {first.work.into or 'HEAD'}{others}"
        )
        commit = self._combined.head if move.on_base else self._combined.commit
        checking = check_aloud(self.resources, first.gate, commit, what, move.ids)
        result = await asyncio.create_task(checking, context=self._waiters[move.ids[0]].context)
        verdicts = self._queue.on_verified(result)
        if red := self._queue.red_base:
            for run in move.ids:
                self._dismiss(run, _red_base(self._waiters[run].submission, red))
            self._queue.look_again()
        return verdicts

    async def _advance(self, move: rules.Land) -> list[rules.Verdict]:
        first, combined = self._waiters[move.ids[0]].submission, self._combined
        project = self.resources.project(first.work.run)
        if not combined.commit:
            raise TypeError("Only work that was merged is landed.")
        async with self.turn:
            way = (combined.head, combined.commit)
            if await asyncio.to_thread(merges.advance, project, first.work, *way, first.committer):
                return self._queue.on_landed()
        self._queue.on_overtaken()
        return []


_QUEUES: dict[tuple[Resources, Path, str | None], BranchQueue] = {}


async def queue_for(resources: Resources, run: str, branch: str | None) -> BranchQueue:
    """A detached head is one checkout's own."""
    layout = await asyncio.to_thread(git.layout, resources.project(run))
    return _QUEUES.setdefault((resources, layout.git_folders[0 if branch else -1], branch), BranchQueue(resources))
