"""A person retries, drops or takes one item, adds some, or replaces a list that none has started from."""

from dataclasses import dataclass
from typing import Literal

from teamrun.domain.run import checkpoints
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.controls import rewind
from teamrun.domain.run.controls.targets import why_not_back
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import no_progress, transitions
from teamrun.domain.run.items import lifecycle, merging, racing, splitting
from teamrun.domain.run.splits import Fate, Listed, Split
from teamrun.domain.run.visit import ROOT, Exchange, Phase, Visit
from teamrun.domain.team import TeamStep

ItemControl = Literal["retry-item", "drop-item", "take-item", "add-items", "set-items"]
_CHANGED = "A person has changed the list of items since this hand-off."
_DROPPED = "A person dropped it."


@dataclass(frozen=True)
class _Target:
    step: TeamStep
    split: Split
    visit: Visit | None
    """None once the run has gone on from the step."""

    def item(self, address: str) -> tuple[str, Listed]:
        if (name := address.rpartition("/")[2]) not in self.split.items:
            raise RefusedError(f'{self.step.id} has no item "{name}". It has: {listing(list(self.split.items))}.')
        return name, self.split.items[name]

    @property
    def is_won(self) -> bool:
        return self.step.is_race and bool(self.split.with_fate(Fate.KEPT))


def _target(run: Run, address: str, name: str = "") -> _Target:
    step, split = run.graph.nodes.get(address), run.state.splits.get(address)
    if not (isinstance(step, TeamStep) and split):
        known = listing(list(run.state.splits)) or "none so far"
        raise RefusedError(f"Name an item as STEP/ITEM, and a list as STEP. The steps with items are: {known}.")
    visit = next((visit for visit in run.state.visits.values() if visit.step.id == address), None)
    if visit and visit.phase in {Phase.PREPARING, Phase.BLOCKED}:
        raise RefusedError(f"{run.label(step)} is about to start again. Try again when it has.")
    if not visit and "/" in address:
        raise RefusedError(f"The run has gone on from {address}. Send it back to the step that called that team.")
    opened = split.items[name].scope if name in split.items else None
    if reason := why_not_back(run, opened if visit else ROOT):
        raise RefusedError(reason)
    return _Target(step, split, visit)


def _take_up(run: Run, target: _Target, deed: str) -> str:
    """Have the step look at its list again. One that the run has left is entered anew, at no cost in cycles."""
    step, visit = target.step, target.visit
    run.log("control", f"A person {deed}", step.id)
    no_progress.forget(run)
    if visit and visit.phase is Phase.COMPLETED:
        visit.phase, visit.outgoing, visit.stall, visit.resumes = Phase.PREPARING, None, None, True
        visit.incoming.snapshot, visit.released, visit.overruled, visit.target = None, False, False, None
    if visit:
        return ""
    if (stop := transitions.abandon(run, ROOT)).commands:
        run.do(stop)
    run.state.root.sent_back_for.clear()  # a step that was meeting a demand has been cut short
    cycles = run.state.root.cycles
    cycles[step.id] = min(cycles.get(step.id, 1), run.max_cycles(step)) - 1
    run.state.added_cycles += 1  # for the steps that follow it
    if again := transitions.arrive(run, ROOT, step.id, transitions.redirected(target.split.handed, _CHANGED)):
        again.resumes = True
    return f" The run goes back to {run.label(step)}, and on from there."


def _requeue(split: Split, item: Listed) -> None:
    """Those that never started for want of another get their chance again."""
    for each in (item, *(other for other in split.items.values() if other.lacks)):
        each.requeue()


def retry(run: Run, control: Control) -> str:
    target = _target(run, *(address := control.step or "").rpartition("/")[::2])
    name, item = target.item(address)
    if item.fate is Fate.KEPT or target.is_won:
        raise RefusedError(f"The work of {name if item.fate is Fate.KEPT else target.split.winner} is kept already.")
    if item.fate is Fate.QUEUED:
        raise RefusedError(f"Item {address} has not started yet.")
    if item.lacks and target.split.items[item.lacks].fate is not Fate.KEPT:
        raise RefusedError(f"Item {address} comes after {item.lacks}, which was not kept. Retry that one.")
    if item.scope:
        lifecycle.close(run, run.state.scopes[item.scope], Fate.DROPPED, "A person has it start over.")
    _requeue(target.split, item)
    if target.visit:
        racing.stop_judging(run, target.visit)
    if control.text:
        run.log("told", f"A person says why {address} is done again", target.step.id, control.text)
        run.hear(Exchange(answer=f"It is done again, for this reason: {control.text}", to=address))
    return f"Item {address} starts over, from the files as they are now." + _take_up(run, target, f"retries {address}")


def drop(run: Run, control: Control) -> str:
    target = _target(run, *(address := control.step or "").rpartition("/")[::2])
    name, item = target.item(address)
    if item.fate is Fate.KEPT:
        raise RefusedError(f"Item {address} is kept. To undo that, rewind the run to {target.step.id}.")
    if item.fate is Fate.DROPPED or target.is_won:
        raise RefusedError(f"Item {address} is out of the run already.")
    if item.scope:
        lifecycle.close(run, run.state.scopes[item.scope], Fate.DROPPED, _DROPPED)
    _requeue(target.split, item)
    item.fate, item.note = Fate.DROPPED, _DROPPED
    after = [other for other, each in target.split.items.items() if name in each.after and not each.fate.closed]
    also = f" So are those that come after it: {listing(after)}." if after else ""
    return f"Item {address} is dropped.{also} Any work of it stays saved." + _take_up(run, target, f"drops {address}")


def take(run: Run, control: Control) -> str | None:
    target = _target(run, *(address := control.step or "").rpartition("/")[::2])
    (name, item), split = target.item(address), target.split
    scope = run.state.scopes[item.scope] if item.scope else None
    if not (scope.workspace if scope else item.saved) or (item.fate is Fate.KEPT and name == split.winner):
        raise RefusedError(f"Item {address} has no work that is yet to be taken.")
    if target.is_won:
        _take_instead(run, control, target, name)
        return None
    if target.step.is_race:
        if not split.queue.withdraw(split.winner or ""):
            raise RefusedError(f"The work of {split.winner} is being merged. Try again in a moment.")
        split.winner = name
    if target.visit:
        racing.stop_judging(run, target.visit)
    if scope:
        merging.take_back(run, scope.id)
        lifecycle.skip_to_end(run, scope)
    else:
        _requeue(split, item)
    item.taken = True
    return f"The work of {address} goes to the merge queue as it is." + _take_up(run, target, f"takes {address}")


def _take_instead(run: Run, control: Control, target: _Target, name: str) -> None:
    """A rewind takes the winner's work out again, with all that was built on it."""
    checkpoint, split = control.checkpoint, target.split.model_copy(deep=True)
    if split.with_fate(Fate.OPEN) or (target.visit and target.visit.phase is Phase.CALLING):
        raise RefusedError(f"The work of {split.winner} has just been taken. Try again in a moment.")
    if not (checkpoint and checkpoint.arrival.step.id == target.step.id):
        raise RefusedError(f"There is no checkpoint before {target.step.id}, so its winner cannot be taken out again.")
    checkpoints.scope_to_rewind(run, checkpoint)  # which refuses before anything has changed
    for loser in (split.items[each] for each in split.with_fate(Fate.KEPT)):
        loser.fate, loser.note = Fate.DROPPED, f"A person took the work of {name} instead."
    split.items[name].requeue()
    if len(checkpoint.visits) == 1 and split.first_landing:  # the attempts themselves are not undone
        checkpoint.counter = max(checkpoint.counter, split.first_landing - 1)
    split.items[name].taken, split.winner, split.judgement, split.flags = True, name, None, []
    split.first_landing, checkpoint.arrival.resumes = None, True
    checkpoint.scopes[checkpoint.arrival.scope].splits[target.step.id] = split
    run.log("control", f"A person takes the work of {name} instead", target.step.id)
    purpose = f"The work of {target.step.id}/{name} goes to the merge queue, in place of {target.split.winner}'s."
    rewind.go_to(run, checkpoint, control.id, purpose)


def _given(control: Control) -> dict[str, Listed]:
    if control.items is None:
        raise RefusedError("Give the items with `teamrun items`, which stores their tasks.")
    return {name: item.model_copy(deep=True) for name, item in control.items.items()}


def add(run: Run, control: Control) -> str:
    target, items = _target(run, control.step or ""), _given(control)
    known = target.split.items
    if not target.split.is_listed or target.is_won:
        raise RefusedError(f"{target.step.id} {'has its winner' if target.is_won else 'has no list yet'}.")
    if known.keys() & items.keys() or {each for item in items.values() for each in item.after} - {*known, *items}:
        raise RefusedError("The list has changed meanwhile. Look at it, and try again.")
    known |= items
    if target.visit:
        racing.stop_judging(run, target.visit)
    return f"Added {listing(list(items))}." + _take_up(run, target, f"adds {listing(list(items))}")


def _is_untouched(split: Split, visit: Visit | None) -> bool:
    return bool(visit and visit.phase is Phase.CALLING and visit.stall and not split.is_reviewed) and all(
        item.fate in {Fate.QUEUED, Fate.DROPPED} and not item.saved for item in split.items.values()
    )


def replace(run: Run, control: Control) -> str:
    target, items = _target(run, control.step or ""), _given(control)
    if not (target.visit and _is_untouched(target.split, target.visit)):
        raise RefusedError("A list can be replaced only while it waits to be reviewed. Add or drop items instead.")
    target.split.items, target.split.is_listed, target.visit.stall = items, True, None
    run.log("control", "A person edits the list", target.step.id)
    return f"{splitting.announce(run, target.visit, target.split)}."


def applicable(run: Run) -> dict[ItemControl, bool]:
    """Whether each would be taken for some item or list."""
    visits = {visit.step.id: visit for visit in run.state.visits.values()}
    splits = {step: split for step, split in run.state.splits.items() if step in visits or "/" not in step}
    steps = ((split, run.graph.nodes.get(step)) for step, split in splits.items())
    going = [split for split, step in steps if isinstance(step, TeamStep) and not _Target(step, split, None).is_won]
    return {
        "retry-item": any(split.with_fate(Fate.OPEN, Fate.DROPPED, Fate.FAILED) for split in going),
        "drop-item": any(split.with_fate(Fate.QUEUED, Fate.OPEN, Fate.FAILED) for split in going),
        "take-item": any(
            item.scope or (item.saved and name != split.winner)
            for split in splits.values()
            for name, item in split.items.items()
        ),
        "add-items": any(split.is_listed for split in going),
        "set-items": any(_is_untouched(split, visits.get(step)) for step, split in splits.items()),
    }
