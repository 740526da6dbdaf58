"""Teams, steps and models, compared over many runs. A mean is of the runs that reported the figure."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from datetime import date
from typing import Any, TypeVar

from teamrun.domain.model import Model
from teamrun.domain.usage import Usage

Key = TypeVar("Key")


@dataclass(frozen=True)
class Sums:
    """Of some tallies."""

    runs: int = 0
    first_time: int = 0
    cycles: int = 0
    seconds: float = 0
    tokens: int = 0
    metered: int = 0
    """How many reported their tokens."""
    cost_usd: float = 0
    priced: int = 0
    """How many reported their cost."""
    partial: int = 0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def total(self) -> Usage:
        return self._usage(1, 1, 1)

    @property
    def mean(self) -> Usage:
        return self._usage(self.metered, self.priced, self.runs)

    def _usage(self, per_tokens: int, per_cost: int, per_time: int) -> Usage:
        return Usage(
            tokens=round(self.tokens / per_tokens) if self.metered else None,
            cost_usd=round(self.cost_usd / per_cost, 6) if self.priced else None,
            seconds=round(self.seconds / max(per_time, 1), 1),
            partial=bool(self.partial) or any(0 < known < self.runs for known in (self.metered, self.priced)),
        )

    @classmethod
    def of(cls, usage: Usage) -> "Sums":
        """Of one run that has no tally yet."""
        tokens, cost = usage.tokens, usage.cost_usd
        return cls(1, 0, 0, usage.seconds, tokens or 0, tokens is not None, cost or 0, cost is not None, usage.partial)

    def figures(self) -> dict[str, Any]:
        runs = max(self.runs, 1)
        shares = {"first_time": round(self.first_time / runs, 4), "cycles": round(self.cycles / runs, 2)}
        return {"runs": self.runs, **shares, "mean": self.mean, "total": self.total}


class Figures(Model):
    runs: int
    """Of a step or a model: how often it had a step to do. Each item counts."""
    first_time: float
    """The share, from 0 to 1, that passed with nothing sent back."""
    cycles: float
    """The mean. A run's cycles are those of the step that it entered most often."""
    mean: Usage
    """Of those that reported each figure. It is partial if some did not."""
    total: Usage


class Outcomes(Model):
    passed: int = 0
    unchecked: int = 0
    failed: int = 0
    cancelled: int = 0
    """Before they had an outcome."""


class TeamStats(Figures):
    team: str
    outcomes: Outcomes


class StepStats(Figures):
    team: str
    step: str
    role: str


class ModelStats(Figures):
    provider: str
    model: str | None
    """None if the CLI named none."""


class Day(Model):
    day: date
    outcomes: Outcomes
    cost_usd: float | None


class Stats(Model):
    overall: Figures
    teams: list[TeamStats]
    steps: list[StepStats]
    models: list[ModelStats]
    days: list[Day]
    """Those on which a run ended, by this machine's time zone."""


@dataclass(frozen=True)
class StepSums:
    team: str
    step: str
    provider: str
    model: str
    role: str
    sums: Sums


def _regrouped(groups: Iterable[StepSums], key: Callable[[StepSums], Key]) -> dict[Key, Sums]:
    sums: dict[Key, Sums] = defaultdict(Sums)
    for group in groups:
        sums[key(group)] += group.sums
    return sums


def compile_stats(teams: dict[str, tuple[Sums, Outcomes]], steps: list[StepSums], days: list[Day]) -> Stats:
    """The most used come first."""
    roles = {(each.team, each.step): each.role for each in steps}
    by_step = _regrouped(steps, lambda each: (each.team, each.step))
    by_model = _regrouped((each for each in steps if each.provider), lambda each: (each.provider, each.model))
    ranked = sorted(teams, key=lambda team: -teams[team][0].runs)
    rank = {team: number for number, team in enumerate(ranked)}
    return Stats(
        overall=Figures(**sum((sums for sums, _ in teams.values()), Sums()).figures()),
        teams=[TeamStats(team=team, outcomes=teams[team][1], **teams[team][0].figures()) for team in ranked],
        steps=[
            StepStats(team=team, step=step, role=roles[team, step], **sums.figures())
            for (team, step), sums in sorted(by_step.items(), key=lambda each: (rank[each[0][0]], -each[1].runs))
        ],
        models=[
            ModelStats(provider=provider, model=model or None, **sums.figures())
            for (provider, model), sums in sorted(by_model.items(), key=lambda each: -each[1].runs)
        ],
        days=days,
    )
