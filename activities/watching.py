"""Looking at a run's pull request, taking its news to the team, and posting the team's replies."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from teamrun.activities import committing, feedback, git
from teamrun.activities.catching_up import CatchUp
from teamrun.activities.checks import environment, secrets
from teamrun.activities.confined_git import committer_for
from teamrun.activities.git.repository import locate
from teamrun.activities.github import reading
from teamrun.activities.github.gh import Api, GitHubError
from teamrun.activities.known_secrets import told_safely
from teamrun.activities.pull_requests import glance_at, readers, visits_with_reports
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import files_now, recorded_state
from teamrun.domain.amounts import counted
from teamrun.domain.github import briefs, remarks, writing
from teamrun.domain.github.jobs import JobState
from teamrun.domain.github.remarks import BEFORE_THE_RUN, Owed, Round, Strangers
from teamrun.domain.masking import mask
from teamrun.domain.publishing import PullRequest, PullRequestState, Sighting
from teamrun.domain.run.commands import Look, Reply, TakeUp
from teamrun.domain.run.results import Done, Looked, TakenUp, Unreachable
from teamrun.domain.run.state import State, digest
from teamrun.store import environments

POST_SECONDS = 1
"""GitHub asks for this pause between two posts."""
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class _Watcher:
    resources: Resources
    run: str

    @property
    def opened(self) -> PullRequest:
        return self.resources.documents.get(self.run, PullRequest)

    @property
    def api(self) -> Api:
        return Api.at(self.opened.url, environments.load(self.resources.home, self.run))

    def _rounds(self, keys: list[str]) -> list[Round]:
        return list(self.resources.documents.several(self.run, Round, keys).values())

    def _taken(self, keys: list[str]) -> set[str]:
        return {each for earlier in self._rounds([BEFORE_THE_RUN, *keys]) for each in earlier.taken}

    @contextmanager
    def _trust(self) -> Iterator[reading.Trust]:
        documents, named = self.resources.documents, self.resources.settings(self.run).trusted_reviewers
        trust = reading.Trust(self.api, named, documents.find(self.run, Strangers) or Strangers())
        try:
            yield trust
        finally:
            documents.put(self.run, trust.strangers)

    def _has_all_files(self) -> bool:
        files = files_now(self.resources, self.run, self.resources.state(self.run).workspace)
        return bool(files and git.has_same_files(self.resources.project(self.run), files.tree, self.opened.commit))

    def look(self, command: Look) -> Looked:
        api, settings = self.api, self.resources.settings(self.run)
        now = glance_at(self.resources, self.run, api)
        mark = digest(f"{now.fingerprint} {settings.trusted_reviewers}")
        if command.is_held:
            seen, is_merged = Sighting(mark=mark, state=now.state), now.state is PullRequestState.MERGED
            return Looked(sighting=seen, has_all_files=is_merged and self._has_all_files(), pace=settings.watch_seconds)
        if mark == command.unless:
            return Looked(is_undecided=now.is_undecided, pace=settings.watch_seconds)
        seen = Sighting(mark=mark, state=now.state, is_draft=now.is_draft, is_approved=now.is_approved)
        if now.state is PullRequestState.OPEN:
            taken = self._taken(command.rounds)
            seen.conflicts, seen.jobs = now.conflicts, [job for job, _ in reading.jobs_of(api, now, taken)]
            new = remarks.unheard(reading.remarks_on(api) if now.has_remarks else [], taken)
            with self._trust() as is_trusted:
                seen.remarks = sum(is_trusted(each.author) for each in new)
            seen.strangers = len(new) - seen.remarks
        return Looked(sighting=seen, is_undecided=now.is_undecided, pace=settings.watch_seconds)

    def gather(self, command: TakeUp) -> tuple[reading.Glance, str]:
        """Stores the round, and what its team is to read. Returns the demand, if there is one."""
        api, taken = self.api, self._taken(command.rounds)
        now = glance_at(self.resources, self.run, api)
        if now.state is not PullRequestState.OPEN:
            return now, ""
        red = [(job, account) for job, account in reading.jobs_of(api, now, taken) if job.state is JobState.RED]
        logs = [
            (job.name, reading.log_of(api, account) if place < briefs.LOGS_SHOWN else "")
            for place, (job, account) in enumerate(red)
        ]
        with self._trust() as is_trusted:
            said = reading.remarks_on(api) if now.has_remarks else []
            topics = briefs.for_one_round(remarks.topics(said, taken, is_trusted), logs)
        if not (red or topics):
            return now, ""
        ids = [*(job.id for job, _ in red), *(each.id for topic in topics for each in topic.new)]
        first = 1 + sum(len(each.owed) for each in self._rounds(command.rounds))
        feedback.attach(self.resources, self.run, briefs.attachment(command.key), briefs.feedback(logs, topics, first))
        made = Round(key=command.key, commit=now.head, taken=ids, owed=briefs.owed(topics, first))
        self.resources.documents.put(self.run, made, made.key)
        return now, briefs.demand(len(red), len(topics))

    def _said_since(self, state: State, earlier: Round) -> tuple[dict[str, str], str]:
        """The answers of the steps that write, and the last one's summary."""
        visits = visits_with_reports(self.resources, self.run)
        only_read = readers(visit for visit, _ in visits)
        since = [(visit, report) for visit, report in visits if report and visit.id > int(earlier.key)]
        reports = [report for visit, report in since if not (state.is_undone(visit) or visit.step.id in only_read)]
        texts = (text for each in reports for text in (each.feature_summary, each.details))
        return briefs.answers_in(texts), reports[-1].feature_summary if reports else "none."

    def reply(self, state: State, command: Reply) -> Done:
        """Each reply ends on a signature that only this machine can make, so one that was posted is known again."""
        api, hidden, posted, notes = self.api, secrets(self.resources, self.run), 0, []
        rounds = [each for each in self._rounds(command.rounds) if each.owed]
        there = "\n".join(each.text for each in reading.remarks_on(api)) if rounds else ""
        for earlier in rounds:
            answers, summary = self._said_since(state, earlier)
            footnote = writing.footnote(earlier.commit, self.opened.commit, has_passed=command.has_passed)
            by_thread: dict[int | None, list[Owed]] = {}
            for each in earlier.owed:
                by_thread.setdefault(each.thread, []).append(each)
            for thread, owed in by_thread.items():
                signature = remarks.signature(self.resources.keys.derive(f"reply {self.run} {earlier.key} {thread}"))
                if signature in there:
                    continue
                time.sleep(min(POST_SECONDS, self.resources.settings(self.run).watch_seconds) * bool(posted))
                text = writing.reply(owed, mask(answers, hidden), mask(summary, hidden), footnote)
                if refusal := _post(api, thread, f"{text}\n\n{signature}"):
                    notes.append(f"GitHub took no reply to {owed[0].author}. {refusal}")
                posted += not refusal
        return Done(notes=[f"Posted {counted(posted, 'answer')} on the pull request."] * bool(posted) + notes)


def _post(api: Api, thread: int | None, text: str) -> str:
    """Returns why GitHub will never take it, as when the comment was deleted or the conversation is locked."""
    path = f"pulls/{api.number}/comments/{thread}/replies" if thread else f"issues/{api.number}/comments"
    try:
        api.post(path, body=text)
    except GitHubError as error:
        if not error.is_final:
            raise
        return str(error)
    return ""


async def _asking(resources: Resources, work: Callable[[], Answer]) -> Answer | Unreachable:
    """After the machine has slept, every watch is due at once. They take turns, and leave the threads to hand-offs."""
    async with resources.asking_github:
        try:
            return await asyncio.to_thread(work)
        except GitHubError as error:
            return Unreachable(cause=str(error), until=error.until)


@command_activity
async def look(resources: Resources, command: Look) -> Looked | Unreachable:
    return await _asking(resources, lambda: _Watcher(resources, command.run).look(command))


@command_activity
async def take_up(resources: Resources, command: TakeUp) -> TakenUp | Unreachable:
    state, watcher = await recorded_state(resources, command), _Watcher(resources, command.run)
    found = await _asking(resources, lambda: watcher.gather(command))
    if isinstance(found, Unreachable):
        return found
    (now, demand), worktree = found, committing.own_worktree(state)
    if not (worktree and now.state is PullRequestState.OPEN and (demand or now.conflicts)):
        return TakenUp(demand=demand)
    hidden, env = secrets(resources, state.run), environment(resources, state.run, None, resources.project(state.run))
    committer = await asyncio.to_thread(committer_for, resources, state.run, env, hidden)
    catch_up = CatchUp(resources, state, command, committer, watcher.opened, now.base)
    with told_safely(hidden, f"pr {state.run}"):
        taken = await catch_up.run(with_base=now.conflicts)
    return taken.model_copy(update={"demand": demand})


@command_activity
async def reply(resources: Resources, command: Reply) -> Done | Unreachable:
    state = await recorded_state(resources, command)

    def alone() -> Done:
        """Gh inherits the lock, so a post that outlives a crash has arrived before the next try looks for it."""
        with locate(resources.project(command.run)).locked("replies"):
            return _Watcher(resources, command.run).reply(state, command)

    try:
        return await asyncio.to_thread(alone)
    except GitHubError as error:
        return Unreachable(cause=str(error), until=error.until)
