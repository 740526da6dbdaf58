"""A CLI's login, and the usage limit that it may be at."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from teamrun.domain.model import Model
from teamrun.domain.team import AgentStep

ONE_SPELL = timedelta(minutes=5)
"""A limit that is met again this soon after its wait is the same limit."""


class Limit(Model):
    """A usage limit on a login, or on one of its models. Of two accounts of it, the one learnt later holds."""

    since: datetime
    learnt: datetime
    until: datetime
    words: str = ""
    """The CLI's own."""

    def following(self, earlier: "Limit | None") -> "Limit":
        if earlier and self.learnt <= earlier.until + ONE_SPELL:
            return self.model_copy(update={"since": min(self.since, earlier.since)})
        return self


def login_of(step: AgentStep) -> str:
    return f"{step.provider} ({step.account})" if step.account else step.provider or ""


def model_of(step: AgentStep) -> str:
    """The name of a limit on the step's model alone. It goes by the step's spelling, since CLIs have aliases."""
    return f"{step.model or 'the default model'} of {login_of(step)}"


def limit_names(step: AgentStep) -> tuple[str, str]:
    """The names of the limits that hold a step."""
    return login_of(step), model_of(step)


def limits_on(step: AgentStep, limits: Mapping[str, Limit], now: datetime) -> dict[str, Limit]:
    """The limits that hold a step now, by name, the last to end first."""
    holding = ((name, limits[name]) for name in limit_names(step) if name in limits and limits[name].until > now)
    return dict(sorted(holding, key=lambda each: each[1].until, reverse=True))
