"""GitHub Copilot CLI."""

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import long_options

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
)
