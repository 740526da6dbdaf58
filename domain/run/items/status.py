"""Where each item stands. That of an open one is derived from its visits."""

from enum import StrEnum
from functools import lru_cache

from teamrun.domain.model import Model
from teamrun.domain.run.context import Run
from teamrun.domain.run.splits import Fate, Listed, Split
from teamrun.domain.run.status import moves, stall_of
from teamrun.domain.run.visit import Phase, Visit

VIEWS_KEPT = 4096


class ItemStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    """For a person."""
    MERGING = "merging"
    """It has passed, and waits for the merge queue or the judge."""
    KEPT = "kept"
    DROPPED = "dropped"
    FAILED = "failed"


class ItemView(Model):
    step: str
    id: str
    status: ItemStatus
    note: str = ""
    """Why it waits, or was not kept."""
    saved: str | None = None
    """The git tree with its work, where that was not taken and can be."""


def offer_of(run: Run, item: Listed) -> Visit | None:
    """The visit in which an item that has passed waits at its end."""
    visit = run.state.visit_in(item.scope) if item.scope else None
    return visit if visit and visit.phase is Phase.OFFERED else None


def status_of(run: Run, item: Listed) -> ItemStatus:
    if not item.scope:
        return ItemStatus(item.fate)
    if offer_of(run, item):
        return ItemStatus.MERGING
    visits = run.state.visits_within(item.scope)
    needs_person = any(visit.question or stall_of(run, visit) for visit in visits)
    return ItemStatus.WAITING if needs_person and not any(moves(run, each) for each in visits) else ItemStatus.RUNNING


def _note(split: Split, name: str, item: Listed) -> str:
    if item.fate is Fate.QUEUED and (awaited := [each for each in item.after if not split.items[each].fate.closed]):
        return f"It comes after {awaited[0]}."
    if item.fate is Fate.OPEN and (holder := split.queue.waits_for(name)):
        return f"It waits for {holder} to resolve a conflict in the same files."
    return item.note


@lru_cache(maxsize=VIEWS_KEPT)
def _view(step: str, name: str, status: ItemStatus, note: str, saved: str | None) -> ItemView:
    """Each record shows every item, and nearly all are as they were."""
    return ItemView(step=step, id=name, status=status, note=note, saved=saved)


def views(run: Run) -> list[ItemView]:
    return [
        _view(
            step,
            name,
            status_of(run, item),
            _note(split, name, item),
            item.saved[1] if item.saved and name != split.winner and item.fate.closed else None,
        )
        for step, split in run.state.splits.items()
        for name, item in split.items.items()
    ]
