"""Puts a file's tickets on the board, and accounts for the rest of it."""

import asyncio
from functools import cache
from pathlib import Path

from teamrun.domain.backlog.importing.reading import LeftOut, read_tickets
from teamrun.domain.backlog.tickets import Assignee, Column, Reference
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.model import Model
from teamrun.service.backlog import assignees
from teamrun.service.backlog.board import Added, Board
from teamrun.store.home import Home
from teamrun.store.project import find_project


class ImportOptions(Model):
    """Defaults for the imported tickets that set none."""

    team: Reference | None = None
    agent: Reference | None = None
    column: Column | None = None
    worktree: bool = False


class Imported(Added):
    left_out: list[LeftOut]
    """The file's items that did not become tickets."""
    omitted_fields: list[str]
    """The fields that are in no ticket, being the tracker's bookkeeping."""
    notes: list[str]


async def import_file(board: Board, home: Home, folder: Path, content: bytes, options: ImportOptions) -> Imported:
    if options.team and options.agent:
        raise BadInputError("Name a team or an agent, not both.")
    project = await asyncio.to_thread(find_project, folder)

    @cache
    def knows(kind: str, name: str) -> bool:
        try:
            return bool(assignees.checked(home, project, Assignee(**{kind: name}), folder))
        except (TeamrunError, ValueError):
            return False

    reading = await asyncio.to_thread(read_tickets, content, options.column, knows)
    for _, draft, _ in reading.additions:
        draft.worktree |= options.worktree
        if not draft.assignee:
            draft.team, draft.agent = options.team, options.agent
    added = await board.add(folder, reading.additions)
    earlier = await asyncio.to_thread(board.tickets.known, str(project), reading.no_work)
    stale = [
        f"Ticket {ticket.id} is closed in this file, and still open here. Move it to done, or delete it."
        for ticket in earlier
        if ticket.column is not Column.DONE
    ]
    omitted, notes = list(reading.remarks.omitted), [*reading.remarks.notes, *stale]
    return Imported(**dict(added), left_out=reading.left_out, omitted_fields=omitted, notes=notes)
