"""A CLI's login, and the usage limit that it may be at."""

from datetime import datetime, timedelta

from teamrun.domain.model import Model
from teamrun.domain.team import AgentStep

ONE_SPELL = timedelta(minutes=5)
"""A limit that is met again this soon after its wait is the same limit."""


class Limit(Model):
    """A login's usage limit. Of two accounts of it, the one learnt later holds."""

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
