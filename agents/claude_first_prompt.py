"""Holds Claude Code's prompts back until it has the team tools. By itself it starts a turn while it is connecting."""

import shlex
from typing import Any

from teamrun.agents.provider import MCP_SERVER, NO_TOOLS, LaunchRequest

GREETING_TOOL = "connected"
"""Not offered to the model. A hook calls it, and the service then makes the file GREETED in the scratch folder."""
GREETED = "tools-connected"
DEFAULT_TIMEOUT_MS = "30000"
"""For how long Claude Code tries to connect, unless MCP_TIMEOUT says otherwise."""


def launcher(request: LaunchRequest) -> list[str]:
    """A prefix for the CLI's command line. A launch may be prepared twice, so the file goes only when one starts."""
    return ["/bin/sh", "-c", 'rm -f -- "$0"; exec "$@"', str(request.scratch / GREETED)]


def hooks(request: LaunchRequest) -> list[dict[str, Any]]:
    """For UserPromptSubmit. Claude Code runs them side by side, and goes on even if the first fails.

    So the second confirms the prompt only once the first has come through, and otherwise blocks it.
    """
    confirm = f"""tries=$((${{MCP_TIMEOUT:-{DEFAULT_TIMEOUT_MS}}} / 50))
until [ -e {shlex.quote(str(request.scratch / GREETED))} ]; do
  [ $((tries -= 1)) -gt 0 ] || {{ echo {shlex.quote(NO_TOOLS)} >&2; exit 2; }}
  sleep 0.05
done
{request.hook_command}"""
    return [
        {"type": "mcp_tool", "server": MCP_SERVER, "tool": GREETING_TOOL, "timeout": 600},
        {"type": "command", "command": confirm, "timeout": 600},
    ]
