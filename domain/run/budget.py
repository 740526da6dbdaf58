"""Counting a run's time, and stopping its agents when it has spent its budget."""

from datetime import datetime, timedelta

from teamrun.domain.addresses import general
from teamrun.domain.amounts import budget_words, dollars, duration
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import RaiseBudget, Slept
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.status import at_work
from teamrun.domain.run.stopwatch import SHORTEST_SLEEP_SECONDS, Stretch
from teamrun.domain.run.visit import Phase
from teamrun.domain.team_parts import Budget
from teamrun.domain.usage import Usage


def overspent(budget: Budget | None, spent: Usage) -> list[str]:
    """A line for each part of the budget that is used up."""
    lines = []
    if budget and budget.tokens and spent.tokens and spent.tokens >= budget.tokens:
        lines.append(f"It has used {spent.tokens:,} tokens of {budget.tokens:,}.")
    if budget and budget.cost_usd and spent.cost_usd and spent.cost_usd >= budget.cost_usd:
        lines.append(f"It has cost {dollars(spent.cost_usd)} of {dollars(budget.cost_usd)}.")
    if budget and budget.time and spent.seconds >= budget.time:
        lines.append(f"It has worked for {duration(spent.seconds)} of {duration(budget.time)}.")
    return lines


def _spent(run: Run) -> Usage:
    return run.state.spent.model_copy(update={"seconds": run.state.stopwatch.seconds})


def count_time(run: Run, *, lost: bool) -> None:
    watch = run.state.stopwatch
    if watch.read_at and not lost and watch.at_work:
        elapsed = max(0, (run.now - watch.read_at).total_seconds())
        watch.add(elapsed, watch.at_work)
        if elapsed >= SHORTEST_SLEEP_SECONDS:
            watch.quiet = Stretch(until=run.now, seconds=elapsed, steps=watch.at_work)
    watch.read_at = run.now


def on_slept(run: Run, event: Slept) -> None:
    """A run that the machine's sleep has blocked on its time budget now goes on by itself."""
    watch = run.state.stopwatch
    if (quiet := watch.quiet) and quiet.until > event.since:
        watch.add(-min(event.seconds, quiet.seconds), quiet.steps)
        watch.quiet = None


def note_work(run: Run) -> None:
    visits = run.state.visits.values()
    run.state.stopwatch.at_work = [general(run.state.team, visit.step.id) for visit in visits if at_work(run, visit)]


def next_end(run: Run) -> datetime | None:
    budget, watch = run.state.budget, run.state.stopwatch
    if budget and budget.time and watch.at_work and watch.seconds < budget.time:
        return run.now + timedelta(seconds=budget.time - watch.seconds, milliseconds=1)
    return None


def enforce(run: Run) -> None:
    """Only agents spend, so checks, questions and the way to an end stay open."""
    state = run.state
    lines = overspent(state.budget, _spent(run)) if state.budget and run.in_phase(Phase.WORKING) else []
    if not lines:
        state.over_budget = None
        return
    state.over_budget = state.over_budget or run.stall(Reason.BUDGET)
    state.over_budget.detail = " ".join(lines)
    # Closing, unlike an interrupt, also ends subagents. Each turn is carried on in its conversation afterwards.
    if state.spending:
        run.do(delivery.close(run, run.state.agents.values()))


def raise_budget(run: Run, event: RaiseBudget) -> str:
    state = run.state
    changes = event.budget.model_dump(by_alias=False, exclude_none=True)
    if not changes:
        raise RefusedError("Give the new total of tokens, cost or time, such as --tokens 2000000.")
    budget = (state.budget or Budget()).model_copy(update=changes)
    if state.over_budget and (lines := overspent(budget, _spent(run))):
        raise RefusedError(f"That leaves the run over its budget. {' '.join(lines)} Give a higher total.")
    state.raised_budget = (state.raised_budget or Budget()).model_copy(update=changes)
    text = f"The budget is now {budget_words(budget.tokens, budget.cost_usd, budget.time)}."
    run.log("control", text)
    return text
