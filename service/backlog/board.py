"""What every surface does with tickets."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.domain.backlog.tickets import Assignee, Column, Ticket, TicketChange, TicketDraft
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.github.briefs import ticket_task
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.launch import Inputs, Plan, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.team_parts import HandoffMode, OnEnd
from teamrun.service.backlog import assignees
from teamrun.service.moved_projects import follow_move
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller, RunStarter, TicketTakenError, run_id
from teamrun.store.history.runs import RunDetail
from teamrun.store.history.tickets import Tickets
from teamrun.store.project import find_project

TICKETS_PER_PAGE = 100


class TicketView(Ticket):
    run: RunDetail | None
    """The ticket's live run. While there is one, the ticket is in `doing`."""
    last_run: RunDetail | None
    """The ticket's latest run, once that is finished or cancelled."""


class Added(Model):
    tickets: list[TicketView]
    new: int
    """How many tickets are new. The others were there already."""


class Deleted(Ticket):
    note: str
    """Where the ticket's work is, if a worktree still holds some."""


class TicketStart(Assignee):
    """A `team` or an `agent` becomes the ticket's."""

    worktree: bool = False
    """Use a worktree even if the ticket asks for none."""
    inputs: GivenInputs = {}
    """For this run, over the ticket's own."""
    provider: str | None = None
    handoff: HandoffMode | None = None
    on_end: OnEnd | None = None
    """Replaces the team's."""
    triggered_by: TriggeredBy = TriggeredBy()


def _view(ticket: Ticket, last: RunDetail | None) -> TicketView:
    if last and not last.status.closed:
        return TicketView(**dict(ticket) | {"column": Column.DOING}, run=last, last_run=None)
    return TicketView(**dict(ticket), run=None, last_run=last)


class Board:
    def __init__(self, resources: Resources, queries: RunQueries, starter: RunStarter) -> None:
        self._resources = resources
        self._queries = queries
        self._starter = starter
        self.tickets = Tickets(resources.database)

    def _views(self, tickets: list[Ticket]) -> list[TicketView]:
        last = self.tickets.last_runs(tickets)
        runs = self._queries.details(last.values())
        return [_view(ticket, runs.get(last.get(ticket.id, ""))) for ticket in tickets]

    def show(self, ticket: str) -> TicketView:
        found = self.tickets.get(ticket)
        last = self._resources.runs.last_of_ticket(found.id)
        return _view(found, self._queries.detail(last.id) if last else None)

    async def pages(
        self, project: Path, column: Column | None = None, offset: int = 0, limit: int | None = None
    ) -> AsyncIterator[list[TicketView]]:
        """The tickets page by page, as thousands of views at once would hold the event loop."""
        await follow_move(self._resources, project)
        tickets = await asyncio.to_thread(self.tickets.listing, str(project), column, offset, limit)
        for first in range(0, len(tickets), TICKETS_PER_PAGE):
            yield await asyncio.to_thread(self._views, tickets[first : first + TICKETS_PER_PAGE])

    async def add(self, folder: Path, drafts: Sequence[tuple[str, TicketDraft]]) -> Added:
        """Adds tickets. Each draft comes with a key, under which it is added once."""
        project, home = await asyncio.to_thread(find_project, folder), self._resources.home
        named = {(draft.team, draft.agent): draft for _, draft in drafts}
        found = {who: await asyncio.to_thread(assignees.checked, home, project, named[who], folder) for who in named}
        drafts = [(key, draft.model_copy(update=found[draft.team, draft.agent])) for key, draft in drafts]
        ids, new = self.tickets.add(str(project), drafts)
        self._resources.feed.publish("")
        return Added(tickets=await asyncio.to_thread(lambda: self._views(self.tickets.several(ids))), new=new)

    async def _assignment(self, ticket: Ticket, who: Assignee) -> dict[str, str | None]:
        project = Path(ticket.project)
        return await asyncio.to_thread(assignees.checked, self._resources.home, project, who, project)

    def _save(self, ticket: str, changes: dict[str, object]) -> None:
        self.tickets.save(self.tickets.get(ticket).model_copy(update=changes))
        self._resources.feed.publish("")

    async def change(self, ticket: str, change: TicketChange) -> TicketView:
        changes = change.model_dump(exclude_none=True, by_alias=False)
        if change.model_fields_set & {"team", "agent"}:
            changes |= await self._assignment(self.tickets.get(ticket), change)
        if (run := self.show(ticket).run) and changes.pop("column", Column.DOING) is not Column.DOING:
            raise TicketTakenError(run)
        self._save(ticket, changes)
        return self.show(ticket)

    async def delete(self, ticket: str) -> Deleted:
        """Deletes the ticket, and never its work."""
        if run := self.show(ticket).run:
            raise TicketTakenError(run)
        self.tickets.delete(found := self.tickets.get(ticket))
        self._resources.feed.publish("")
        project, name = Path(found.project), found.worktree_name
        kept = await asyncio.to_thread(lambda: project.is_dir() and git.has_worktree(project, name))
        note = f"Its work stays in the worktree {name}, on the branch teamrun/{name}." if kept else ""
        return Deleted(**dict(found), note=note)

    async def start(self, ticket: str, start: TicketStart, caller: Caller) -> RunDetail:
        found = self.tickets.get(ticket)
        assigned = await self._assignment(found, start) if start.assignee else {}
        if not (who := found.model_copy(update=assigned).assignee):
            raise BadInputError(f"Ticket {found.id} has no team or agent. Assign it one, with --team or --agent.")
        home, project = self._resources.home, Path(found.project)
        inputs = Inputs(
            team=await asyncio.to_thread(assignees.team_of, home, project, who, f"Ticket {found.id}"),
            folder=found.project,
            task=ticket_task(found),
            source=found.source,
            title=found.title if found.source else "",
            on_end=start.on_end or (OnEnd.WATCH if found.watch else None),
            inputs=found.inputs | start.inputs,
            provider=start.provider,
            handoff=start.handoff,
            workspace="worktree" if found.worktree or start.worktree else "auto",
            triggered_by=start.triggered_by,
            ticket=found.id,
            worktree_name=found.worktree_name,
        )

        def admit(_: Plan) -> None:
            if self.tickets.get(ticket).column is not found.column:
                raise TeamrunError(f"Ticket {found.id} was moved while its run was being started. Look at it again.")
            if assigned:
                self._save(ticket, {**assigned})

        return await self._starter.start(inputs, caller, admit)

    async def start_next(self, project: Path, column: Column, start: TicketStart, caller: Caller) -> RunDetail:
        """Starts the column's oldest free ticket. `team` or `agent` takes one that has none."""
        if self._resources.runs.exists(run := run_id(caller)):  # the request is being sent again
            return self._queries.detail(run)
        for ticket in filter(None, map(self.tickets.find, map(str, self.tickets.free(str(project), column)))):
            if ticket.column is column and (ticket.assignee or start.assignee):
                own = start.model_copy(update={"team": None, "agent": None}) if ticket.assignee else start
                with suppress(TicketTakenError):
                    return await self.start(ticket.id, own, caller)
            await asyncio.sleep(0)  # thousands may have nobody assigned
        raise NotFoundError(f"No ticket in {column} is free and has a team or an agent. Add or assign one.")
