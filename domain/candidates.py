"""An item's work on its way into the run's workspace."""

from teamrun.domain.model import Model
from teamrun.domain.snapshot import Snapshot


class Candidate(Model):
    """The work is what differs between two trees, which a hidden ref keeps."""

    base: str
    tree: str
    paths: list[str] = []
    """The first of those that it changes."""
    marked: list[str] = []
    """Files to which it adds conflict markers. With any, it is not merged."""


class Combined(Model):
    base: Snapshot
    """The workspace as it was."""
    files: Snapshot
    """The same, with the candidates that fit."""
    conflicts: dict[str, list[str]] = {}
    """The paths that kept each of the others out."""


class Updated(Model):
    """An item's worktree has got what landed since it was cut."""

    base: str
    """The tree that its next candidate is measured from."""
    conflicts: list[str] = []
    remarks: list[str] = []
    """Git's words on each conflict. One over a deleted or binary file has no markers."""
