"""A team step at work: its list, which items start, and when it is over. Each rule is drawn from the state alone."""

from teamrun.domain.merge_queue import MergeQueue
from teamrun.domain.run.commands import SumUp
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import calls, copies
from teamrun.domain.run.items import lifecycle, merging, racing, summing_up
from teamrun.domain.run.items.status import ItemStatus, offer_of, status_of
from teamrun.domain.run.results import CallOpened
from teamrun.domain.run.splits import Fate, Split
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.status import is_closing_items
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import Keep, StartNode
from teamrun.domain.worst_case import most_steps_of_items

MAX_OPEN = 48
"""Items of a run that have a worktree, those that wait for a person or a merge included. It bounds the state."""
_FAILURES = {
    Reason.STEP_FAILED: "failed",
    Reason.COMMAND_FAILED: "failed",
    Reason.TEAM_FAILED: "failed",
    Reason.CHECK_FAILED: "failed its check",
    Reason.CHECK_CUT_OFF: "had its check cut off",
    Reason.MAX_CYCLES: "used all its cycles",
    Reason.NO_PROGRESS: "made no progress",
    Reason.NO_ROUTE: "found no connection to take",
}
"""The stalls that are the item's own fault. The others, such as a login or the machine, would befall any item."""


def begin(run: Run, visit: Visit) -> None:
    step, splits = visit.team_step, run.state.scopes[visit.scope].splits
    visit.phase = Phase.CALLING
    if step.splits:
        earlier = run.state.inherited(visit.scope, lambda scope: scope.splits).get(step.id) if visit.resumes else None
        handed = copies.handed_across(visit.incoming)
        split = splits[step.id] = earlier.model_copy(deep=True) if earlier else Split(id=visit.id, handed=handed)
        split.files, split.queue = visit.checkpoint, MergeQueue(answer=split.queue.answer)
        split.combined = split.whole = split.report = None
    run.remember(visit)
    run.log("entered", f"{run.label(step)} starts (cycle {visit.cycle} of {run.max_cycles(step)})", step.id)


def on_opened(run: Run, visit: Visit, result: CallOpened) -> None:
    if visit.team_step.splits:
        split = run.split(visit)
        split.items, split.is_listed = result.items, True
        announce(run, visit, split)
    else:
        calls.call_in_place(run, visit, result.inputs, visit.incoming)


def announce(run: Run, visit: Visit, split: Split) -> str:
    count = len(split.with_fate(Fate.QUEUED))
    most = most_steps_of_items(visit.team_step, count)
    text = (
        f"{run.label(visit.step)} has {count} item{'s' * (count != 1)} to start, which take at most {most} agent steps"
    )
    run.log("split", text, visit.step.id)
    return text


def proceed(run: Run, visit: Visit) -> None:
    """It goes on beside the command that the visit awaits, and beside a stall of the merge queue."""
    step, free = visit.team_step, not (visit.command or visit.stall)
    if not (step.splits and run.split(visit).is_listed):
        if free and not any(scope.call for scope in run.state.children(visit.scope)):
            calls.ask_for_call(run, visit)
        return
    split = run.split(visit)
    if step.review and split.items and not split.is_reviewed:
        visit.stall = visit.stall or run.stall(Reason.REVIEW_ITEMS, f"It has {len(split.items)} items.")
        return
    if lifecycle.goes_on_without_failures(step):
        _fail_stalled(run, split)
    if step.is_race:
        racing.proceed(run, visit, split)
    else:
        for name in split.with_fate(Fate.OPEN):
            if offer_of(run, split.items[name]):
                merging.offer(run, visit, split, name)
    _drop_stranded(run, visit, split)
    _start_next(run, visit, split)
    merging.drive(run, visit, split)
    _end(run, visit, split)


def _fail_stalled(run: Run, split: Split) -> None:
    for scope in [run.state.scopes[item.scope] for item in split.items.values() if item.scope]:
        own = (visit for visit in run.state.visits_within(scope.id) if run.state.item_around(visit.scope) is scope)
        for visit in own:
            if visit.stall and (what := _FAILURES.get(visit.stall.reason)) and not run.is_changing_files(scope.id):
                lifecycle.close(run, scope, Fate.FAILED, f"{visit.step.title} {what}. {visit.stall.detail}")
                break


def _drop_stranded(run: Run, visit: Visit, split: Split) -> None:
    """An item shares the fate of one that it comes after, if that was not kept."""
    stranded = True
    while stranded:
        stranded, lost = False, set(split.with_fate(Fate.DROPPED, Fate.FAILED))
        for name in split.with_fate(Fate.QUEUED) if lost else ():
            item = split.items[name]
            if not item.taken and (lacks := next((each for each in item.after if each in lost), None)):
                item.fate, item.lacks, stranded = split.items[lacks].fate, lacks, True
                item.note = f"It comes after {lacks}, which was not kept."
                lost.add(name)
                run.log(f"item-{item.fate}", f"Item {visit.step.id}/{name} does not start", visit.step.id, item.note)


def _start_next(run: Run, visit: Visit, split: Split) -> None:
    state, step, opened = run.state, visit.team_step, split.with_fate(Fate.OPEN)
    if state.over_budget or not (queued := split.with_fate(Fate.QUEUED)):
        return
    room = step.parallel - sum(status_of(run, split.items[name]) is ItemStatus.RUNNING for name in opened)
    if step.keep is not Keep.BEST:  # a judge waits for all, and an item's own items must not wait for its end
        room = min(room, max(MAX_OPEN - sum(bool(scope.item) for scope in state.scopes.values()), int(not opened)))
    if step.is_race and split.winner:
        queued, room = [name for name in queued if name == split.winner], 1
    for name in queued:
        if room <= 0:
            return
        if split.items[name].taken or all(split.items[each].fate is Fate.KEPT for each in split.items[name].after):
            lifecycle.start(run, visit, split, name)
            room -= 1


def _end(run: Run, visit: Visit, split: Split) -> None:
    if split.with_fate(Fate.QUEUED, Fate.OPEN):
        split.report = None
    elif not (visit.command or visit.stall or is_closing_items(run, visit)) and merging.check_whole(run, visit, split):
        if split.report:
            summing_up.complete(run, visit, split)
        else:
            summary = summing_up.summary(visit, split)
            run.await_command(
                visit,
                SumUp(
                    step=visit.step.id,
                    checkout=split.checkout,
                    summary=summary,
                    items=split.items,
                    judgement=split.judgement,
                ),
            )


def enter_edge(run: Run, visit: Visit) -> None:
    """A visit to the start or an end of a called team."""
    scope, caller = run.state.scopes[visit.scope], run.caller(visit.scope)
    if isinstance(visit.step, StartNode):
        lifecycle.cut(run, visit)
    elif scope.item:
        (merging.bring_in if merging.is_sent_back(scope) else lifecycle.reach_end)(run, visit)
    elif caller.team_step.splits:
        racing.on_judged(run, caller, visit)
    else:
        calls.on_end(run, caller, visit)
