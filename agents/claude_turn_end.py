"""Ending Claude Code's turn from a tool's result, which saves the model request in which it would only sign off.

The model then never reads what hooks say about its last calls (PreToolUse, PostToolUse, PostToolBatch and others).
So a console's turns are ended this way only if it has no hook but teamrun's.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from teamrun.agents import cli_settings, programs
from teamrun.agents.provider import LaunchRequest
from teamrun.store.files import write_atomically

RESULT_META = {"claude/endTurn": True, "claude/endTurnHonorsStopHooks": True}
"""The second key covers a Stop hook that was not to be seen at the launch."""
_MANAGED_PREFERENCES = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")
_MARKER = "ends-turns-early"
_FILES_WITH_HOOKS = (
    *("*settings*.json", "managed-settings.d/*.json", "agents/**/*.md", "commands/**/*.md"),
    *("skills/*/SKILL.md", "skills/*/*/SKILL.md", "skills/*/hooks/*.json", "skills/*/.claude-plugin/plugin.json"),
)
# As a key in JSON or in front matter. An enabled plugin counts, wherever it keeps its hooks.
_HOOKS = re.compile(rb'"(?:hooks|enabledPlugins)"\s*:(?!\s*\{\s*\})|^hooks\s*:', re.MULTILINE)


def decide_at_launch(request: LaunchRequest) -> None:
    if _may_have_other_hooks(request):
        (request.scratch / _MARKER).unlink(missing_ok=True)
    else:
        write_atomically(request.scratch / _MARKER, "")


def is_allowed(scratch: Path) -> bool:
    return (scratch / _MARKER).exists()


def _may_have_other_hooks(request: LaunchRequest) -> bool:
    if request.env.get("CLAUDE_CODE_PLUGIN_DIRS") or _MANAGED_PREFERENCES.exists():
        return True
    files = (file for folder in _folders(request) for pattern in _FILES_WITH_HOOKS for file in folder.glob(pattern))
    return any(map(_names_hooks, files))


def _folders(request: LaunchRequest) -> Iterator[Path]:
    yield cli_settings.claude_folder(request.env)
    yield from (folder / ".claude" for folder in {request.workspace, request.repository})
    yield from (folder for managed in cli_settings.CLAUDE_MANAGED_FOLDERS for folder in (managed, managed / ".claude"))
    # A package's own skills are loaded when the agent works in its folder.
    nested = programs.tracked_files(request.workspace, "*/.claude/*")
    yield from {request.workspace / path.partition("/.claude/")[0] / ".claude" for path in nested}


def _names_hooks(file: Path) -> bool:
    with suppress(OSError):
        return bool(_HOOKS.search(file.read_bytes()))
    return False
