"""Where each transcript of a run has been read to."""

from teamrun.domain.model import Model


class Transcript(Model):
    agent: str
    provider: str
    path: str
    subagents: list[str] = []
    read_to: dict[str, int] = {}
    """The offset reached in each file: the transcript's own, and those of its subagents."""
