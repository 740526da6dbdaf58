"""The few numbers that are kept of a run which has ended, so that statistics never open the run itself."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum

from teamrun.domain.addresses import general
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequestState
from teamrun.domain.run.items.status import ItemStatus
from teamrun.domain.run.state import Outcome, State, Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import StepStatus, Visit
from teamrun.domain.team import AgentStep, CommandStep
from teamrun.domain.usage import Entry, Usage, by_agent_and_step

_GOOD_ENDS = {Outcome.PASSED, Outcome.UNCHECKED}


class Fate(StrEnum):
    OPEN = "open"
    LANDED = "landed"
    """It was merged, or it finished in the project's own folder."""
    OFFERED = "offered"
    """As a pull request."""
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNMERGED = "unmerged"
    """It finished, and its work waits on its branch."""
    UNLANDED = "unlanded"
    """It finished with no work, or its branch was deleted, or its pull request was closed."""


class Tally(Model):
    first_time: bool
    """It passed with nothing sent back."""
    cycles: int
    seconds: float
    tokens: int | None
    cost_usd: float | None
    partial: bool


class StepTally(Tally):
    """All entries into one step. Each item has steps of its own."""

    address: str
    step: str
    """With `*` for the item."""
    role: str
    provider: str
    """Empty for a command step."""
    model: str
    """The one that answered most. Empty if the CLI names none."""


class RunTally(Tally):
    run: str
    project: str
    team: str
    at: datetime
    """When it closed, or came to its end."""
    outcome: Outcome | None
    fate: Fate
    steps: list[StepTally]


def is_merged_on_github(run: RunView) -> bool:
    return bool(run.pull_request and run.pull_request.state is PullRequestState.MERGED)


def fate_of(run: RunView) -> Fate:
    if not run.status.closed:
        return Fate.OPEN
    if (run.landing and run.landing.merged_into) or is_merged_on_github(run):
        return Fate.LANDED
    if run.outcome is Outcome.FAILED:
        return Fate.FAILED
    if run.status is Status.CANCELLED:
        return Fate.CANCELLED
    if run.pull_request:
        return Fate.OFFERED if run.pull_request.state is PullRequestState.OPEN else Fate.UNLANDED
    return Fate.UNMERGED if run.awaits_merge else Fate.UNLANDED if run.branch else Fate.LANDED


def _went_well(visit: Visit) -> bool:
    own = (source for source in (visit.outgoing.sources if visit.outgoing else ()) if source.visit == visit.id)
    return any(source.status is StepStatus.COMPLETED and not (source.check and source.check.is_red) for source in own)


def _stood(run: RunView, address: str) -> bool:
    """Whether the work that the step was part of came to a good end: its item's, or else the run's."""
    item = next((item for item in run.items if address.startswith(f"{item.step}/{item.id}/")), None)
    if item and item.status is not ItemStatus.DROPPED:  # a race's loser is dropped, and so is a cancelled run's item
        return item.status is ItemStatus.KEPT
    return run.outcome in _GOOD_ENDS


def _step_tally(run: RunView, step: str, visits: list[Visit], spent: list[Usage], seconds: float) -> StepTally:
    node, prices = visits[-1].step, [each.cost_usd for each in spent if each.cost_usd is not None]
    by_tokens = sorted(spent, key=lambda each: each.tokens or 0, reverse=True)
    is_command = isinstance(node, CommandStep)
    return StepTally(
        address=node.id,
        step=step,
        role=node.title,
        provider=(node.provider or "") if isinstance(node, AgentStep) else "",
        model=next((model for each in by_tokens for model in each.models), ""),
        first_time=len(visits) == 1 and _went_well(visits[0]) and _stood(run, node.id),
        cycles=len(visits),
        seconds=seconds,
        tokens=sum(each.tokens or 0 for each in spent) if spent or is_command else None,
        cost_usd=sum(prices) if prices or is_command else None,
        partial=any(each.partial for each in spent) or 0 < len(prices) < len(spent),
    )


def _step_tallies(run: RunView, state: State, visits: Sequence[Visit], ledger: Iterable[Entry]) -> list[StepTally]:
    """Time is kept for all copies of a step together, so they share it by their cycles."""
    entered: dict[str, list[Visit]] = defaultdict(list)
    for visit in visits:
        if visit.cycle and isinstance(visit.step, AgentStep | CommandStep):
            entered[visit.step.id].append(visit)
    step_at = {address: general(state.team, address) for address in entered}
    cycles = Counter(step_at[address] for address, own in entered.items() for _ in own)
    spent = by_agent_and_step(ledger, {v.agent: step_at[at] for at, own in entered.items() for v in own if v.agent})
    tallies = []
    for address, own in entered.items():
        step = step_at[address]
        keys = dict.fromkeys((visit.agent or "", step) for visit in own)
        seconds = state.stopwatch.by_step.get(step, 0) * len(own) / cycles[step]
        tallies.append(_step_tally(run, step, own, [spent[key] for key in keys if key in spent], seconds))
    return tallies


def tally(run: RunView, state: State, visits: Sequence[Visit], ledger: Iterable[Entry], at: datetime) -> RunTally:
    """`run` has its records: what it spent, and where its work went."""
    steps = _step_tallies(run, state, visits, ledger)
    cycles = max((step.cycles for step in steps), default=0)
    return RunTally(
        run=run.id,
        project=run.project,
        team=run.team,
        at=at,
        outcome=run.outcome,
        fate=fate_of(run),
        first_time=run.outcome is Outcome.PASSED and cycles <= 1,
        cycles=cycles,
        steps=steps,
        **run.usage.model_dump(by_alias=False, exclude={"models"}),
    )
