"""What a bridge is told at its launch, in a file. It holds no secret."""

from pathlib import Path

from teamrun.domain.model import Model
from teamrun.domain.settings import ToolAccess

COMPACT = "/compact"
COMPACTED = "PostCompact"


class BridgeConfig(Model):
    title: str
    argv: list[str]
    workspace: Path
    scratch: Path
    hook_command: str
    conversation: str | None
    asks: bool
    """Whether a person decides what the CLI may do."""
    read_only: bool
    tools: ToolAccess | None
