"""Where a piece of work came from: an issue or a card in a tracker."""

from typing import Literal

from pydantic import Field

from teamrun.domain.model import Model

Tracker = Literal["github", "gitlab", "jira", "linear", "trello", "other"]


class Source(Model):
    kind: Tracker
    url: str | None = Field(default=None, max_length=2000, pattern=r"^https?://\S+$")
    """Its page in the tracker. Some exports give none."""
    number: int | None = Field(default=None, ge=0, lt=2**53)
    """An issue's number in GitHub or GitLab, or a card's in Trello."""
    key: str | None = Field(default=None, max_length=200)
    """Instead of a number, as in Jira and Linear: ENG-12."""

    @property
    def label(self) -> str:
        """What the tracker's users call it."""
        return self.key or (f"#{self.number}" if self.number is not None else self.url or "")
