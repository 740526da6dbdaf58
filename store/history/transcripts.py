"""Where each transcript of a run has been read to."""

from teamrun.domain.model import Model


class Transcript(Model):
    agent: str
    provider: str
    path: str
    subagents: list[str] = []
    read_to: dict[str, int] = {}
    """By file: its own, and those of its subagents."""
