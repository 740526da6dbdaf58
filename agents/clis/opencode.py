"""OpenCode."""

import json

from teamrun.agents.acp.provider import Acp
from teamrun.agents.footprint import CLAUDES_INSTRUCTIONS, MODEL_SERVICES, Folder, Footprint
from teamrun.agents.provider import LaunchRequest


def _variables(request: LaunchRequest) -> dict[str, str]:
    """Variables that make OpenCode ask before edits and commands, which by itself it does not."""
    if not (request.asks or request.read_only):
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
    needs=Footprint(
        folders=(
            Folder(
                default=".config/opencode",
                moved_by="XDG_CONFIG_HOME/opencode",
                writable=(),
                first_files={".gitignore": "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"},
                settings=("*.json*",),
            ),
            Folder(default=".local/share/opencode", moved_by="XDG_DATA_HOME/opencode", guarded=("bin/",)),
            Folder(default=".local/state/opencode", moved_by="XDG_STATE_HOME/opencode"),
        ),
        borrows=CLAUDES_INSTRUCTIONS,
        hosts=(
            "opencode.ai",
            "*.opencode.ai",
            "chatgpt.com",
            "auth.openai.com",
            "*.githubcopilot.com",
            *MODEL_SERVICES.values(),
        ),
        variables=("OPENCODE_*", *MODEL_SERVICES),
    ),
)
