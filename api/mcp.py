"""The team tools over MCP: stateless, so that agents never notice a restart."""

import asyncio
import inspect
import logging
from contextlib import suppress
from functools import cache
from typing import Any, get_type_hints

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from teamrun.agents import claude_first_prompt, claude_turn_end
from teamrun.agents.claude import Claude
from teamrun.agents.provider import MCP_SERVER, TOOLS_LISTED
from teamrun.domain import briefs
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model, lean_schema, read_arguments
from teamrun.domain.run.agents.agent import Verdict
from teamrun.domain.team_parts import Mode
from teamrun.service.agents.tools import NEED_TEAMMATES, AgentTools, lists_items, team_of
from teamrun.service.service import Service

log = logging.getLogger(__name__)

TOOLS = [name for name in vars(AgentTools) if name.startswith("team_")]
ANSWER_SECONDS = 80
END_YOUR_TURN = "End your turn."
Context = ServerRequestContext[Any, Any]


@cache
def _arguments(tool: str) -> type[Model]:
    model: type[Model] = next(iter(get_type_hints(getattr(AgentTools, tool)).values()))
    return model


def _schema(tool: str, *, with_items: bool) -> dict[str, Any]:
    """Only an agent that may have to list items pays for their schema."""
    schema = lean_schema(_arguments(tool))
    if "items" in schema.get("properties", {}):
        item = schema.pop("$defs")["Item"]
        about = schema["properties"].pop("items")["description"]
        fields = {"type": "object", "properties": item["properties"]}
        if with_items:
            schema["properties"]["items"] = {"type": "array", "items": fields, "description": about}
    return schema


def _offered_to(tools: AgentTools) -> dict[str, types.Tool]:
    state = tools.resources.state(tools.run)
    return offered(team_of(state, tools.agent).mode, with_items=lists_items(state, tools.agent))


@cache
def offered(mode: Mode, *, with_items: bool = False) -> dict[str, types.Tool]:
    return {
        name: types.Tool(
            name=name,
            description=inspect.getdoc(getattr(AgentTools, name)),
            input_schema=_schema(name, with_items=with_items),
        )
        for name in TOOLS
        if mode is Mode.TEAM or name not in NEED_TEAMMATES
    }


async def _answer(tools: AgentTools, name: str, arguments: dict[str, Any]) -> Verdict | str:
    state = tools.resources.state(tools.run)
    if state.closing and state.closing.done:
        raise TeamrunError(f"The run is {state.closing.status}.")
    if name not in _offered_to(tools):
        raise TeamrunError(f"There is no such tool. You have: {', '.join(_offered_to(tools))}.")
    given = read_arguments(_arguments(name), arguments)
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            answer: Verdict | str = await getattr(tools, name)(given)
    except TimeoutError:
        raise TeamrunError(f"{name} gave no answer in {ANSWER_SECONDS} s. It is safe to call it again.") from None
    if isinstance(answer, Verdict):
        return answer
    notes = briefs.notes_waiting(tools.resources.notes.unread(tools.run, tools.agent))
    return f"{answer}\n\n{notes}" if notes else answer


def _last_result_of_the_turn(tools: AgentTools, text: str) -> types.CallToolResult:
    """A turn that the result itself ends gets no such words: the model would first read them with its next brief."""
    agent = tools.resources.state(tools.run).agents.get(tools.agent)
    scratch = tools.resources.home.agent_scratch(tools.run, tools.agent)
    if agent and agent.profile.provider == Claude.name and claude_turn_end.is_allowed(scratch):
        return types.CallToolResult(content=[types.TextContent(text=text)], _meta=claude_turn_end.RESULT_META)
    return types.CallToolResult(content=[types.TextContent(text=f"{text} {END_YOUR_TURN}")])


def _mark(tools: AgentTools, file: str) -> None:
    """Tells the agent's console, through its scratch folder, how far its CLI has come in connecting."""
    with suppress(OSError):  # the run has closed
        (tools.resources.home.agent_scratch(tools.run, tools.agent) / file).touch()


def session_manager(service: Service) -> StreamableHTTPSessionManager:
    def tools_of(context: Context) -> AgentTools:
        run, agent = context.request.scope["agent"] if context.request else ("", "")
        return AgentTools(service.resources, service.queries, run, agent)

    async def list_tools(context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = tools_of(context)
        _mark(tools, TOOLS_LISTED)
        return types.ListToolsResult(tools=list(_offered_to(tools).values()))

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        tools, failed, entry = tools_of(context), False, None
        if params.name == claude_first_prompt.GREETING_TOOL:
            _mark(tools, claude_first_prompt.GREETED)
            return types.CallToolResult(content=[])
        try:
            entry = tools.entry_for(params.name[:100])
            answer = await _answer(tools, params.name, params.arguments or {})
        except (TeamrunError, OSError) as error:
            answer, failed = str(error), True
        text = answer.message if isinstance(answer, Verdict) else answer
        if entry:
            with suppress(TeamrunError):  # the answer matters more than its line in the timeline
                tools.log(entry, text if failed else "")
        if isinstance(answer, Verdict) and answer.ends_turn:
            return _last_result_of_the_turn(tools, text)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server = Server(MCP_SERVER, on_list_tools=list_tools, on_call_tool=call_tool)
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True)
