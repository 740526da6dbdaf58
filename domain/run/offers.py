"""What the sandbox has refused, for as long as nobody has said whether to allow it."""

from datetime import datetime

from teamrun.domain.model import Model


class Offer(Model):
    name: str
    """Such as port:5432."""
    by: str
    """Who was refused first, in words."""
    step: str | None
    since: datetime
    agents: list[str] = []
    """Those that were refused it, and are told when it is allowed."""
    of_checks_only: bool = True
    visits: list[int] = []
    """The last whose set-up was refused it, and is tried again when it is allowed."""


class RefusalView(Model):
    name: str
    """As `teamrun allow` takes it."""
    text: str
    warning: str
    """Empty, unless allowing it opens the whole sandbox or hands out a secret."""
    step: str | None
    since: datetime
    holds: list[str]
    """The steps whose failed check waits for the answer."""
