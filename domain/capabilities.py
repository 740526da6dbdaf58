"""What an agent CLI can do, as far as teams and runs need to know."""

from teamrun.domain.model import Model


class Capabilities(Model):
    title: str
    efforts: tuple[str, ...] = ()
    """The CLI's levels of reasoning effort, if it has any."""
    compacts: bool = False
    takes_mcp: bool = True
    """Whether the CLI can be given MCP servers, the browser's among them."""
    verified: bool = True
    """Whether teamrun has been tested with the CLI."""
