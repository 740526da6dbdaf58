"""`teamrun tool`: the team tools, for an agent whose CLI has no MCP."""

import sys

import click

from teamrun.cli.output import emit, json_option, say
from teamrun.domain.errors import TeamrunError


@click.command()
@click.argument("name", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}")
@json_option
def tool(name: str | None, arguments: str, *, as_json: bool) -> None:
    """Call a team tool from an agent's shell.

    Without NAME, list the tools. With - for JSON, read it from standard input.
    """
    from teamrun.agents.bridge import text_tools

    if not name:
        tools = text_tools.listing()
        emit(tools, as_json, lambda: say(text_tools.described(tools)))
        return
    ok, answer = text_tools.call(name, sys.stdin.read() if arguments == "-" else arguments)
    if not ok:
        raise TeamrunError(answer)
    emit({"answer": answer}, as_json, lambda: say(answer))
