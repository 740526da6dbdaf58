"""The stdio server. It is the one part of the command line that loads the MCP library."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, get_type_hints

import anyio
import mcp_types as types
from anyio import from_thread, to_thread
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from teamrun.cli.management import backlog, insights, items, phases, runs, setup, teams
from teamrun.cli.management.call import Call
from teamrun.cli.names import run_named
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model, lean_schema, read_arguments

Tool = Callable[[Call, Any], object]
Context = ServerRequestContext[Any, Any]
TOOLS: dict[str, Tool] = {
    tool.__name__: tool for module in (teams, runs, items, phases, backlog, insights, setup) for tool in module.TOOLS
}


def arguments_of(tool: Tool) -> type[Model]:
    model: type[Model] = list(get_type_hints(tool).values())[1]
    return model


async def _list_tools(_context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    tools = [
        types.Tool(name=name, description=inspect.getdoc(tool), input_schema=lean_schema(arguments_of(tool)))
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


def _answer(context: Context, params: types.CallToolRequestParams) -> str:
    if not (tool := TOOLS.get(params.name)):
        raise TeamrunError(f"There is no such tool. You have: {', '.join(TOOLS)}.")
    reports = count(1)

    def report_progress(message: str) -> None:
        from_thread.check_cancelled()
        from_thread.run(context.session.report_progress, next(reports), None, message)

    client = context.session.client_params
    call = Call(client.client_info.name if client else "unknown", report_progress)
    arguments = read_arguments(arguments_of(tool), params.arguments or {})
    if isinstance(arguments, runs.NamedRun):
        arguments.run = run_named(call.client, arguments.run)
    return json.dumps(tool(call, arguments), ensure_ascii=False)


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        text, failed = await to_thread.run_sync(partial(_answer, context, params), abandon_on_cancel=True), False
    except (TeamrunError, OSError) as error:
        text, failed = str(error), True
    content = types.TextContent(type="text", text=text.encode(errors="replace").decode())
    return types.CallToolResult(content=[content], is_error=failed)


async def _serve() -> None:
    server = Server("teamrun", on_list_tools=_list_tools, on_call_tool=_call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    anyio.run(_serve)
