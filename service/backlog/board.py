"""What every surface does with tickets."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.domain.backlog.tickets import Addition, Assignee, Column, Move, Ticket, TicketChange
from teamrun.domain.backlog.waiting import Standings, cycle_in, free_in, ready, unmet
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.github.briefs import ticket_task
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.launch import Inputs, Plan, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.team_parts import HandoffMode, OnEnd
from teamrun.domain.text import last_of
from teamrun.service.backlog import assignees
from teamrun.service.backlog.predecessors import TicketWaitsError, base_with_their_work, require_pull_request
from teamrun.service.moved_projects import follow_move
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller, RunStarter, TicketTakenError, run_id
from teamrun.store.history.runs import RunDetail
from teamrun.store.history.tickets import Tickets
from teamrun.store.project import find_project

TICKETS_PER_PAGE = 100
CYCLE_SHOWN = 12


class TicketView(Ticket):
    run: RunDetail | None
    """The ticket's live run. While there is one, the ticket is in `doing`."""
    last_run: RunDetail | None
    """The ticket's latest run, once that is finished or cancelled."""
    waiting_for: list[str]
    """Those of `waitsFor` that are not done."""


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
    anyway: bool = False
    """Even if it waits for a ticket that is not done."""
    provider: str | None = None
    handoff: HandoffMode | None = None
    on_end: OnEnd | None = None
    """Replaces the team's."""
    triggered_by: TriggeredBy = TriggeredBy()


def _view(ticket: Ticket, last: RunDetail | None, awaited: Standings) -> TicketView:
    fields = dict(ticket) | {"waiting_for": unmet(ticket.waits_for, awaited)}
    if last and not last.status.closed:
        return TicketView(**fields | {"column": Column.DOING, "problem": None}, run=last, last_run=None)
    return TicketView(**fields, run=None, last_run=last)


def _where_work_stays(ticket: Ticket) -> str:
    project, name = Path(ticket.project), ticket.worktree_name
    is_kept = project.is_dir() and git.has_worktree(project, name)
    return f"Its work stays in the worktree {name}, on the branch teamrun/{name}." if is_kept else ""


class Board:
    def __init__(self, resources: Resources, queries: RunQueries, starter: RunStarter) -> None:
        self._resources = resources
        self._queries = queries
        self._starter = starter
        self.tickets = Tickets(resources.database)

    def _awaited(self, tickets: Sequence[Ticket]) -> Standings:
        ids = {other for ticket in tickets for other in ticket.waits_for}
        return self.tickets.standings(tickets[0].project, ids) if ids else {}

    def _views(self, tickets: list[Ticket]) -> list[TicketView]:
        """Of one project's tickets."""
        last, awaited = self.tickets.last_runs(tickets), self._awaited(tickets)
        runs = self._queries.details(last.values())
        return [_view(ticket, runs.get(last.get(ticket.id, "")), awaited) for ticket in tickets]

    def show(self, ticket: str) -> TicketView:
        found = self.tickets.get(ticket)
        last = self._resources.runs.last_of_ticket(found.id)
        return _view(found, self._queries.detail(last.id) if last else None, self._awaited([found]))

    def runs(self, ticket: str) -> list[RunDetail]:
        """The latest first."""
        return list(self._queries.details(self.tickets.runs_of(self.tickets.get(ticket))).values())

    def require(self, project: str, ids: Collection[str]) -> Standings:
        """The standings of tickets, which must all be the project's."""
        found = self.tickets.standings(project, ids) if ids else {}
        for ticket in (each for each in ids if each not in found):
            raise NotFoundError(f'This project has no ticket "{ticket}". `teamrun tickets` lists them.')
        return found

    async def pages(
        self, project: Path, column: Column | None = None, offset: int = 0, limit: int | None = None
    ) -> AsyncIterator[list[TicketView]]:
        """The tickets page by page, as thousands of views at once would hold the event loop."""
        await follow_move(self._resources, project)
        tickets = await asyncio.to_thread(self.tickets.listing, str(project), column, offset, limit)
        for first in range(0, len(tickets), TICKETS_PER_PAGE):
            yield await asyncio.to_thread(self._views, tickets[first : first + TICKETS_PER_PAGE])

    async def add(self, folder: Path, additions: Sequence[Addition]) -> Added:
        project, home = await asyncio.to_thread(find_project, folder), self._resources.home
        named = {(draft.team, draft.agent): draft for _, draft, _ in additions}
        found = {who: await asyncio.to_thread(assignees.checked, home, project, named[who], folder) for who in named}
        for _, draft, _ in additions:
            who = found[draft.team, draft.agent]
            draft.team, draft.agent = who["team"], who["agent"]
            self.require(str(project), draft.waits_for)
        ids, new = self.tickets.add(str(project), additions)
        self._resources.feed.publish("")
        return Added(tickets=await asyncio.to_thread(lambda: self._views(self.tickets.several(ids))), new=new)

    async def _assignment(self, ticket: Ticket, who: Assignee) -> dict[str, str | None]:
        project = Path(ticket.project)
        return await asyncio.to_thread(assignees.checked, self._resources.home, project, who, project)

    def _save(self, ids: Iterable[str], changes: dict[str, object]) -> None:
        tickets = self.tickets.several(map(int, ids))
        self.tickets.save(*(ticket.model_copy(update={"problem": None} | changes) for ticket in tickets))
        self._resources.feed.publish("")

    def note_problem(self, ticket: Ticket, problem: str) -> None:
        self._save([ticket.id], {"problem": problem})

    def _require_free(self, tickets: Standings) -> None:
        for ticket in (ticket for ticket, standing in tickets.items() if standing.is_live):
            if run := self.show(ticket).run:
                raise TicketTakenError(run)

    def _require_no_cycle(self, project: str, ids: Iterable[str], waits_for: list[str]) -> None:
        self.require(project, waits_for)
        waits = {ticket: each.waits_for for ticket, each in self.tickets.standings(project).items()}
        if cycle := cycle_in(waits | dict.fromkeys(ids, waits_for)):
            chain = " waits for ".join(last_of(cycle, CYCLE_SHOWN))
            raise BadInputError(f"None of these tickets could ever start: {chain}. Take one of those waits off.")

    def _change(self, project: str, ids: list[str], changes: dict[str, Any]) -> None:
        """Changes all or none. Nothing is awaited, so what is checked still holds when it is saved."""
        tickets = self.require(project, ids)
        if changes.get("waits_for"):
            self._require_no_cycle(project, ids, changes["waits_for"])
        if (
            changes.get("column") is Column.DOING
        ):  # a live one is shown there, and keeps the column that it goes back to
            self._save(
                [ticket for ticket, each in tickets.items() if not each.is_live], {"column": changes.pop("column")}
            )
        elif "column" in changes:
            self._require_free(tickets)
        self._save(ids, changes)

    async def change(self, ids: list[str], change: TicketChange) -> list[TicketView]:
        first, changes = self.tickets.get(ids[0]), change.model_dump(exclude_none=True, by_alias=False)
        if change.model_fields_set & {"team", "agent"}:
            changes |= await self._assignment(first, change)
        self._change(first.project, ids := [first.id, *ids[1:]], changes)
        return await asyncio.to_thread(lambda: self._views(self.tickets.several(map(int, ids))))

    async def move(self, move: Move) -> list[TicketView]:
        project, neighbour = self.tickets.get(move.tickets[0]).project, move.before or move.after
        self.require(project, [*move.tickets, *filter(None, [neighbour])])
        if column := move.column or (self.show(neighbour).column if neighbour else None):
            self._change(project, move.tickets, {"column": column})
        self.tickets.reorder(project, move)
        self._resources.feed.publish("")
        return await asyncio.to_thread(lambda: self._views(self.tickets.several(map(int, move.tickets))))

    async def delete(self, ids: list[str]) -> list[Deleted]:
        """Deletes all the tickets or none, and never their work."""
        first = self.tickets.get(ids[0])
        self._require_free(chosen := self.require(first.project, [first.id, *ids[1:]]))
        tickets = self.tickets.several(map(int, chosen))
        begun = self.tickets.last_runs(tickets)
        self.tickets.delete(first.project, chosen)
        self._resources.feed.publish("")
        notes = {each.id: await asyncio.to_thread(_where_work_stays, each) for each in tickets if each.id in begun}
        return [Deleted(**dict(ticket), note=notes.get(ticket.id, "")) for ticket in tickets]

    async def _base_after_waiting(self, ticket: Ticket, caller: Caller, *, in_worktree: bool) -> str | None:
        for other in unmet(ticket.waits_for, self._awaited([ticket])):
            raise TicketWaitsError(ticket, other, "which is not done. Wait for it, or start this one anyway.")
        env = await caller.environment(Path(ticket.project))
        return await asyncio.to_thread(base_with_their_work, self._resources, ticket, env, in_worktree=in_worktree)

    async def start(self, ticket: str, start: TicketStart, caller: Caller) -> RunDetail:
        found = self.tickets.get(ticket)
        assigned = await self._assignment(found, start) if start.assignee else {}
        if not (who := found.model_copy(update=assigned).assignee):
            raise BadInputError(f"Ticket {found.id} has no team or agent. Assign it one first.")
        in_worktree = found.worktree or start.worktree or found.watch
        must_wait = found.waits_for and not start.anyway and not self._resources.runs.exists(run_id(caller))
        base = await self._base_after_waiting(found, caller, in_worktree=in_worktree) if must_wait else None
        home, project = self._resources.home, Path(found.project)
        inputs = Inputs(
            team=await asyncio.to_thread(assignees.team_of, home, project, who, f"Ticket {found.id}"),
            folder=found.project,
            task=ticket_task(found),
            source=found.source,
            title=found.title if found.source else "",
            label=found.title,
            on_end=start.on_end or (OnEnd.WATCH if found.watch else None),
            inputs=found.inputs | start.inputs,
            provider=start.provider,
            handoff=start.handoff,
            workspace="worktree" if in_worktree else "auto",
            base=base,
            triggered_by=start.triggered_by,
            ticket=found.id,
            worktree_name=found.worktree_name,
        )

        def admit(plan: Plan) -> None:
            require_pull_request(found, base, plan.team.on_end)
            if self.tickets.get(ticket).column is not found.column:
                raise TeamrunError(f"Ticket {found.id} was moved while its run was being started. Look at it again.")
            if assigned or found.problem:
                self._save([found.id], {**assigned})

        return await self._starter.start(inputs, caller, admit)

    async def start_next(self, project: Path, column: Column, start: TicketStart, caller: Caller) -> RunDetail:
        """Starts the column's first free ticket that waits for none. `team` or `agent` takes one that has none."""
        if self._resources.runs.exists(run := run_id(caller)):  # the request is being sent again
            return self._queries.detail(run)
        board = await asyncio.to_thread(self.tickets.standings, str(project))
        for ticket in filter(None, map(self.tickets.find, ready(set(free_in(column, board)), board))):
            if ticket.column is column and (ticket.assignee or start.assignee):
                own = start.model_copy(update={"team": None, "agent": None}) if ticket.assignee else start
                with suppress(TicketTakenError, TicketWaitsError):
                    return await self.start(ticket.id, own, caller)
            await asyncio.sleep(0)  # thousands may have nobody assigned
        raise NotFoundError(
            f"No ticket in {column} is free, waits for no other and has a team or an agent. Add or assign one."
        )
