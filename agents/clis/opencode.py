"""OpenCode."""

import json

from teamrun.agents.acp.provider import Acp
from teamrun.agents.provider import LaunchRequest
from teamrun.domain.settings import Permissions


def _variables(request: LaunchRequest) -> dict[str, str]:
    """Variables that make OpenCode ask before edits and commands, which by itself it does not."""
    if request.permissions is Permissions.FULL and not request.read_only:
        return {"OPENCODE_DISABLE_AUTOUPDATE": "1"}
    # As a pattern, the rule for commands leaves the user's narrower ones in place.
    rules = {"edit": "deny" if request.read_only else "ask", "bash": {"*": "ask"}, "webfetch": "ask"}
    return {"OPENCODE_PERMISSION": json.dumps(rules), "OPENCODE_DISABLE_AUTOUPDATE": "1"}


OPENCODE = Acp(
    name="opencode",
    title="OpenCode",
    command=("opencode", "acp"),
    install="npm install -g opencode-ai",
    tested="1.19.5",
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    compaction="/compact",
    connect_seconds=0,  # its session opens only when it has connected, or given up
    variables=_variables,
)
