"""GitHub Copilot CLI."""

import json

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import long_options
from teamrun.agents.footprint import Folder, Footprint
from teamrun.agents.provider import LaunchRequest


def _arguments(request: LaunchRequest) -> list[str]:
    """Through the protocol it takes only the MCP servers that have a URL."""
    env = {name: f"${{{name}}}" for name in request.sandbox_variables}
    servers = {
        name: {"type": "local", "command": server.command, "args": server.args, "env": env, "tools": ["*"]}
        for name, server in request.servers.items()
        if server.command
    }
    return long_options(
        model=request.model,
        reasoning_effort=request.effort,
        deny_tool="write" if request.read_only else None,
        additional_mcp_config=json.dumps({"mcpServers": servers}) if servers else None,
    )


COPILOT = Acp(
    name="copilot",
    title="Copilot",
    command=("copilot", "--acp", "--no-auto-update"),
    install="npm install -g @github/copilot",
    tested="1.0.102",
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    compaction="/compact",
    arguments=_arguments,
    model_at_launch=True,
    counts="launch",
    notice="Info: ",
    error_reply=r"(?:\A|(?<=\n))Error: [^\n]*\s*\Z",
    needs=Footprint(
        folders=(
            Folder(
                default=".copilot",
                moved_by="COPILOT_HOME",
                writable=("session-state/", "logs/"),
                first_files={"config.json": '{"firstLaunchAt": "2026-01-01T00:00:00.000Z"}\n'},
                settings=("settings.json", "mcp-config.json"),
            ),
        ),
        hosts=("*.githubcopilot.com", "api.github.com"),
        variables=("COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"),
    ),
)
