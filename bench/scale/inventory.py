"""All that there is to time, read from the product itself."""

from functools import cache

import click

from teamrun.api import mcp
from teamrun.api.app import whole_api
from teamrun.api.routes import consoles, live
from teamrun.cli.main import teamrun
from teamrun.cli.management import server

LEFT_OUT = {"as it is timed within `teamrun machines add`": ["teamrun machines bridge"]}


def _commands(command, path):
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        yield path
    for name, inner in command.commands.items() if is_group else ():
        yield from _commands(inner, f"{path} {name}")


@cache
def everything():
    routes = (f"{method.upper()} {path}" for path, item in whole_api().openapi()["paths"].items() for method in item)
    sockets = (f"WebSocket {route.path}" for module in (consoles, live) for route in module.router.routes)
    return {*_commands(teamrun, "teamrun"), *routes, *sockets, *mcp.TOOLS, *server.TOOLS}
