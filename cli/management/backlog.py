"""Tools for the project's tickets."""

from pydantic import Field

from teamrun.cli.backlog.tickets import here, ticket_path
from teamrun.cli.client import Json, shell_environment
from teamrun.cli.management.call import Call
from teamrun.cli.management.runs import refuse_deep_nesting, shown
from teamrun.domain.backlog.tickets import Assignee, Column, Move, TicketChange, TicketDraft
from teamrun.domain.model import Model

_LISTED = ("id", "title", "column", "team", "agent", "worktree", "waitingFor")


class ListTickets(Model):
    column: Column | None = None
    offset: int = Field(default=0, ge=0)


class NamedTicket(Model):
    ticket: str = Field(max_length=100, coerce_numbers_to_str=True)
    """The ticket's id."""


class EditTicket(TicketChange, NamedTicket):
    pass


class StartNext(Assignee):
    """`team` or `agent` takes a ticket that has none."""

    column: Column = Column.TODO
    worktree: bool = False
    """Use a worktree even if the ticket asks for none."""


def _listed(ticket: Json) -> Json:
    return {key: ticket[key] for key in _LISTED} | {"run": ticket["run"] and ticket["run"]["id"]}


def backlog_list(call: Call, wanted: ListTickets) -> Json:
    """The project's tickets in their order, 100 at a time. `run` is the id of a ticket's live run."""
    page = call.client.send("GET", here("/api/tickets/page", column=wanted.column, offset=wanted.offset))
    return {"total": page["total"], "tickets": [_listed(each) for each in page["tickets"]]}


def backlog_create(call: Call, draft: TicketDraft) -> Json:
    """Add a ticket to this project's backlog. It starts nothing."""
    return _listed(call.client.post(here("/api/tickets"), draft.model_dump()))


def backlog_get(call: Call, named: NamedTicket) -> Json:
    """One ticket whole, with its live run: who started that, and why it is stalled if it is."""
    ticket = call.client.get(ticket_path(named.ticket))
    runs = {key: ticket[key] and shown(ticket[key]) for key in ("run", "lastRun")}
    return _listed(ticket) | {key: ticket[key] for key in ("description", "inputs", "source", "waitsFor")} | runs


def backlog_edit(call: Call, edit: EditTicket) -> Json:
    """Change a ticket, or the tickets that it waits for. What is left out stays."""
    change = edit.model_dump(exclude={"ticket"}, exclude_unset=True)
    return _listed(call.client.send("PATCH", ticket_path(edit.ticket), change))


def backlog_move(call: Call, move: Move) -> Json:
    """Change the order in which tickets are started, or their column."""
    return {"tickets": [_listed(each) for each in call.client.send("POST", "/api/tickets/move", move.model_dump())]}


def backlog_start_next(call: Call, wanted: StartNext) -> Json:
    """Start a column's first ticket that is free and waits for none. It returns at once; follow with team_get_run."""
    refuse_deep_nesting(call)
    start = wanted.model_dump(exclude={"column"}) | {
        "triggeredBy": call.caller.model_dump(),
        "env": shell_environment(),
    }
    return shown(call.client.post(here("/api/tickets/next", column=wanted.column), start), "ticket", "warnings")


TOOLS = [backlog_list, backlog_create, backlog_get, backlog_edit, backlog_move, backlog_start_next]
