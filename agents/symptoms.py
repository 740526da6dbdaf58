"""Names what went wrong from a CLI's own words. Hints, waits and the timeline depend on it, never a turn's state."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from teamrun.agents.provider import Dialog, Trouble

LINE_LIMIT = 300

_REFUSAL = re.compile(
    r"Read-only file system|Operation not permitted|blocked by network allowlist|^deny (?:network|file)"
    r"|(?:CONNECT tunnel failed|Tunnel connection failed)\D{0,200}403",
    re.MULTILINE,
)
_ERROR_PARAGRAPH = re.compile(r"\N{BLACK SQUARE}.*(?:\n *[^\s\N{BLACK SQUARE}].*){0,2}")
_LOGIN = re.compile(
    r"\b401\b|unauthorized|/login|(?:sign|log) ?in\b|logged in|api key|Let's get started", re.IGNORECASE
)
_USAGE_LIMIT = re.compile(
    r"\b429\b|(?:usage|rate|spend).limit|hit your .{0,200}limit|quota|credit balance|credits", re.IGNORECASE
)


def refusal_in(output: object) -> str | None:
    """The first line of a command's output that reads like a sandbox's refusal."""
    for text in _texts(output):
        if match := _REFUSAL.search(text):
            start = text.rfind("\n", 0, match.start()) + 1
            return one_line(text[max(start, match.end() - LINE_LIMIT) :].partition("\n")[0])
    return None


def refused_call(call: Mapping[str, Any]) -> str:
    arguments = call.get("tool_input") or {}
    subject = next((arguments[key] for key in ("command", "file_path", "url") if key in arguments), "")
    return one_line(f"{call.get('tool_name')} was refused: {subject}").removesuffix(":")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from (text for text in value.values() if isinstance(text, str))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text[:LINE_LIMIT]).split())


def dialog(report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
    """First-run and sign-in screens send no report: pass an empty one."""
    if report.get("kind") == "auth":
        return "login"
    if ready_before:
        return "permission-prompt"
    if "trust" in report.get("id", "") + message(report) or "Trust this folder" in screen:
        return "trust"
    return "login" if _LOGIN.search(screen) else "permission-prompt"


def last_error(report: Mapping[str, str], screen: str) -> str:
    """The words of an `error` report. Codex has them only on its screen."""
    return message(report) or "".join(_ERROR_PARAGRAPH.findall(screen)[-1:])


def trouble(report: Mapping[str, str], shown: str, otherwise: Trouble = "api-error") -> Trouble:
    words = f"{message(report)}\n{shown}"
    if _USAGE_LIMIT.search(words):
        return "usage-limit"
    return "login" if report.get("kind") == "auth" or _LOGIN.search(words) else otherwise


def message(report: Mapping[str, str]) -> str:
    try:
        return base64.b64decode(report.get("msg", "") + "==").decode(errors="replace")
    except ValueError:
        return ""
