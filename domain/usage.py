"""What a run has spent, added up from its models' replies. None is unknown, which is never shown as zero."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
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
    models: list[str] = []
    """Those that really answered, by the CLI's account. The one with the most tokens is first."""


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
    model: str | None = None
    """Only in the account that has it from the reply itself."""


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


def _sum(charges: list[Charge], told: Iterable[Charge]) -> Usage:
    """`charges` has each reply once, and `told` each account of them."""
    prices = [charge.cost_usd for charge in charges if charge.cost_usd is not None]
    by_model: Counter[str | None] = Counter()
    for charge in told:
        by_model[charge.model] += charge.tokens
    return Usage(
        tokens=sum(charge.tokens for charge in charges),
        cost_usd=round(sum(prices), 8) if prices else None,
        partial=any(charge.partial or (charge.cost_usd is None and (prices or charge.prompt)) for charge in charges),
        models=[model for model, _ in by_model.most_common() if model],
    )


def spent_since(charges: Iterable[Charge], moment: datetime | None) -> Usage:
    """Of one agent."""
    told = [charge for charge in charges if not moment or charge.at >= moment]
    return _sum(_once_each(told), told) if told else Usage()


@dataclass
class _Share:
    """Replies that are added up together."""

    charges: list[Charge] = field(default_factory=list)
    told: list[Charge] = field(default_factory=list)


def _sum_of(shares: Collection[_Share]) -> Usage:
    return _sum([each for share in shares for each in share.charges], (each for share in shares for each in share.told))


def _shares(ledger: Iterable[Entry], step_of: Mapping[str, str]) -> dict[tuple[str, str], _Share]:
    """By agent and step."""
    charges: dict[str, list[Charge]] = defaultdict(list)
    marks: dict[str, list[Mark]] = defaultdict(list)
    for entry in sorted(ledger, key=lambda entry: entry.fact.at):
        if isinstance(entry.fact, Charge):
            charges[entry.agent].append(entry.fact)
        else:
            marks[entry.agent].append(entry.fact)
    shares: dict[tuple[str, str], _Share] = defaultdict(_Share)

    def share_of(agent: str, charge: Charge) -> _Share:
        latest = max(0, bisect_right(marks[agent], charge.at, key=lambda mark: mark.at) - 1)
        return shares[agent, marks[agent][latest].step if marks[agent] else step_of.get(agent, agent)]

    for agent, own in charges.items():
        for charge in _once_each(own):
            share_of(agent, charge).charges.append(charge)
        for charge in own:
            share_of(agent, charge).told.append(charge)
    return {key: share for key, share in shares.items() if share.charges}


def by_agent_and_step(ledger: Iterable[Entry], step_of: Mapping[str, str]) -> dict[tuple[str, str], Usage]:
    return {key: _sum_of([share]) for key, share in _shares(ledger, step_of).items()}


def add_up(ledger: Iterable[Entry], step_of: Mapping[str, str], unmetered: Collection[str]) -> Spending:
    """`step_of` has the step of each agent, for one that was never briefed. `unmetered` steps report nothing."""
    if not (shares := _shares(ledger, step_of)):
        return Spending()
    of_step: dict[str, list[_Share]] = defaultdict(list)
    for (_, step), share in shares.items():
        of_step[step].append(share)
    by_step, total = {step: _sum_of(own) for step, own in of_step.items()}, _sum_of(shares.values())
    for usage in (total, *(by_step[step] for step in unmetered if step in by_step)):
        usage.partial |= bool(unmetered)
    return Spending(total=total, by_step=by_step)
