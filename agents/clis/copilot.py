"""GitHub Copilot CLI."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import long_options
from teamrun.agents.footprint import Folder, Footprint

COPILOT = Acp(
    name="copilot",
    title="Copilot",
    command=("copilot", "--acp", "--no-auto-update"),
    install="npm install -g @github/copilot",
    tested="1.0.102",
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    compaction="/compact",
    arguments=lambda request: long_options(
        model=request.model, reasoning_effort=request.effort, deny_tool="write" if request.read_only else None
    ),
    model_at_launch=True,
    counts="launch",
    notice="Info: ",
    error_reply=r"(?:\A|(?<=\n))Error: [^\n]*\s*\Z",
    needs=Footprint(
        folders=(
            Folder(
                default=".copilot",
                moved_by="COPILOT_HOME",
                guarded=(
                    *("config.json", "lsp-config.json", "permissions-config.json", "copilot-instructions.md"),
                    *("hooks/", "skills/", "agents/", "extensions/", "instructions/", "installed-plugins/", "pkg/"),
                ),
                settings=("settings.json", "mcp-config.json"),
            ),
        ),
        hosts=("*.githubcopilot.com", "api.github.com"),
        variables=("COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"),
    ),
)
