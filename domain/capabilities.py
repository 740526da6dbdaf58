"""What an agent CLI can do, as far as teams and runs need to know."""

from teamrun.domain.model import Model


class Capabilities(Model):
    title: str
    efforts: tuple[str, ...] = ()
    """Empty where the CLI has no reasoning effort."""
    enforces_read_only: bool = False
    compacts: bool = False
    takes_mcp: bool = True
    """It can be given MCP servers, the browser's among them."""
    verified: bool = True
    """False for a CLI that teamrun has never been tested with."""
