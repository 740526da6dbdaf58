"""What an agent says when it completes a step."""

from typing import Annotated

from pydantic import Field, StringConstraints

from teamrun.domain.flags import Flags
from teamrun.domain.model import Model
from teamrun.domain.team import Item
from teamrun.domain.team_parts import MAX_LISTED

MAX_ITEMS = 20
MAX_DETAILS = 100_000
Items = Annotated[list[Annotated[str, StringConstraints(max_length=600)]], Field(max_length=MAX_ITEMS)]


class Report(Model):
    feature_summary: Annotated[str, StringConstraints(strip_whitespace=True, min_length=40, max_length=1500)]
    """What you did and found, in 40 to 1500 characters. With needsInput, your question."""
    touched_areas: Items = []
    risks: Items = []
    test_hints: Items = []
    settled_risks: Items = []
    """Earlier risks that you found not to hold, each word for word."""
    flags: Flags = Field(default={}, max_length=MAX_ITEMS)
    """The flags your brief names. needsInput: true asks a person."""
    details: str = Field(default="", max_length=MAX_DETAILS)
    """A long result, such as a spec or a list of faults."""
    items: Annotated[list[Item] | None, Field(max_length=MAX_LISTED)] = None
    """The list of work, where your brief asks for one."""
    failed: bool = False
    """You cannot do your own step. Not a verdict on the work that you review."""
    workspace_cwd: str | None = Field(default=None, max_length=4096)
    """Only if you moved the work to another worktree."""
