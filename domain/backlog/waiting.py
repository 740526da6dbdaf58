"""Tickets that wait for one another."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from teamrun.domain.backlog.tickets import Column


class Standing(NamedTuple):
    """All that waiting needs to know of a ticket."""

    column: Column
    is_live: bool
    waits_for: list[str]


Standings = Mapping[str, Standing]
"""Of a project's tickets, by id and in their order."""


def cycle_in(waits: Mapping[str, Iterable[str]]) -> list[str]:
    """Each waits for the next, and the last is the first again. Empty if there is none."""
    try:
        TopologicalSorter(waits).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def free_in(column: Column, board: Standings) -> list[str]:
    """The column's tickets that have no live run."""
    return [ticket for ticket, each in board.items() if each.column is column and not each.is_live]


def unmet(waits_for: Iterable[str], board: Standings) -> list[str]:
    """Those that are not done."""
    return [
        each for each in waits_for if each in board and (board[each].is_live or board[each].column is not Column.DONE)
    ]


def ready(queued: Collection[str], board: Standings) -> list[str]:
    """Those that wait for nothing, in the board's order. A deleted one comes first, to be reported."""
    gone = [ticket for ticket in queued if ticket not in board]
    return gone + [ticket for ticket, each in board.items() if ticket in queued and not unmet(each.waits_for, board)]


def dead_ends(queued: Collection[str], board: Standings) -> dict[str, str]:
    """The queued tickets that wait for one which nobody is working on or reviewing, each with the reason."""
    reasons: dict[str, str] = {}
    waits = {ticket: unmet(board[ticket].waits_for, board) for ticket in queued if ticket in board}
    for ticket in TopologicalSorter(waits).static_order():
        for other in waits.get(ticket, ()):
            column, is_live, _ = board[other]
            if other in reasons:
                reasons[ticket] = f"It waits for ticket {other}, which cannot start."
            elif not (other in queued or is_live or column is Column.REVIEW):
                reasons[ticket] = f"It waits for ticket {other}, which is not done and is not being worked on."
    return reasons
