"""The tools of an agent in a run. Each method's docstring and argument model are what the agent is shown."""

import asyncio
import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git, ref_watch
from teamrun.activities.checks import secrets
from teamrun.activities.confined_git import may_move_to, note_run
from teamrun.activities.copies import given_to
from teamrun.activities.delivery import render_brief, wording
from teamrun.activities.item_lists import accepted_list
from teamrun.activities.resources import Resources
from teamrun.activities.sandbox import layers
from teamrun.activities.trails import work_of
from teamrun.domain import briefs
from teamrun.domain.addresses import links_to, place_of
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.flags import NEEDS_INPUT
from teamrun.domain.graph import label
from teamrun.domain.masking import Value, mask
from teamrun.domain.report import Report
from teamrun.domain.run import events, view
from teamrun.domain.run.agents import delivery, messages
from teamrun.domain.run.agents.agent import Agent, Verdict
from teamrun.domain.run.context import Entry, Run
from teamrun.domain.run.state import State, digest
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import Item, Team, TeamStep
from teamrun.domain.text import printable, shorten
from teamrun.host import client as host
from teamrun.host.messages import Post
from teamrun.service.agents.tool_arguments import (
    MAX_PAGE,
    PAGE,
    Ask,
    DiffPage,
    Note,
    NotesPage,
    Nothing,
    Send,
    TimelinePage,
)
from teamrun.service.runs.queries import RunQueries
from teamrun.store.history.documents import AgentMessage

NEED_TEAMMATES = {"team_roster", "team_read_inbox", "team_send", "team_ask"}
"""The tools that are offered in team mode only."""
VERDICT_SECONDS = 20
LETTERS_READ = 200


def team_of(state: State, agent: str) -> Team:
    """The team that an agent plays in. Its name holds its place, so this needs no record of the agent."""
    place = "".join(f"{part}/" for part in agent.split(".")[:-2])
    return next((link.team for link in reversed(links_to(state.team, place) or [])), state.team)


def lists_items(state: State, agent: str) -> bool:
    """Whether its team has a step that reports items."""
    team = team_of(state, agent)
    return any(
        isinstance(node, TeamStep) and node.each in [step.id for step in team.agent_steps] for node in team.nodes
    )


def page_of_notes(resources: Resources, run: str, page: NotesPage) -> str:
    total = resources.notes.length(run)
    if not total:
        return "There are no notes yet."
    near, far = min(page.offset, total), min(page.offset + page.max_bytes, total)
    start, end = (near, far) if page.origin == "head" else (total - far, total - near)
    return f"Notes: characters {start} to {end} of {total}.\n\n{resources.notes.read(run, start, end)}"


@dataclass(frozen=True)
class AgentTools:
    resources: Resources
    queries: RunQueries
    run: str
    agent: str

    async def team_complete_step(self, report: Report) -> Verdict:
        """End your step and hand off. Call it once, when the work is done."""
        if not report.failed and (agent := self.resources.state(self.run).agents.get(self.agent)):
            await layers.require_unchanged(self.run, agent)
        words = self._masked(report.model_dump(by_alias=False, exclude={"items"}))
        words["items"] = await self._checked_items(report)
        moved_to, report = report.workspace_cwd, report.model_copy(update=words)
        key = digest(report.model_dump_json())
        completion = events.Completion(
            id=uuid.uuid4().hex,
            agent=self.agent,
            feature_summary=report.feature_summary,
            flags=report.flags,
            failed=report.failed,
            report=key,
            writing=digest(report.details + "".join(self.resources.notes.texts_by(self.run, self.agent, self._role()))),
        )
        folder = await self._workspace(completion, moved_to)
        self.resources.documents.put(self.run, report, key)
        watching = asyncio.create_task(ref_watch.end(self.resources, self.run, self._step()))
        with suppress(TeamrunError):  # the run then asks for a snapshot itself, and names what is wrong
            completion.snapshot = await asyncio.to_thread(git.snapshot, folder) if folder else None
            completion.measured_at = datetime.now(UTC)
        await watching
        await self._post(completion)
        verdict = await self._verdict(completion)
        if completion.risks:  # the agent must get to read them
            return Verdict(id=verdict.id, accepted=True, message=" ".join([verdict.message, *completion.risks]))
        return verdict

    async def team_get_context(self, _: Nothing) -> str:
        """Your role, cycle, instructions and received hand-off, whole, and why the run is stalled if it is."""
        run = await self.queries.live(self.run)
        agent = self._in(run)
        visit = run.working_visit(agent) or run.visit(agent.briefed)
        assignment = delivery.assignment(run, visit) if visit else None
        stall = view.view(run).stalled
        context = {
            "role": agent.step.title,
            "step": agent.step.id,
            "cycle": visit.cycle if visit else None,
            "completed": bool(visit and visit is not run.working_visit(agent)),
            "stalled": stall and stall.model_dump(mode="json", include={"reason", "step", "since", "meaning"}),
        }
        if assignment:
            parts = [await render_brief(self.resources, self.run, assignment, newcomer=False)]
        else:
            plan = self.resources.plan(self.run, agent.revision)
            task = given_to(self.resources, self.run, plan, agent.step.id).task
            parts = [briefs.introduction(plan, agent.step, task)]
        if agent.turn and agent.turn.cut_short:  # the text that began the turn comes last, as it was sent
            text = agent.turn.began_by
            words = wording(self.resources, self.run, text) or parts.pop()
            parts.append(briefs.envelope([words], delivery.receipt(self.run, text)))
        return "\n\n".join([json.dumps(context), *parts])

    async def team_read_diff(self, page: DiffPage) -> str:
        """The changed files and their diff, uncommitted work included, since the run or your step began."""
        run = await self.queries.live(self.run)
        agent = self._in(run)
        visit = run.working_visit(agent) or run.visit(agent.briefed)
        own_step = visit and (page.since == "step" or visit.keeps_worktree)
        before = visit.before if visit and own_step else run.state.baseline
        if not before:
            return "Nothing has changed."
        now = await asyncio.to_thread(git.snapshot, Path(agent.profile.cwd))
        scope = run.state.copy_at(place_of(agent.step.id))
        around = run.state.item_around(scope.id) if scope else None
        if not own_step and around and around.item and around.item.base:
            before = Snapshot(root=now.root, tree=around.item.base)
        elif not own_step:
            work = await asyncio.to_thread(work_of, self.resources, run.state, now, [visit.id] if visit else [])
            before, now = work.before, work.after
        diff = await self.queries.diffs.between(self.run, before, now)
        if not diff.changed_files:
            return "Nothing has changed."
        files = "".join(f"{change.status} {change.path}\n" for change in diff.changed_files)
        text = f"{files}\n{'The diff is too large; use git diff.' if diff.patch is None else diff.patch}"
        start, end = min(page.offset, len(text)), min(page.offset + PAGE, len(text))
        more = f" Read on with offset {end}." if end < len(text) else ""
        return f"Diff: characters {start} to {end} of {len(text)}.{more}\n\n{text[start:end]}"

    async def team_read_timeline(self, page: TimelinePage) -> str:
        """What has happened in the run."""
        await self.queries.catch_up(self.run)
        entries = self.resources.runs.timeline(self.run, limit=page.last, newest=True, tools=False)
        lines = (f"{each.at:%H:%M:%S} {each.text}" + (f": {each.detail}" if each.detail else "") for each in entries)
        return "\n".join(lines)[-MAX_PAGE:]

    async def team_read_notes(self, page: NotesPage) -> str:
        """The team's shared notes. Sizes and offsets count characters."""
        self.resources.notes.mark_read(self.run, self.agent)
        return page_of_notes(self.resources, self.run, page)

    async def team_post_note(self, note: Note) -> str:
        """Add to the shared notes."""
        self.resources.notes.post(self.run, self.agent, self._role(), self._masked(printable(note.text)).strip())
        return "Posted."

    async def team_roster(self, _: Nothing) -> str:
        """The roles: which are read-only, and whom you may send messages to (youMayWrite)."""
        run = await self.queries.live(self.run)
        return json.dumps([each.model_dump() for each in messages.roster(run, self._in(run))])

    async def team_read_inbox(self, _: Nothing) -> str:
        """The messages sent to you. Each also arrives by itself, so never poll."""
        await self.queries.catch_up(self.run)
        letters = self.resources.documents.letters(self.run, self.agent, LETTERS_READ)
        inbox = "\n\n".join(f"{each.at:%H:%M:%S} from {each.sender}:\n{each.text}" for each in letters)
        return inbox[-MAX_PAGE:] or "No messages."

    async def team_send(self, send: Send) -> str:
        """Write to a teammate, by role. This does not end your step."""
        to = self._masked([send.to] if isinstance(send.to, str) else send.to)
        message = events.Message(
            id=uuid.uuid4().hex,
            agent=self.agent,
            to=[shorten(name, 200) for name in to],
            expects_reply=send.expects_reply,
            digest=digest(send.text),
        )
        letter = AgentMessage(
            at=datetime.now(UTC),
            sender=self._role(),
            to=to,
            text=self._masked(send.text),
            expects_reply=send.expects_reply,
        )
        self.resources.documents.put(self.run, letter, message.id)
        await self._post(message)
        return (await self._verdict(message)).message

    async def team_ask(self, ask: Ask) -> str:
        """Ask one teammate, then end your turn: the reply starts your next."""
        return await self.team_send(Send(to=ask.to, text=ask.text, expects_reply=True))

    def entry_for(self, tool: str) -> Entry:
        """Made before the call: after a completion, a relay's agent plays the next role."""
        state = self.resources.state(self.run)
        agent = state.agents.get(self.agent)
        text = f"{label(agent.step, state.team.nodes) if agent else self.agent} called {tool}"
        return Entry(at=datetime.now(UTC), kind="tool", step=agent.step.id if agent else None, text=text)

    def log(self, entry: Entry, outcome: str) -> None:
        self.resources.runs.add_entry(self.run, entry.model_copy(update={"at": datetime.now(UTC), "detail": outcome}))
        self.resources.feed.publish(self.run)

    async def _checked_items(self, report: Report) -> list[Item] | None:
        """A list that could not be worked through is refused here, while the agent can still mend it."""
        resources = self.resources
        if report.items is None and not lists_items(resources.state(self.run), self.agent):
            return None
        run = await self.queries.live(self.run)
        agent = run.state.agents.get(self.agent)
        # A quick agent completes before the run has heard that its brief arrived.
        visit = (run.working_visit(agent) or run.visit(agent.briefed)) if agent else None
        plan = resources.plan(self.run, run.state.revision)
        takers = plan.takers_of_items(visit.step.id) if visit else []
        if not takers or (report.items is None and (report.failed or report.flags.get(NEEDS_INPUT) is True)):
            return None
        if report.items is None:
            raise BadInputError(f"Step {takers[0].id} needs your list in `items`. Give [] if there is nothing to do.")
        items = [item.model_copy(update=self._masked(item.model_dump(by_alias=False))) for item in report.items]
        for step in takers:
            await asyncio.to_thread(accepted_list, resources, self.run, step, items)
        return items

    def _masked(self, words: Value) -> Value:
        return mask(words, secrets(self.resources, self.run))

    def _in(self, run: Run) -> Agent:
        if not (agent := run.state.agents.get(self.agent)):
            raise TeamrunError("Your item is closed. End your turn.")
        return agent

    def _step(self) -> str:
        agent = self.resources.state(self.run).agents.get(self.agent)
        return agent.step.id if agent else ""

    def _role(self) -> str:
        agent = self.resources.state(self.run).agents.get(self.agent)
        return agent.step.title if agent else self.agent

    async def _workspace(self, completion: events.Completion, moved_to: str | None) -> Path | None:
        """Where the step's work is. A move, or its refusal, is noted on the completion."""
        agent = self.resources.state(self.run).agents.get(self.agent)
        folder = Path(agent.profile.cwd) if agent else None
        if moved_to:
            project = self.resources.project(self.run)
            try:
                wanted = await asyncio.to_thread(git.worktree_of, project, (folder or project) / moved_to)
            except (BadInputError, git.WorkspaceMissingError):
                why = "is not a worktree of this repository"
            else:
                if wanted == folder or may_move_to(self.resources, self.run, wanted):
                    await asyncio.to_thread(note_run, self.resources, self.run, wanted)
                    completion.workspace = str(wanted)
                    return wanted
                why = "is outside the run's sandbox, which a person can widen with `teamrun allow`"
            completion.risks.append(
                f"workspaceCwd was refused: {shorten(self._masked(printable(moved_to)), 300)} {why}."
            )
        return folder

    async def _post(self, call: events.Completion | events.Message | events.Unheard) -> None:
        """The call is on disk before Temporal hears of it, so it counts even if Temporal is away."""
        await host.call(Post(run=self.run, agent=self.agent, payload=call.model_dump(mode="json")))

    async def _verdict(self, call: events.Completion | events.Message) -> Verdict:
        verdict = await self.queries.verdict(self.run, call.id, VERDICT_SECONDS)
        if not verdict:
            await self._post(events.Unheard(agent=self.agent, call=call.id))
            return Verdict(
                id=call.id,
                accepted=True,
                message="Recorded. You get a message if it is refused.",
                ends_turn=isinstance(call, events.Completion),
            )
        if not verdict.accepted:
            raise TeamrunError(verdict.message)
        return verdict
