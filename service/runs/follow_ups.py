"""Starting a run that goes on from a closed one: on its work, merged or not, and on its conversations."""

import asyncio
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.activities.trails import latest_update, still_uncommitted
from teamrun.domain.errors import TeamrunError
from teamrun.domain.launch import MAX_TASK, Inputs, Plan, TriggeredBy
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.run.agents.agent import Conversation
from teamrun.domain.run.context import listing
from teamrun.domain.run.state import Demand, State
from teamrun.domain.run.visit import Exchange
from teamrun.domain.snapshot import Snapshot, Worktree
from teamrun.domain.text import shorten
from teamrun.service.runs import offered_work
from teamrun.service.runs.controls import ControlResult
from teamrun.service.runs.inheritance import INHERITED, pass_on_said
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller, RunStarter, run_id
from teamrun.store.history.maintenance import Maintenance
from teamrun.store.history.transcripts import Transcript

ASKED_SHOWN = 120
SUBJECT_SHOWN = 60


def _conversations(source: State) -> dict[str, Conversation]:
    """By step. Those of items went with their items."""
    found = dict(source.conversations)
    for step, name in source.agents_by_step.items():
        agent = source.agents.get(name)
        if agent and agent.conversation and not agent.blank and agent.step.restore_conversation is not False:
            found[step] = Conversation(
                id=agent.conversation, provider=agent.profile.provider, account=agent.profile.account
            )
    return found


def _task(source: str, earlier: str, text: str, *, has_its_work: bool) -> str:
    """Its first line names the commit, so that is the earlier task's for as long as that work has not landed."""
    earlier = shorten(earlier, MAX_TASK - len(text) - 100)
    if has_its_work or not earlier.strip():
        return f"{earlier}\n\nFollow-up: {text}" if earlier.strip() else text
    return f"{text}\n\nThis follows up run {source}, whose task was:\n{earlier}"


def _label(earlier: Inputs, text: str) -> str:
    """What is asked now, and what it follows up."""
    asked, subject = (each.strip().partition("\n")[0].strip() for each in (text, earlier.title or earlier.task))
    return f"{shorten(asked, ASKED_SHOWN)} (follows up: {shorten(subject, SUBJECT_SHOWN)})" if subject else asked


def follow_ups_on(resources: Resources, state: State, worktree: Worktree) -> list[str]:
    """Those whose work is on the run's branch too, where this run's outcome says nothing of it."""
    name, heirs = Path(worktree.path).name, Maintenance(resources.database).forks(state.run)
    is_there = git.branch_tip(Path(state.project), worktree.branch)
    last = {run: files.tree for run, files in resources.documents.of_runs([state.run, *heirs], Snapshot).items()}
    changed = (heir for heir in heirs if is_there and last.get(heir) != last.get(state.run))
    return [heir for heir in changed if resources.inputs(heir).worktree_name == name]


class FollowUps:
    def __init__(self, resources: Resources, queries: RunQueries, starter: RunStarter) -> None:
        self._resources = resources
        self._queries = queries
        self._starter = starter

    async def start(self, run: str, said: Exchange, caller: Caller) -> ControlResult:
        resources, heir, source = self._resources, run_id(caller), self._resources.state(run)
        if not source.closed:
            raise TeamrunError(f'Run {run} is still open. Tell it instead: `teamrun tell {run} "…"`.')
        if not (source.workspace and source.baseline):
            raise TeamrunError(f"Run {run} did no work to go on from. `teamrun again {run}` starts another like it.")
        if resources.runs.exists(heir):
            detail = await self._starter.start_with(resources.inputs(heir), caller)
        else:
            baseline = await asyncio.to_thread(self._take_over_work, source, heir)
            inputs = self._inputs(source, said.answer, has_its_work=baseline is not None)
            if resources.documents.find(run, PullRequest):
                inputs.base = await self._see_to_pull_request(source, heir, caller, has_its_work=baseline is not None)
            earlier = resources.documents.exchanges(run) if baseline else []
            pass_on_said(resources.documents, run, heir, [*earlier, said])
            self._skip_earlier_spending(run, heir)
            detail = await self._starter.start_with(
                inputs,
                caller,
                lambda _: self._refuse_second(inputs, run),
                baseline=baseline,
                conversations=_conversations(source),
                demands={"": Demand(number=INHERITED)},
            )
            resources.feed.publish(run)  # its work no longer waits to be merged
        work = "its unmerged work" if resources.inputs(heir).follows else "the project as it is now"
        if base := resources.inputs(heir).base:
            work = f"{base.removeprefix('refs/remotes/')} as it is now"
        if opened := resources.documents.find(heir, PullRequest):
            work += f" and its pull request, {opened.url}"
        message = f"Run {heir} follows up {run}, on {work}. {self._of_conversations(source, resources.plan(heir, 0))}"
        return ControlResult(**dict(detail), message=message)

    async def _see_to_pull_request(self, source: State, heir: str, caller: Caller, *, has_its_work: bool) -> str | None:
        """Returns the remote's branch, if the heir has to start from that."""
        resources, env = self._resources, await caller.environment(Path(source.project))
        opened = await asyncio.to_thread(offered_work.up_to_date, resources, source.run, env)
        if has_its_work and opened.state is PullRequestState.OPEN:
            await asyncio.to_thread(offered_work.pass_on, resources, source, heir, opened)
        return None if has_its_work else await asyncio.to_thread(offered_work.base_after, resources, source, env)

    def _inputs(self, source: State, text: str, *, has_its_work: bool) -> Inputs:
        """In the same folder, since a CLI may find a conversation only from where it was held."""
        inputs = self._resources.inputs(source.run)
        changes: dict[str, object] = {
            "task": _task(source.run, inputs.task, text, has_its_work=has_its_work),
            "triggered_by": TriggeredBy(kind="follow-up", run=source.run),
            "follows": source.run if has_its_work else None,
            "fork_of": None,
            "base": None,
            "label": _label(inputs, text),
        }
        if not has_its_work:  # what the issue asked for has landed
            changes |= {"title": "", "source": None}
        if source.worktree:
            changes |= {"workspace": "worktree", "worktree_name": Path(source.worktree.path).name}
        return inputs.model_copy(update=changes)

    def _take_over_work(self, source: State, heir: str) -> Snapshot | None:
        """Returns the files from which the source's work is measured, unless all of it has landed."""
        resources, run, project = self._resources, source.run, Path(source.project)
        if source.workspace != (source.worktree.path if source.worktree else source.project):
            raise TeamrunError(f"Run {run} moved its work to {source.workspace}. Start a new run there instead.")
        if source.worktree:
            if not git.has_worktree(project, Path(source.worktree.path).name):
                return None
            self._refuse_overtaken(source, source.worktree)
            update = latest_update(resources, run, float("inf"))
            return update.baseline if update else source.baseline
        if not (trail := still_uncommitted(resources, run, project)):
            return None
        if resources.inputs(run).workspace != "share" and (others := resources.workspaces.open_in(source.project)):
            raise TeamrunError(
                f"The work of {run} is uncommitted in {project}, where run {others[0]} is open. "
                f"Close that run, or land this one with `teamrun merge {run}`, and try again."
            )
        resources.documents.put(heir, trail)
        return trail.baseline

    def _refuse_overtaken(self, source: State, worktree: Worktree) -> None:
        """A follow-up would take over a later run's work, and know nothing of what was asked of that run."""
        resources, ticket = self._resources, self._resources.inputs(source.run).ticket
        later = follow_ups_on(resources, source, worktree)
        if ticket and (last := resources.runs.last_of_ticket(ticket)) and last.id != source.run:
            later = [last.id, *later] if resources.state(last.id).worktree == worktree else later
        if closed := [run for run in later if resources.state(run).closed]:
            raise TeamrunError(
                f"Run {closed[0]} has gone on in the worktree of {source.run}. "
                f'Follow that up instead: `teamrun follow-up {closed[0]} "…"`.'
            )

    def _refuse_second(self, inputs: Inputs, source: str) -> None:
        """It would share a worktree or a conversation with the first."""
        for other in self._resources.runs.open():
            name = self._resources.inputs(other.id).worktree_name
            if other.triggered_by == inputs.triggered_by or (name and name == inputs.worktree_name):
                raise TeamrunError(
                    f'Run {other.id} is going on from {source} already. Tell it instead: `teamrun tell {other.id} "…"`.'
                )

    def _skip_earlier_spending(self, source: str, heir: str) -> None:
        """A conversation's transcript goes on too, and what it holds so far is not the follow-up's to pay."""
        for transcript in self._resources.documents.every(source, Transcript):
            for path in {transcript.path, *transcript.read_to}:
                with suppress(OSError):
                    transcript.read_to[path] = Path(path).stat().st_size
            self._resources.documents.put(heir, transcript, transcript.path)

    @staticmethod
    def _of_conversations(source: State, plan: Plan) -> str:
        kept, steps = _conversations(source), plan.team.agent_steps
        going_on = [s for s in steps if (c := kept.get(s.id)) and (c.provider, c.account) == (s.provider, s.account)]
        titles = list(dict.fromkeys(step.title for step in going_on))
        fresh = list(dict.fromkeys(step.title for step in steps if step.title not in titles))
        fresh += ["the agents of items"] * bool(source.splits)
        parts = [
            titles and f"Conversations go on for {listing(titles)}; the timeline says if one no longer opens.",
            fresh and f"New conversations begin for {listing(fresh)}.",
        ]
        return " ".join(part for part in parts if part)
