"""Which of an agent's requests are granted, which are refused, and which go to a person. In doubt, a person."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any

from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.provider import MCP_SERVER

ToolCall = Mapping[str, Any]
"""All that the agent has said of one call."""

EDITS = frozenset({"edit", "delete", "move"})
WRITES = EDITS | {"execute"}
_READS = frozenset({"read", "search"})
_QUESTION_TOOL = re.compile(r"ask_?user(_?question)?", re.IGNORECASE)
_PLAN_TOOL = re.compile(r"(enter|exit)_?plan_?mode", re.IGNORECASE)
_PATH_ARGUMENTS = ("path", "file_path", "filePath", "filepath", "fileName", "source", "destination")


class Decision(Enum):
    ALLOW = auto()
    REFUSE = auto()
    ASK = auto()


def _arguments(call: ToolCall) -> Mapping[str, Any]:
    return found if isinstance(found := call.get("rawInput"), Mapping) else {}


def named_paths(call: ToolCall) -> list[str]:
    named = [each.get("path") for each in (*call.get("locations", ()), *call.get("content", ()))]
    named += [_arguments(call).get(key) for key in _PATH_ARGUMENTS]
    return list(dict.fromkeys(path for path in named if path and isinstance(path, str)))


def _inside(paths: list[Path], folders: Iterable[Path]) -> bool:
    roots = [folder.resolve() for folder in folders]
    return bool(paths) and all(any(path.is_relative_to(root) for root in roots) for path in paths)


def subject(call: ToolCall) -> str:
    """What a person must see to decide."""
    title, command = str(call.get("title") or "a tool"), _arguments(call).get("command")
    details = [command] if command else named_paths(call)
    return "\n".join([title, *(str(detail) for detail in details if str(detail) not in title)])


def _is_mcp_call(call: ToolCall, servers: list[str]) -> bool:
    """Whether a call is to one of these servers. The protocol has no field for that, so each CLI's naming is used."""
    meta = call.get("_meta", {})
    if named := meta.get("gemini-cli", {}).get("mcp"):
        return named.get("server_name") in servers
    name = rf"(?:mcp[_.]+)?(?:{'|'.join(map(re.escape, servers))})[-_./]+[\w-]+"
    return call.get("kind") not in WRITES and bool(re.fullmatch(name, _tool_name(call)))


def is_question(call: ToolCall) -> bool:
    """Whether the request is the model's question, whose options are answers. Allowing it would pick the first."""
    return bool(_QUESTION_TOOL.fullmatch(_tool_name(call)))


def _tool_name(call: ToolCall) -> str:
    return str(call.get("_meta", {}).get("toolName") or call.get("title"))


def decide(call: ToolCall, config: AcpConfig) -> Decision:
    """What is granted unasked is kept in bounds by the sandbox."""
    kind = call.get("kind")
    if config.read_only and (kind in EDITS or kind == "switch_mode" or _PLAN_TOOL.fullmatch(_tool_name(call))):
        return Decision.REFUSE
    if not config.asks or kind == "think":
        return Decision.ALLOW
    try:
        paths = [(config.workspace / Path(path).expanduser()).resolve() for path in named_paths(call)]
    except (ValueError, RuntimeError):  # a null byte, an unknown ~user, a loop of links
        paths = []
    if any(_inside([path], [config.private]) for path in paths):
        return Decision.REFUSE
    if (kind in _READS and _inside(paths, config.readable)) or _is_mcp_call(call, [MCP_SERVER, *config.servers]):
        return Decision.ALLOW
    return Decision.ASK
