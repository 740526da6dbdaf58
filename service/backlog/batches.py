"""Works a column through, some tickets at a time. All that it knows is in the database, so it outlives a restart."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.domain.backlog.tickets import Batch, BatchItem, BatchOptions, Column, Ticket
from teamrun.domain.backlog.waiting import dead_ends, free_in, ready, unmet
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError, UnavailableError
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.notices import could_not_start
from teamrun.domain.run.events import Action, Control
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import Outcome, digest
from teamrun.domain.team_parts import OnEnd
from teamrun.service.backlog import assignees
from teamrun.service.backlog.board import Board, TicketStart
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.runs.controls import RunControls
from teamrun.service.runs.sandboxing import require_sandbox
from teamrun.service.runs.start import Caller, TicketTakenError, run_id
from teamrun.service.temporal.reconcile import Reconciler
from teamrun.store import environments
from teamrun.store.history.runs import RunDetail
from teamrun.store.project import find_project

log = logging.getLogger(__name__)

SETTLE_SECONDS = 0.3
"""Changes to runs within this time are handled together."""
RETRY_SECONDS = 10


class BatchView(Batch):
    moving: bool
    """Whether the batch will advance without a person."""
    runs: dict[str, RunDetail]
    """The runs that the batch has started, by id."""
    waiting: dict[str, list[str]]
    """The queued tickets that wait for others, each with those that are not done."""


def _holds_a_place(run: RunDetail) -> bool:
    """Whether the run counts toward `parallel`. One that waits for a person after a reboot does."""
    return run.moving or any(stall.reason is Reason.RESTARTED for stall in run.stalls)


def _environment_name(batch: Batch) -> str:
    return f"batch-{batch.id}"


class Batches:
    def __init__(
        self, resources: Resources, board: Board, controls: RunControls, reconciler: Reconciler, notifier: Notifier
    ) -> None:
        self._resources = resources
        self._board = board
        self._tickets = board.tickets
        self._controls = controls
        self._reconciler = reconciler
        self._notifier = notifier
        self._changing = asyncio.Lock()
        self._begun = asyncio.Event()

    def _live(self, batch: Batch) -> list[tuple[BatchItem, RunDetail]]:
        runs = {run.id: run for run in self._resources.runs.open()}
        return [(item, runs[item.run]) for item in batch.items if item.run in runs]

    def show(self, project: Path) -> BatchView | None:
        if not (batch := self._tickets.batch(str(project))):
            return None
        live, queued = self._live(batch), batch.queued
        board = self._tickets.standings(batch.project) if queued else {}
        waiting = {each: others for each in queued if each in board and (others := unmet(board[each].waits_for, board))}
        has_room = sum(_holds_a_place(run) for _, run in live) < batch.parallel
        to_finish = any(run.ready_to_finish and batch.will_finish(item) for item, run in live)
        awaited = {other for others in waiting.values() for other in others}
        awaits_work = any(run.moving and run.ticket in awaited for run in self._resources.runs.open())
        can_go_on = (len(waiting) < len(queued) and has_room) or awaits_work or bool(dead_ends(queued, board))
        moving = any(run.moving for _, run in live) or can_go_on or to_finish
        started = self._resources.runs.details(item.run for item in batch.items if item.run)
        return BatchView(**dict(batch), moving=moving, runs={run.id: run for run in started}, waiting=waiting)

    def _to_queue(self, project: str, options: BatchOptions) -> list[BatchItem]:
        if not options.tickets:
            return [BatchItem(ticket=ticket) for ticket in free_in(options.column, self._tickets.standings(project))]
        chosen = self._board.require(project, options.tickets).items()
        free = ((ticket, each.column) for ticket, each in chosen if not each.is_live and each.column is not Column.DONE)
        return [BatchItem(ticket=ticket, column=column) for ticket, column in free]

    async def begin(self, folder: Path, options: BatchOptions, caller: Caller) -> BatchView | None:
        """Starts a batch. It takes the place of the project's last batch, whose live runs count as its own."""
        project, home = await asyncio.to_thread(find_project, folder), self._resources.home
        options = options.model_copy(update=await asyncio.to_thread(assignees.checked, home, project, options, folder))
        env = await caller.environment(project)
        await asyncio.to_thread(require_sandbox, home, or_go_without=caller.accept_no_sandbox)
        async with self._changing:
            last = self._tickets.batch(str(project))
            if not last or last.id != digest(caller.id):
                items = [BatchItem(ticket=item.ticket, run=item.run) for item, _ in (self._live(last) if last else [])]
                items += self._to_queue(str(project), options)
                if options.column is Column.DONE or not items:
                    where = "among those tickets" if options.tickets else f"in {options.column}"
                    raise BadInputError(f"There is nothing to work on {where}. See `teamrun tickets`.")
                batch = Batch(**dict(options), id=digest(caller.id), project=str(project), items=items)
                environments.keep(home, _environment_name(batch), env)
                self._save(batch)
                if last:
                    environments.forget(home, _environment_name(last))
        self._begun.set()
        return self.show(project)

    async def stop(self, project: Path) -> BatchView | None:
        """Starts no more. Its runs go on, and are finished and merged if they were to be."""
        async with self._changing:
            if not (batch := self._tickets.batch(str(project))) or batch.over:
                raise NotFoundError("No column is being worked through in this project.")
            batch.items = [item for item in batch.items if not item.queued]
            batch.stopped, batch.over = True, not any(batch.will_finish(item) for item, _ in self._live(batch))
            self._save(batch)
        return self.show(project)

    def _save(self, batch: Batch) -> None:
        self._tickets.save_batch(batch)
        if batch.over:
            environments.forget(self._resources.home, _environment_name(batch))
        self._resources.feed.publish("")

    async def run(self) -> None:
        with self._resources.feed.following() as follower:
            while True:
                follower.take()
                self._begun.clear()
                try:
                    if not (projects := self._tickets.projects_at_work()):
                        await self._begun.wait()
                    for project in projects:
                        await self._advance(project)
                except (TeamrunError, OSError) as error:
                    log.warning("A batch of tickets is held up: %s", error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(follower.woken.wait(), RETRY_SECONDS)
                await asyncio.sleep(SETTLE_SECONDS)

    async def _advance(self, project: str) -> None:
        """Advances the batch by one move. Saving it publishes a change, which brings the next."""
        async with self._changing:
            batch = self._tickets.batch(project)
            if not batch or batch.over or self._reconciler.fault:
                return
            live = self._live(batch)
            unfinished = [(item, run) for item, run in live if batch.will_finish(item)]
            queued = batch.queued
            board = await asyncio.to_thread(self._tickets.standings, project) if queued else {}
            # Finishing comes first, so that the next worktree is cut from what was merged.
            if ended := next(((item, run) for item, run in unfinished if run.ready_to_finish), None):
                await self._finish(batch, *ended)
            elif hopeless := dead_ends(queued, board):
                for ticket, reason in hopeless.items():
                    queued[ticket].problem = reason
            elif (free := ready(queued, board)) and sum(_holds_a_place(run) for _, run in live) < batch.parallel:
                await self._start(batch, queued[free[0]])
            elif queued or unfinished:
                return
            else:
                batch.over = True
            self._save(batch)

    async def _finish(self, batch: Batch, item: BatchItem, run: RunDetail) -> None:
        if run.unfinished_because:
            failure = run.outcome_reason if run.outcome is Outcome.FAILED else ""
            item.problem = f"{run.unfinished_because} {failure}".strip()
            return
        try:
            # The batch does not wait for the merge, so that runs which end together are checked together.
            request, can_end = f"{batch.id} {len(run.path)} {run.outcome}", run.outcome not in {None, Outcome.FAILED}
            finish = Control(id=request, action=Action.FINISH, only_at_end=True, once_ended=can_end, merge=batch.merge)
            await self._controls.request(run.id, finish)
        except UnavailableError:
            raise
        except TeamrunError as error:
            item.problem = str(error)

    async def _start(self, batch: Batch, item: BatchItem) -> None:
        env = environments.load(self._resources.home, _environment_name(batch))
        caller = Caller(id=f"{batch.id} {item.ticket}", env=env)
        try:
            if not self._resources.runs.exists(run_id(caller)):  # else the service died just after starting it
                ticket = self._tickets.get(item.ticket)
                if ticket.column is not (item.column or batch.column):
                    raise TeamrunError(f"It was moved to {ticket.column} meanwhile.")  # noqa: TRY301
                await self._start_ticket(batch, ticket, caller)
            item.run = run_id(caller)
        except UnavailableError:
            raise
        except TeamrunError as error:
            item.problem = str(error)

    def _tell_of_failed_start(self, batch: Batch, ticket: Ticket, problem: str) -> None:
        """Once a batch, as one cause may keep hundreds from starting."""
        title = f"Ticket {ticket.id} could not start"
        notice = could_not_start(title, problem, f"/board/{ticket.id}", datetime.now(UTC))
        self._notifier.tell(f"batch {batch.id}", notice)

    async def _start_ticket(self, batch: Batch, ticket: Ticket, caller: Caller) -> None:
        who = {} if ticket.assignee else {"team": batch.team, "agent": batch.agent}
        on_end = OnEnd.WATCH if batch.watch else None
        start = TicketStart(**who, worktree=True, on_end=on_end, triggered_by=TriggeredBy(kind="board"))
        try:
            await self._board.start(ticket.id, start, caller)
        except TeamrunError as error:
            if not isinstance(error, UnavailableError | TicketTakenError):
                self._board.note_problem(ticket, str(error))
                self._tell_of_failed_start(batch, ticket, str(error))
            raise
