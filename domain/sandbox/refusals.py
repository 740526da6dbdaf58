"""What a sandbox kept a command from."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict

from teamrun.domain.masking import mask
from teamrun.domain.model import Model


class Refusal(Model):
    model_config = ConfigDict(frozen=True)

    kind: Literal["host", "port", "socket", "folder", "variable"]
    what: str
    """A host's name, with `:port` unless that is 80 or 443; a port's number; a whole path; or a variable's name."""


def mask_refusal(refusal: Refusal, secrets: Sequence[str]) -> Refusal:
    """A command chooses the names that it asks for."""
    return Refusal(kind=refusal.kind, what=mask(refusal.what, secrets))
