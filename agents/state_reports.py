"""Which dialog or error a CLI's state report is about. Hints and waits depend on it, never a turn's state."""

import base64
import re
from collections.abc import Mapping

from teamrun.agents.provider import Dialog, ErrorCause

_ERROR_PARAGRAPH = re.compile(r"\N{BLACK SQUARE}.*(?:\n *[^\s\N{BLACK SQUARE}].*){0,2}")
_LOGIN = re.compile(
    r"\b401\b|unauthorized|/login|(?:sign|log) ?in\b|logged in|api key|Let's get started", re.IGNORECASE
)
_USAGE_LIMIT = re.compile(
    r"\b429\b|(?:usage|rate|spend).limit|hit your .{0,200}limit|quota|credit balance|credits", re.IGNORECASE
)


def classify_dialog(report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
    """The dialog that a CLI shows. First-run and sign-in screens send no report: pass an empty one."""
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


def classify_error(report: Mapping[str, str], shown: str, otherwise: ErrorCause = "api-error") -> ErrorCause:
    words = f"{message(report)}\n{shown}"
    if _USAGE_LIMIT.search(words):
        return "usage-limit"
    return "login" if report.get("kind") == "auth" or _LOGIN.search(words) else otherwise


def message(report: Mapping[str, str]) -> str:
    try:
        return base64.b64decode(report.get("msg", "") + "==").decode(errors="replace")
    except ValueError:
        return ""
