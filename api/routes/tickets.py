"""Routes about tickets."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from teamrun.api.dependencies import Count, InFolder, OfProject, TheService
from teamrun.api.middleware.guard import visitor_of
from teamrun.domain.backlog.tickets import Addition, BatchOptions, Column, Move, TicketChange, TicketDraft, TicketIds
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.model import Model
from teamrun.service.backlog.batches import BatchView
from teamrun.service.backlog.board import TICKETS_PER_PAGE, Deleted, TicketStart, TicketView
from teamrun.service.backlog.importing import Imported, ImportOptions, import_file
from teamrun.service.runs.start import Caller
from teamrun.store.history.runs import RunDetail

router = APIRouter(prefix="/api/tickets", tags=["tickets"])
_ANY_FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}


class NewTicket(TicketDraft):
    id: str = Field(default_factory=lambda: Caller().id, min_length=1, max_length=200)
    """The request's id: sending it again adds nothing."""


class Chosen(Model):
    tickets: TicketIds = Field(min_length=1)
    """Of one project."""


class ChangeTickets(Chosen):
    change: TicketChange


class TicketPage(Model):
    total: int
    tickets: list[TicketView]


class StartTicket(TicketStart, Caller):
    pass


class StartBatch(BatchOptions, Caller):
    pass


@router.get("", response_model=list[TicketView])
async def list_tickets(service: TheService, project: OfProject, column: Column | None = None) -> Response:
    """The project's tickets, in their order."""
    tickets = [each.model_dump_json() async for page in service.board.pages(project, column) for each in page]
    return Response(f"[{','.join(tickets)}]", media_type="application/json")


@router.get("/page")
async def page_of_tickets(
    service: TheService, project: OfProject, column: Column | None = None, offset: Count = 0
) -> TicketPage:
    """The project's tickets, in their order, 100 at a time."""
    board = service.board
    tickets = [each async for page in board.pages(project, column, offset, TICKETS_PER_PAGE) for each in page]
    return TicketPage(total=board.tickets.count(str(project), column), tickets=tickets)


@router.post("")
async def add_ticket(service: TheService, folder: InFolder, ticket: NewTicket) -> TicketView:
    draft = TicketDraft(**ticket.model_dump(exclude={"id"}))
    return (await service.board.add(folder, [Addition(ticket.id, draft)])).tickets[0]


@router.post("/import", openapi_extra=_ANY_FILE)
async def import_tickets(
    service: TheService, folder: InFolder, options: Annotated[ImportOptions, Depends()], request: Request
) -> Imported:
    """The body is the JSON or CSV file as it is. Tickets that were imported before are left alone."""
    return await import_file(service.board, service.resources.home, folder, await request.body(), options)


@router.patch("")
async def change_tickets(service: TheService, chosen: ChangeTickets) -> list[TicketView]:
    """Makes one change to several tickets: to all of them, or to none."""
    return await service.board.change(chosen.tickets, chosen.change)


@router.post("/move")
async def move_tickets(service: TheService, move: Move) -> list[TicketView]:
    """Puts tickets at a place in the order in which they are listed and started."""
    return await service.board.move(move)


@router.post("/delete")
async def delete_tickets(service: TheService, chosen: Chosen) -> list[Deleted]:
    return await service.board.delete(chosen.tickets)


@router.get("/batch")
def show_batch(service: TheService, project: OfProject) -> BatchView | None:
    """The column that is being worked through, or that last was."""
    return service.batches.show(project)


@router.post("/batch")
async def start_batch(service: TheService, folder: InFolder, start: StartBatch) -> BatchView | None:
    """Works through the tickets now in a column, each in a worktree."""
    options = BatchOptions(**start.model_dump(include=set(BatchOptions.model_fields)))
    return await service.batches.begin(folder, options, start)


@router.delete("/batch")
async def stop_batch(service: TheService, project: OfProject) -> BatchView | None:
    """Starts no more of the batch's tickets. Its runs go on, and are finished if they were to be."""
    return await service.batches.stop(project)


@router.post("/next")
async def start_next(
    service: TheService, project: OfProject, start: StartTicket, column: Column = Column.TODO
) -> RunDetail:
    """The column's first ticket that has no live run and waits for none. `team` or `agent` takes one that has none."""
    return await service.board.start_next(project, column, start, start)


@router.get("/{ticket}")
async def show_ticket(service: TheService, ticket: str) -> TicketView:
    return service.board.show(ticket)


@router.patch("/{ticket}")
async def change_ticket(service: TheService, ticket: str, change: TicketChange) -> TicketView:
    return (await service.board.change([ticket], change))[0]


@router.delete("/{ticket}")
async def delete_ticket(service: TheService, ticket: str) -> Deleted:
    return (await service.board.delete([ticket]))[0]


@router.get("/{ticket}/runs")
def runs_of_ticket(service: TheService, ticket: str) -> list[RunDetail]:
    """The latest first."""
    return service.board.runs(ticket)


@router.post("/{ticket}/start")
async def start_ticket(
    service: TheService, ticket: str, request: Request, start: StartTicket | None = None
) -> RunDetail:
    start = start or StartTicket()
    if visitor := visitor_of(request):
        start.triggered_by = TriggeredBy(kind="phone" if visitor.device.kind == "phone" else "board")
    return await service.board.start(ticket, start, start)
