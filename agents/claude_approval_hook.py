"""The hook that answers for a person in an unattended Claude Code. It uses the standard library alone, to be quick.

At PreToolUse it approves calls that permission rules cannot name, and the user's `deny` and `ask` rules still hold.
At PermissionRequest it answers every prompt. Only there can an edit of a file that Claude Code guards be allowed.
"""

import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import urlsplit

USERS_SERVER_SOURCES = ("user", "local", "managed", "enterprise", "claudeai")
"""Where Claude Code says that a server is defined. A repository's are from `project` or `agent`."""
EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")


class Policy(TypedDict):
    hosts: list[str]
    """Patterns, each with its port if it names one."""
    folders: list[str]
    guarded_names: list[str]
    """Files and folders that configure git or the CLI. They are not edited, at any depth."""
    plugins: list[str]
    skills: dict[str, bool]
    """Whether each skill that is known may be loaded."""


def approves(call: dict[str, Any], policy: Policy) -> bool:
    arguments = call["tool_input"]
    match call["tool_name"]:
        case "WebFetch":
            return _is_allowed_host(arguments["url"], policy)
        case "Skill":
            name = arguments["skill"].removeprefix("/")
            plugin, in_plugin, _ = name.partition(":")
            return policy["skills"].get(name, bool(in_plugin) and plugin in policy["plugins"])
        case tool if tool in EDITING_TOOLS:
            return _is_writable(Path(call["cwd"], arguments.get("file_path") or arguments["notebook_path"]), policy)
    server = call.get("mcp_server", {})
    if server.get("source") == "plugin":
        return any(server["name"].startswith(f"plugin:{plugin}:") for plugin in policy["plugins"])
    return server.get("source") in USERS_SERVER_SOURCES


def _is_allowed_host(url: str, policy: Policy) -> bool:
    address = urlsplit(url)
    if "@" in address.netloc or "\\" in url:  # parsers disagree on the host of such an address
        return False
    names = (address.hostname or "", f"{address.hostname}:{address.port or 443}")
    return any(fnmatchcase(name, host.lower()) for name in names for host in policy["hosts"])


def _is_writable(path: Path, policy: Policy) -> bool:
    if "~" in path.parts or ".." in path.parts:  # Claude Code may take these for another file
        return False
    real = path.resolve()
    inside = (real.relative_to(folder) for folder in policy["folders"] if real.is_relative_to(folder))
    return any(set(policy["guarded_names"]).isdisjoint(map(str.lower, each.parts)) for each in inside)


def _answer(call: dict[str, Any], policy: Policy) -> dict[str, Any]:
    if call["hook_event_name"] == "PreToolUse":
        return {"permissionDecision": "allow"} if approves(call, policy) else {}
    if call["tool_name"] in EDITING_TOOLS and approves(call, policy):
        return {"decision": {"behavior": "allow"}}
    refusal = f"Permission to use {call['tool_name']} has been denied: nobody is there to approve this call."
    return {"decision": {"behavior": "deny", "message": refusal}}


if __name__ == "__main__":
    asked = json.load(sys.stdin.buffer)
    answer = {"hookEventName": asked["hook_event_name"], **_answer(asked, json.loads(Path(sys.argv[1]).read_bytes()))}
    json.dump({"hookSpecificOutput": answer}, sys.stdout)
