"""What a sandbox kept a command from."""

from typing import Literal

from pydantic import ConfigDict

from teamrun.domain.model import Model


class Refusal(Model):
    model_config = ConfigDict(frozen=True)

    kind: Literal["host", "port", "socket", "folder", "variable"]
    what: str
    """A host's name, with `:port` unless that is 80 or 443; a port's number; a whole path; or a variable's name."""
