"""The user's branches, tags and stash, where no sandbox keeps a step from them."""

from teamrun.domain.model import Model


class Refs(Model):
    """As they stood when a step or a check began."""

    root: str
    branch: str | None = None
    """The one that is worked on."""
    targets: dict[str, str] = {}
    stash: dict[str, str] = {}
    """Each entry's commit, with its message."""
    only: str = "refs/"
    """How the names of those that are watched begin."""
    taken_at: float = 0
    who: str = ""
    is_open: bool = True
    """They have not been compared yet."""


class RefRisk(Model):
    text: str
