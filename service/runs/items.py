"""A run's items with their words, as every surface lists them."""

from typing import Literal

from teamrun.activities.copies import read_list
from teamrun.activities.resources import Resources
from teamrun.domain.merge_queue import MergeQueue
from teamrun.domain.model import Model
from teamrun.domain.run.items.status import ItemStatus, ItemView
from teamrun.domain.run.splits import Fate
from teamrun.domain.run.view import RunView
from teamrun.domain.team import Item

OwnControl = Literal["retry-item", "drop-item", "take-item"]
_OPEN = {ItemStatus.RUNNING, ItemStatus.WAITING, ItemStatus.MERGING}


class InQueue(Model):
    place: int
    """From 1."""
    move: Literal["combine", "verify", "land"] | None
    """What the queue is doing with it. None: it waits for its turn."""


class ItemRecord(ItemView):
    task: str
    after: list[str]
    inputs: dict[str, str]
    provider: str | None
    model: str | None
    controls: list[OwnControl]
    """Those that apply to it now."""
    in_place_of: str | None
    """The winner of its race, whose work goes if this one's is taken."""
    in_queue: InQueue | None
    """While it is in the merge queue."""


def _in_queue(queue: MergeQueue) -> dict[str, InQueue]:
    move = queue.move
    return {
        entry.id: InQueue(place=place, move=move.move if move and entry.id in move.ids else None)
        for place, entry in enumerate(queue.waiting, 1)
    }


def _controls(run: RunView, item: ItemView, winner: str | None) -> list[OwnControl]:
    applies: dict[OwnControl, object] = {
        "retry-item": not winner and item.status not in {ItemStatus.QUEUED, ItemStatus.KEPT},
        "drop-item": not winner and item.status not in {ItemStatus.DROPPED, ItemStatus.KEPT},
        "take-item": item.saved or (item.status in _OPEN and not winner),
    }
    return [name for name, holds in applies.items() if holds and name in run.controls]


def item_records(resources: Resources, run: RunView) -> list[ItemRecord]:
    splits = resources.state(run.id).splits
    words = {step: read_list(resources, run.id, split.items) for step, split in splits.items()}
    winners = {step: split.winner for step, split in splits.items() if split.winner in split.with_fate(Fate.KEPT)}
    queues = {step: _in_queue(split.queue) for step, split in splits.items()}
    return [
        ItemRecord(
            **dict(words.get(item.step, {}).get(item.id, Item())) | dict(item),
            controls=_controls(run, item, winners.get(item.step)),
            in_place_of=winners.get(item.step) if item.status is not ItemStatus.KEPT else None,
            in_queue=queues.get(item.step, {}).get(item.id),
        )
        for item in run.items
    ]
