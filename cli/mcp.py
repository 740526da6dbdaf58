"""`teamrun mcp`."""

import click


@click.command()
def mcp() -> None:
    """Serve the tools that build and run teams, over MCP on standard input and output."""
    from teamrun.cli.management.server import serve

    serve()
