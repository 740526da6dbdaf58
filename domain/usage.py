"""What a run has spent, added up from its models' replies. None is unknown, which is never shown as zero."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from teamrun.domain.model import Model


class Usage(Model):
    tokens: int | None = None
    """Input, output and cached tokens, as the model's server counted them."""
    cost_usd: float | None = None
    """The cost of the tokens, as the CLI itself prices them."""
    seconds: float = 0
    """Time at work. Waits for a person, a free slot or a usage limit do not count."""
    partial: bool = False
    """Some of the work is missing from the figures, so they are lower bounds."""


class Charge(Model):
    """One reply of a model."""

    key: str
    at: datetime
    tokens: int
    cost_usd: float | None = None
    prompt: str = ""
    """A key that is the same in both of a CLI's accounts of a reply. Only the priced account is of every reply."""
    partial: bool = False
    """Whether the CLI leaves other replies out."""


class Mark(Model):
    """The moment from which an agent's replies belong to this step."""

    at: datetime
    step: str


class Entry(Model):
    """A line of a run's ledger."""

    agent: str
    fact: Charge | Mark

    @property
    def key(self) -> str:
        return f"{self.agent}/{self.fact.key if isinstance(self.fact, Charge) else self.fact.at.isoformat()}"


class Spending(Model):
    """What a run has spent, without the time, which the run itself keeps."""

    total: Usage = Usage()
    by_step: dict[str, Usage] = {}


def _once_each(charges: list[Charge]) -> list[Charge]:
    """A reply may be told twice: with its price, and in a transcript, which alone survives a kill."""
    priced = [charge for charge in charges if charge.cost_usd is not None]
    told = Counter(charge.prompt for charge in priced if charge.prompt)
    only_transcribed = []
    for charge in charges:
        if charge.cost_usd is None:
            told[charge.prompt] -= 1
            if told[charge.prompt] < 0:
                only_transcribed.append(charge)
    return priced + only_transcribed


def _sum(charges: list[Charge]) -> Usage:
    prices = [charge.cost_usd for charge in charges if charge.cost_usd is not None]
    return Usage(
        tokens=sum(charge.tokens for charge in charges),
        cost_usd=round(sum(prices), 8) if prices else None,
        partial=any(charge.partial or (charge.cost_usd is None and (prices or charge.prompt)) for charge in charges),
    )


def add_up(ledger: Iterable[Entry], step_of: dict[str, str], unmetered: Collection[str]) -> Spending:
    """`step_of` has the step of each agent, for one that was never briefed. `unmetered` steps report nothing."""
    charges: dict[str, list[Charge]] = defaultdict(list)
    marks: dict[str, list[Mark]] = defaultdict(list)
    for entry in sorted(ledger, key=lambda entry: entry.fact.at):
        if isinstance(entry.fact, Charge):
            charges[entry.agent].append(entry.fact)
        else:
            marks[entry.agent].append(entry.fact)
    of_step: dict[str, list[Charge]] = defaultdict(list)
    for agent, own in charges.items():
        for charge in _once_each(own):
            latest = max(0, bisect_right(marks[agent], charge.at, key=lambda mark: mark.at) - 1)
            of_step[marks[agent][latest].step if marks[agent] else step_of.get(agent, agent)].append(charge)
    if not of_step:
        return Spending()
    by_step = {step: _sum(own) for step, own in of_step.items()}
    total = _sum([charge for own in of_step.values() for charge in own])
    for usage in (total, *(by_step[step] for step in unmetered if step in by_step)):
        usage.partial |= bool(unmetered)
    return Spending(total=total, by_step=by_step)
