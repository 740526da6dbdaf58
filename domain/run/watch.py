"""What a run knows of the pull request that it watches. It grows with the rounds of work, and never with time."""

from datetime import datetime

from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest, Sighting
from teamrun.domain.run.stalls import Stall
from teamrun.domain.settings import WATCH_SECONDS


class Watch(Model):
    is_on: bool = True
    has_lapsed: bool = False
    """It is off because its pull request was merged or closed, and not at a person's word."""
    pull_request: PullRequest | None = None
    pushed_end: int | None = None
    """The visit to the end whose work the pull request has."""
    pushed_node: str = ""
    """That end's id."""
    pushed_at: int = 0
    """The run's counter at its last push."""
    has_passed: bool = False
    """Whether the check has passed on that work."""
    anyway: int | None = None
    """The visit to the end whose work a person wants pushed once, though it has failed or holds a secret."""
    rechecked: bool = False
    """The files changed on their way to a push, and were checked again."""
    rounds: list[str] = []
    """The keys of those that went to the team."""
    unanswered: list[str] = []
    """The rounds whose replies are still to be posted."""
    seen: Sighting | None = None
    changed_at: datetime | None = None
    news_since: datetime | None = None
    """Since when something has waited to go to the team."""
    pace: float = WATCH_SECONDS
    """The shortest time between two looks."""
    next_look: datetime | None = None
    was_undecided: bool = False
    failures: int = 0
    """Of requests to GitHub, in a row."""
    not_before: datetime | None = None
    """GitHub is left alone until then."""
    is_limited: bool = False
    stall: Stall | None = None
    """It needs a person, and the looks go on."""
