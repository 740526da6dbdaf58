"""What the ACP bridge is told at its launch."""

from pathlib import Path
from typing import Literal

from teamrun.agents.bridge.config import BridgeConfig
from teamrun.domain.settings import McpServer

Counts = Literal["reply", "turn", "launch", "conversation"]
"""What a CLI's token count covers. That of a reply comes with it, and the others when a turn ends."""


class AcpConfig(BridgeConfig):
    servers: dict[str, McpServer]
    """The MCP servers besides the team's."""
    sandbox_variables: list[str]
    readable: list[Path]
    private: Path
    mode: str | None
    model: str | None
    effort: str | None
    compaction: str | None
    compacts_later: str | None
    connect_seconds: float | None
    notice: str | None
    error_reply: str | None
    counts: Counts
