"""A run's work, offered for review."""

from teamrun.domain.model import Model


class PullRequest(Model):
    url: str
    branch: str
    commit: str
