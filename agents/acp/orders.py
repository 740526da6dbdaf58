"""What the ACP bridge is told at its launch."""

from pathlib import Path

from teamrun.agents.bridge.orders import Orders
from teamrun.domain.settings import McpServer


class AcpOrders(Orders):
    servers: dict[str, McpServer]
    """Beside the team's."""
    readable: list[Path]
    writable: list[Path]
    private: Path
    mode: str | None
    model: str | None
    effort: str | None
    compaction: str | None
    compacts_later: str | None
    connects_at_once: bool
    notice: str | None
    error_reply: str | None
