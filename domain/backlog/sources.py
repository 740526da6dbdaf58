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
    def name(self) -> str:
        """What the tracker's users call it, if the export says."""
        return self.key or ("" if self.number is None else f"#{self.number}")

    @property
    def label(self) -> str:
        return self.name or self.url or ""

    @property
    def identity(self) -> str | None:
        """The same for one issue in every export, whatever its title has become."""
        if self.kind in {"jira", "linear"}:
            return self.key and f"{self.kind} {self.key}"
        if self.kind == "trello":  # its address goes on with the title
            return self.url and "/".join(self.url.split("/")[:5])
        return None if self.kind == "other" else self.url
