"""Races: of all the items one is kept, the first to pass or the judge's choice."""

from teamrun.domain.flags import Flags, spell
from teamrun.domain.run.commands import Attempt
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.flow import calls, transitions
from teamrun.domain.run.items import lifecycle, merging
from teamrun.domain.run.items.status import offer_of
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import Fate, Split
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import Keep

_RIVALS = (Fate.QUEUED, Fate.OPEN, Fate.FAILED)


def _passed(run: Run, split: Split) -> list[str]:
    """In the order in which they did."""
    offers = {name: offer.id for name, item in split.items.items() if (offer := offer_of(run, item))}
    return sorted(offers, key=offers.__getitem__)


def _judging(run: Run, visit: Visit) -> Scope | None:
    return next((scope for scope in run.state.children(visit.scope) if scope.call and not scope.item), None)


def _forget_judge(run: Run, visit: Visit) -> None:
    """Its report goes into the step's own, and its failure is none of the work's."""
    run.state.scopes[visit.scope].results.pop(f"{visit.step.id}/judge", None)


def stop_judging(run: Run, visit: Visit) -> None:
    if scope := _judging(run, visit):
        if (stop := transitions.abandon(run, scope.id)).commands:
            run.do(stop)
        run.state.fold(scope.id)
        _forget_judge(run, visit)
    if visit.stall and visit.stall.reason is Reason.NO_WINNER:
        visit.stall = None


def _drop_idle(run: Run, split: Split) -> None:
    """To change nothing is the quickest way to pass. It wins only as the last attempt left, where none failed."""
    for name in _passed(run, split):
        scope = run.state.scopes[split.items[name].scope or ""]
        work = scope.item.candidate if scope.item else None
        is_chosen = name == split.winner or split.items[name].taken
        if work and work.tree == work.base and not is_chosen and split.with_fate(*_RIVALS) != [name]:
            lifecycle.close(run, scope, Fate.DROPPED, "It changed no file.")


def proceed(run: Run, visit: Visit, split: Split) -> None:
    goes_unjudged = visit.team_step.keep is Keep.FIRST or len(split.with_fate(Fate.QUEUED, Fate.OPEN)) == 1
    if goes_unjudged and any(map(merging.can_mend, visit.team_step.called.nodes)):
        _drop_idle(run, split)
    passed, unclosed = _passed(run, split), split.with_fate(Fate.QUEUED, Fate.OPEN)
    winner = split.items.get(split.winner or "")
    if winner and winner.fate is Fate.KEPT:
        _drop_losers(run, split, unclosed)
        return
    if not unclosed:
        stop_judging(run, visit)
    if visit.team_step.keep is Keep.FIRST:
        if not (winner and (winner.taken or split.winner in passed)):  # one that is sent back races on with the rest
            split.winner = next(iter(passed), None)
    elif passed and len(passed) == len(unclosed) and not (winner or visit.stall or _judging(run, visit)):
        if passed[1:]:
            calls.call_in_place(run, visit, {}, visit.incoming.model_copy(update={"snapshot": None}))
        else:
            split.winner = passed[0]
    if split.winner and split.winner in passed:
        merging.offer(run, visit, split, split.winner)


def _drop_losers(run: Run, split: Split, names: list[str]) -> None:
    for item in (split.items[name] for name in names):
        note = f"The work of {split.winner} was taken."
        if item.scope:
            lifecycle.close(run, run.state.scopes[item.scope], Fate.DROPPED, note)
        else:
            item.fate, item.note = Fate.DROPPED, note


def on_judged(run: Run, visit: Visit, end: Visit) -> None:
    split, (handoff, failures) = run.split(visit), calls.come_back(run, end)
    _forget_judge(run, visit)
    choice = spell(handoff.flags.get(Attempt.FLAG, ""))
    if failures or choice not in _passed(run, split):
        visit.stall = visit.stall or run.stall(Reason.NO_WINNER, transitions.summarize(handoff))
    else:
        split.winner, split.judgement = choice, next((source.report for source in handoff.sources), None)
        run.log("judged", f"The judge picks {choice}", visit.step.id)


def refuse_bad_choice(run: Run, visit: Visit, flags: Flags) -> None:
    names = [attempt.id for attempt in run.attempts(visit)]
    if names and spell(flags.get(Attempt.FLAG, "")) not in names:
        raise RefusedError(f"Set the flag {Attempt.FLAG} to the id of the best attempt: {', '.join(names)}.")
