"""All that there is to time, read from the product itself."""

from functools import cache

import click

from teamrun.api import mcp
from teamrun.api.app import whole_api
from teamrun.cli.main import teamrun
from teamrun.cli.management import server

LEFT_OUT = {
    "as they need another machine": [
        *(f"teamrun machines {name}" for name in ("add", "remove", "join", "bridge")),
        *("POST /api/machines", "POST /api/machines/remove"),
    ],
    "as they last until ended": ["teamrun attach", "teamrun serve"],
    "as they read nothing that grows": ["teamrun demo", "teamrun doctor"],
    "as it would reach a push service": ["PUT /api/push"],
}


def _commands(command, path):
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        yield path
    for name, inner in command.commands.items() if is_group else ():
        yield from _commands(inner, f"{path} {name}")


@cache
def everything():
    routes = (f"{method.upper()} {path}" for path, item in whole_api().openapi()["paths"].items() for method in item)
    return {*_commands(teamrun, "teamrun"), *routes, *mcp.TOOLS, *server.TOOLS}
