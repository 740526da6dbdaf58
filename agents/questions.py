"""Puts into the inbox what a model asks with a question tool of its CLI's, which would show only in the console.

As a program, it is Codex's PreToolUse hook for those tools.
"""

import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from teamrun.agents.provider import MCP_URL_VARIABLE
from teamrun.agents.scripted_cli.tools import call_tool
from teamrun.domain.flags import NEEDS_INPUT
from teamrun.domain.text import shorten

SHOWN_CHARACTERS = 1400
_OPENING = "The agent needs an answer before it goes on."


def wording(arguments: Mapping[str, Any]) -> str:
    """The questions in a call's arguments, each with its choices."""
    lines = [arguments.get("message") or ""]
    for question in arguments.get("questions") or ():
        lines.append(question.get("title") or question.get("question") or "")
        lines += [f"- {each['label'] if isinstance(each, dict) else each}" for each in question.get("options") or ()]
    return "\n".join(filter(None, lines))


def ask_in_inbox(question: str) -> str:
    """Asks as the agent itself should have, by completing with needsInput. Returns what to tell the model."""
    report = {
        "featureSummary": f"{_OPENING}\n\n{shorten(question, SHOWN_CHARACTERS)}",
        "details": question if len(question) > SHOWN_CHARACTERS else "",
        "flags": {NEEDS_INPUT: True},
    }
    accepted, answer = call_tool(os.environ[MCP_URL_VARIABLE], "team_complete_step", report)
    if accepted:
        return "Nobody is watching, so this has gone to the user's inbox. End your turn. The answer starts your next."
    return f"Nobody is watching, and this could not be put into the user's inbox: {answer}"


if __name__ == "__main__":
    reason = ask_in_inbox(wording(json.load(sys.stdin.buffer)["tool_input"]))
    refusal = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    json.dump({"hookSpecificOutput": refusal}, sys.stdout)
