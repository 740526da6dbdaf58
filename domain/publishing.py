"""A run's work, offered for review."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import model_validator

from teamrun.domain.github.jobs import Job
from teamrun.domain.model import Model


class PullRequestState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class PullRequest(Model):
    url: str
    number: int | None = None
    branch: str
    commit: str
    """The branch's tip on the remote, when it was last pushed or fetched."""
    state: PullRequestState = PullRequestState.OPEN
    """Only a watch keeps it up to date."""
    watching: bool = False
    waits_for: str = ""
    """While it is watched: a sentence on what has to happen next."""
    jobs: list[Job] = []
    """While it is watched: CI's, the red ones first."""
    next_look: datetime | None = None

    @model_validator(mode="after")
    def _numbered(self) -> Self:
        last = self.url.rpartition("/")[2]
        self.number = int(last) if last.isdecimal() else None
        return self


class Sighting(Model):
    """A pull request as one look found it."""

    mark: str
    """A digest of what the cheapest question shows. While it stays the same, no other need be asked."""
    state: PullRequestState = PullRequestState.OPEN
    is_draft: bool = False
    is_approved: bool = False
    conflicts: bool = False
    jobs: list[Job] = []
    remarks: int = 0
    """Those that ask something of the team, and have not gone to it."""
    strangers: int = 0
    """The remarks of people who may not write to the repository."""
