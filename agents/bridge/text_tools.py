"""The team tools for a CLI without MCP: as a command, or as fenced blocks of its reply."""

import json
import os
import re
import shlex
from typing import Any

from teamrun.agents.provider import MCP_URL_VARIABLE, NO_TOOLS, TOKEN_VARIABLE
from teamrun.agents.scripted_cli.tools import FAILURES, call_tool, request
from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.domain.settings import ToolAccess
from teamrun.host.control import own_module

COMPLETE = "team_complete_step"
# The search for a block's end stops at the next block, which one that is never closed would otherwise swallow.
_BLOCK = re.compile(
    r"^[ \t]*(`{3,})teamrun[ \t]+(team_\w+)[ \t\r]*\n((?:(?![ \t]*\1teamrun).*\n)*?)[ \t]*\1[ \t]*(?=\r?$)",
    re.MULTILINE,
)
_IN_REPLY = """To call a team tool, end your reply with a block like this for each call. The answers come next turn.
```teamrun TOOL_NAME
{"argument": "value"}
```"""


def _url() -> str:
    if not (os.environ.get(MCP_URL_VARIABLE) and os.environ.get(TOKEN_VARIABLE)):
        raise BadInputError("This command is for the agents of a run, and works only inside their consoles.")
    return os.environ[MCP_URL_VARIABLE]


def listing() -> list[dict[str, Any]]:
    try:
        return list(request(_url(), "tools/list", {})["tools"])
    except FAILURES as error:
        raise UnavailableError(f"{NO_TOOLS} Try again. ({error})") from None


def described(tools: list[dict[str, Any]]) -> str:
    return "\n".join(
        f"- {tool['name']}: {tool['description']} {json.dumps(tool['inputSchema'], separators=(',', ':'))}"
        for tool in tools
    )


def manual(access: ToolAccess) -> str:
    command = shlex.join([*own_module("teamrun"), "tool"])
    how = _IN_REPLY if access == "reply" else f"To call a team tool, run: {command} TOOL_NAME 'JSON_ARGUMENTS'"
    return f"## Team tools\n{how}\n{described(listing())}"


def call(tool: str, arguments: str) -> tuple[bool, str]:
    """Whether the call succeeded, and the tool's answer."""
    url = _url()
    try:
        parsed = json.loads(arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        return False, f"The arguments are not JSON: {error}. Mend them and call again."
    if not isinstance(parsed, dict):
        return False, "The arguments must be a JSON object. Mend them and call again."
    return call_tool(url, tool, parsed)


def calls_in(reply: str, prompt: str) -> list[tuple[str, str]]:
    """The calls in a reply, each once and the last completion last. A block from the prompt is only a quotation."""
    calls = dict.fromkeys((found[2], found[3]) for found in _BLOCK.finditer(reply) if found[0] not in prompt)
    completions = [each for each in calls if each[0] == COMPLETE]
    return [each for each in calls if each[0] != COMPLETE] + completions[-1:]
