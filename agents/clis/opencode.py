"""OpenCode."""

import json

from teamrun.agents.acp.provider import Acp
from teamrun.agents.provider import LaunchRequest
from teamrun.domain.settings import Permissions


def _variables(request: LaunchRequest) -> dict[str, str]:
    """By itself it asks before neither edits nor commands."""
    asked = () if request.permissions is Permissions.FULL and not request.read_only else ("edit", "bash", "webfetch")
    rules = dict.fromkeys(asked, "ask") | ({"edit": "deny"} if request.read_only else {})
    return {"OPENCODE_PERMISSION": json.dumps(rules), "OPENCODE_DISABLE_AUTOUPDATE": "1"}


OPENCODE = Acp(
    name="opencode",
    title="OpenCode",
    command=("opencode", "acp"),
    install="npm install -g opencode-ai",
    tested="1.19.5",
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    compaction="/compact",
    variables=_variables,
)
